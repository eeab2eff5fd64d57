# cython: auto_pickle=False
"""Holds signal handlers back. It is compiled, so that none can run while it is being set up.

Python runs a handler on the main thread whichever thread the signal reached, so a signal mask
cannot do this. Instead each handler is swapped for a stand-in that notes the call.
"""

# `signal` wraps these in enums, at ten times the cost.
import _signal
import os
import threading

cimport cython


cdef extern from "pythread.h":
    unsigned long PyThread_get_thread_ident()


cdef object get_handler = _signal.getsignal, set_handler = _signal.signal
cdef tuple numbers = tuple(sorted(_signal.valid_signals()))
cdef unsigned long main_thread = threading.main_thread().ident
cdef Py_ssize_t depth = 0
cdef list stand_ins = []
# The handler and the frame of each signal that waits.
cdef dict waiting = {}


@cython.final
@cython.internal
cdef class StandIn:
    cdef object number, handler

    def __call__(self, number, frame):
        if depth:
            waiting.setdefault(number, (self.handler, frame))
        else:
            # Code in the block took this for the handler, and has put it back since.
            self.handler(number, frame)


cdef object install(number, handler, error):
    """Set a handler. That first runs those that are due, so return the first error of any."""
    while True:
        try:
            set_handler(number, handler)
            return error
        except BaseException as raised:
            if error is None:
                error = raised
            # With no frame of a handler in it, the refusal is Python's own, and would recur.
            if isinstance(raised, (ValueError, OSError)) and raised.__traceback__.tb_next is None:
                return error


cdef object hold():
    """Begin to hold, whatever happens. Return the error of a handler that ran meanwhile."""
    global depth
    cdef StandIn stand_in
    depth += 1
    if depth > 1:
        return None
    error = None
    for number in numbers:
        handler = get_handler(number)
        if callable(handler):
            stand_in = StandIn.__new__(StandIn)
            stand_in.number = number
            stand_in.handler = (<StandIn>handler).handler if type(handler) is StandIn else handler
            stand_ins.append(stand_in)
            error = install(number, stand_in, error)
    return error


cdef int release(error) except -1:
    """End a hold, and run the handlers that waited. Raise `error`, or else the first of theirs."""
    global depth
    cdef StandIn stand_in
    while depth == 1 and stand_ins:
        stand_in = stand_ins.pop()
        if get_handler(stand_in.number) is stand_in:
            error = install(stand_in.number, stand_in.handler, error)
    depth -= 1
    while depth == 0 and waiting:
        number = next(iter(waiting))
        handler, frame = waiting.pop(number)
        try:
            handler(number, frame)
        except BaseException as raised:
            if error is None:
                error = raised
    if error is not None:
        raise error
    return 0


@cython.final
cdef class uninterrupted:
    """Hold every signal handler back until the block ends. Keep it well under half a second."""

    cdef bint holds

    def __enter__(self):
        self.holds = PyThread_get_thread_ident() == main_thread
        if self.holds:
            error = hold()
            if error is not None:
                release(error)

    def __exit__(self, kind, error, traceback):
        if self.holds:
            release(None)


@cython.final
cdef class finishing:
    """Call `finish` however the block ends. No signal handler runs before or during it."""

    cdef object finish

    def __init__(self, finish):
        self.finish = finish

    def __enter__(self):
        pass

    def __exit__(self, kind, error, traceback):
        if PyThread_get_thread_ident() != main_thread:
            self.finish()
            return
        early = hold()
        try:
            self.finish()
        except BaseException as failure:
            # That something was not saved matters more than a second Ctrl-C.
            early = failure
        release(early)


@cython.final
@cython.internal
cdef class Witness:
    cdef object number, handler
    cdef list demands

    def __call__(self, number, frame):
        try:
            self.handler(number, frame)
        except (KeyboardInterrupt, SystemExit) as demand:
            self.demands.append(demand)
            raise


@cython.final
cdef class heeding_ctrl_c:
    """If a handler raises KeyboardInterrupt or SystemExit and it is swallowed, raise it at the end.

    Python drops one that lands in a finaliser, and an override may catch one.
    """

    cdef list witnesses, demands

    def __enter__(self):
        cdef Witness witness
        self.witnesses, self.demands = [], []
        if depth or PyThread_get_thread_ident() != main_thread:
            return
        error = None
        for number in numbers:
            handler = get_handler(number)
            if callable(handler):
                witness = Witness.__new__(Witness)
                witness.number, witness.handler, witness.demands = number, handler, self.demands
                self.witnesses.append(witness)
                error = install(number, witness, error)
        if error is not None:
            raise self._dismiss(error)

    def __exit__(self, kind, error, traceback):
        late = self._dismiss(None)
        if late is not None:
            raise late
        if self.demands and kind is None:
            raise self.demands[0]

    cdef object _dismiss(self, error):
        cdef Witness witness
        for witness in self.witnesses:
            if get_handler(witness.number) is witness:
                error = install(witness.number, witness.handler, error)
        return error


def _after_fork_in_child():
    global main_thread, depth
    waiting.clear()
    if main_thread != PyThread_get_thread_ident():
        main_thread = PyThread_get_thread_ident()
        if depth:
            depth = 1
            release(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
