"""The loops of the RLE reader and writer.

Each runs twice: once to check and measure, and once to fill memory of exactly that size.
Rows and columns are unsigned offsets from the top-left, so that a pattern may span all of int64.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport UINT64_MAX, int16_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    LINE_LENGTH = 70
    # The states that one letter can name, A to X.
    LETTERS = 24

cdef enum Fault:
    NO_FAULT
    STRAY_CHARACTER
    REFUSED_STATE
    TOO_MANY_CELLS
    TOO_FAR
    COUNT_AT_END

FAULTS = ("", "character", "state", "cells", "far", "count")


cdef inline bint is_space(uint8_t letter) noexcept nogil:
    return letter == c" " or c"\t" <= letter <= c"\r"


cdef class Decoder:
    """Checks and measures the cells in `text[start:]`; `fill` then lists them.

    `meanings[state]` is the state to keep, 0 for a dead cell, or -1 to refuse it.
    """

    cdef bytes text
    cdef Py_ssize_t start
    cdef int16_t meanings[256]
    cdef uint64_t most_cells
    cdef readonly str fault
    # The index of the fault, or else of the `!` or the end of the text.
    cdef readonly Py_ssize_t stop
    cdef readonly int last_state
    cdef readonly uint64_t population, first_row, first_col, last_row, last_col

    def __init__(self, bytes text not None, Py_ssize_t start, meanings, uint64_t most_cells):
        cdef Fault fault
        if not 0 <= start <= len(text):
            raise IndexError("the start is outside the text")
        self.text, self.start, self.most_cells = text, start, most_cells
        for state in range(256):
            self.meanings[state] = meanings[state]
        cdef const uint8_t *letters = text
        cdef Py_ssize_t size = len(text)
        with nogil:
            fault = self.scan(letters, size, NULL, NULL, 0, 0)
        self.fault = FAULTS[fault]

    def fill(self, int64_t[:, ::1] coords, uint8_t[::1] states, uint64_t top, uint64_t left):
        """List the cells, adding `top` and `left` modulo 2⁶⁴."""
        cdef Py_ssize_t count = <Py_ssize_t>self.population
        if self.fault or (coords.shape[0], coords.shape[1], states.shape[0]) != (count, 2, count):
            raise ValueError("the arrays do not match the text")
        cdef const uint8_t *letters = self.text
        cdef Py_ssize_t size = len(self.text)
        if count:
            with nogil:
                self.scan(letters, size, <uint64_t *>&coords[0, 0], &states[0], top, left)

    cdef Fault scan(
        self, const uint8_t *text, Py_ssize_t size,
        uint64_t *coords, uint8_t *states, uint64_t top, uint64_t left,
    ) noexcept nogil:
        cdef Py_ssize_t at = self.start, after
        cdef uint64_t row = 0, col = 0, count = 0, cells = 0, step, digit
        cdef uint64_t first_row = UINT64_MAX, first_col = UINT64_MAX, last_row = 0, last_col = 0
        # Set once a run has ended in the last of the 2⁶⁴ columns.
        cdef bint row_is_full = False
        cdef int state = 0, kept
        cdef uint8_t letter
        cdef Fault fault = NO_FAULT

        while at < size:
            letter = text[at]
            after = at + 1
            digit = <uint8_t>(letter - c"0")
            if digit < 10:
                if count >> 60 and count > (UINT64_MAX - digit) // 10:
                    fault = TOO_FAR
                    break
                count = count * 10 + digit
                at = after
                continue
            # As in Golly, a count of 0 is no count.
            step = count + (count == 0)
            if letter == c"b" or letter == c".":
                state = 0
            elif letter == c"o":
                state = 1
            elif c"A" <= letter <= c"X":
                state = letter - c"A" + 1
            elif letter == c"$":
                if step > UINT64_MAX - row:
                    fault = TOO_FAR
                    break
                row, col, count, row_is_full, at = row + step, 0, 0, False, after
                continue
            elif is_space(letter):
                at = after
                continue
            elif letter == c"!":
                break
            elif letter == c"#":
                while at < size and text[at] != c"\n":
                    at += 1
                continue
            elif c"p" <= letter <= c"y":
                while after < size and is_space(text[after]):
                    after += 1
                if after < size and c"A" <= text[after] <= c"X":
                    state = (letter - c"p" + 1) * LETTERS + text[after] - c"A" + 1
                    after += 1
                elif letter >= c"x":
                    state = 1
                else:
                    fault = STRAY_CHARACTER
                    break
            else:
                fault = STRAY_CHARACTER
                break

            kept = self.meanings[state] if state < 256 else -1
            if kept < 0:
                fault = REFUSED_STATE
                break
            if row_is_full or step - 1 > UINT64_MAX - col:
                fault = TOO_FAR
                break
            if kept:
                if step > self.most_cells - cells:
                    fault = TOO_MANY_CELLS
                    break
                if coords:
                    for count in range(step):
                        coords[2 * (cells + count)] = top + row
                        coords[2 * (cells + count) + 1] = left + col + count
                        states[cells + count] = <uint8_t>kept
                cells += step
                first_row, last_row = min(first_row, row), row
                first_col, last_col = min(first_col, col), max(last_col, col + step - 1)
            col += step
            count, row_is_full, at = 0, col == 0, after

        self.stop, self.last_state, self.population = at, state, cells
        self.first_row, self.first_col = first_row, first_col
        self.last_row, self.last_col = last_row, last_col
        return COUNT_AT_END if at == size and count else fault


cdef struct Output:
    # NULL while measuring.
    char *text
    Py_ssize_t size
    Py_ssize_t line_start


cdef inline void put_run(Output *out, uint64_t count, int prefix, int letter) noexcept nogil:
    # Built from the right: a newline, 20 digits and two letters at most.
    cdef char run[24]
    cdef Py_ssize_t first = 23
    run[first] = <char>letter
    if prefix:
        first -= 1
        run[first] = <char>prefix
    if count > 1:
        while count:
            first -= 1
            run[first] = <char>(c"0" + count % 10)
            count //= 10
    if out.size - out.line_start + 24 - first > LINE_LENGTH:
        first -= 1
        run[first] = c"\n"
        out.line_start = out.size + 1
    if out.text:
        memcpy(out.text + out.size, run + first, <size_t>(24 - first))
    out.size += 24 - first


cdef void put_cells(
    Output *out, const int64_t[:, ::1] coords, const uint8_t[::1] states,
    int64_t top, int64_t left, bint lettered,
) noexcept nogil:
    cdef Py_ssize_t first = 0, end, count = states.shape[0]
    cdef uint64_t row = <uint64_t>top, col = <uint64_t>left, run_row, run_col
    cdef int state, prefix
    while first < count:
        run_row, run_col = <uint64_t>coords[first, 0], <uint64_t>coords[first, 1]
        state, end = states[first], first + 1
        while (
            end < count and <uint64_t>coords[end, 1] - run_col == <uint64_t>(end - first)
            and <uint64_t>coords[end, 0] == run_row and states[end] == state
        ):
            end += 1
        if run_row != row:
            put_run(out, run_row - row, 0, c"$")
            row, col = run_row, <uint64_t>left
        if run_col != col:
            put_run(out, run_col - col, 0, c"." if lettered else c"b")
        if lettered:
            prefix = c"p" + (state - 1) // LETTERS - 1 if state > LETTERS else 0
            put_run(out, <uint64_t>(end - first), prefix, c"A" + (state - 1) % LETTERS)
        else:
            put_run(out, <uint64_t>(end - first), 0, c"o")
        col, first = run_col + <uint64_t>(end - first), end
    put_run(out, 1, 0, c"!")


def encode(
    const int64_t[:, ::1] coords, const uint8_t[::1] states,
    int64_t top, int64_t left, bint lettered,
):
    """Return the lines for a list of cells, through the `!`. `lettered` writes `.` and `A`."""
    if (coords.shape[0], coords.shape[1]) != (states.shape[0], 2):
        raise ValueError("the arrays do not match")
    cdef Output out = Output(NULL, 0, 0)
    with nogil:
        put_cells(&out, coords, states, top, left, lettered)
    text = PyBytes_FromStringAndSize(NULL, out.size)
    out = Output(PyBytes_AS_STRING(text), 0, 0)
    with nogil:
        put_cells(&out, coords, states, top, left, lettered)
    return text
