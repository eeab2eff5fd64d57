# cython: auto_pickle=False
"""One generation of cells that are a byte each, and the kernel that does it by running sums."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

import numpy as np


cdef extern from "sums.h" nogil:
    ctypedef struct Sums:
        int range, states, tables, wide
        Py_ssize_t tap_pairs, intervals
        const int32_t* taps
        const uint32_t* bounds

    Py_ssize_t sums_scratch(const Sums* sums, Py_ssize_t cols)
    void step_by_sums(
        int, const Sums*, const uint8_t*, Py_ssize_t, uint8_t*, Py_ssize_t, Py_ssize_t, Py_ssize_t,
        void*,
    )


cdef class ByteKernel:
    """What every family's kernel offers. One never changes, so threads may share it.

    `step_block` writes `rows` by `cols` cells to `out`. `padded` holds them with `range` more on
    each side, and `scratch` is `scratch_bytes` of any content, aligned for a 64-bit word.
    """

    cdef Py_ssize_t scratch_bytes(self, Py_ssize_t cols) noexcept nogil:
        return 0

    cdef void step_block(
        self, const uint8_t* padded, Py_ssize_t pitch, uint8_t* out, Py_ssize_t out_pitch,
        Py_ssize_t rows, Py_ssize_t cols, void* scratch,
    ) noexcept nogil:
        with gil:
            raise NotImplementedError


cdef class SumKernel(ByteKernel):
    """Larger than Life. sums.h says what `taps` and `bounds` hold."""

    cdef Sums sums
    cdef int backend
    # These own what `sums` points to.
    cdef const int32_t[:, :, ::1] taps
    cdef const uint32_t[:, ::1] bounds

    def __init__(self, int range, int states, int most, taps, bounds, int backend):
        self.range, self.taps, self.bounds, self.backend = range, taps, bounds, backend
        self.sums = Sums(
            range, states, 3 if taps[..., 0].any() else 1, most >= 0xFFFF,
            len(taps), len(bounds), &self.taps[0, 0, 0], &self.bounds[0, 0],
        )
        self.cell_seconds = 3e-11 * (4 + len(taps) + 2 * len(bounds)) * (1 + 2 * self.sums.wide)

    cdef Py_ssize_t scratch_bytes(self, Py_ssize_t cols) noexcept nogil:
        return sums_scratch(&self.sums, cols)

    cdef void step_block(
        self, const uint8_t* padded, Py_ssize_t pitch, uint8_t* out, Py_ssize_t out_pitch,
        Py_ssize_t rows, Py_ssize_t cols, void* scratch,
    ) noexcept nogil:
        step_by_sums(self.backend, &self.sums, padded, pitch, out, out_pitch, rows, cols, scratch)

    def step(self, const uint8_t[:, :] padded, uint8_t[:, :] out):
        """`step_block` for arrays whose columns are side by side."""
        cdef uint64_t[::1] scratch = np.empty(self.scratch_bytes(out.shape[1]) // 8 + 1, np.uint64)
        with nogil:
            self.step_block(
                &padded[0, 0], padded.strides[0], &out[0, 0], out.strides[0], out.shape[0],
                out.shape[1], &scratch[0],
            )
