"""Ask the CPU which back ends it can run."""

cdef extern from "_support/cpu.h":
    bint cpu_runs(int backend)


def usable(int backend):
    return cpu_runs(backend)
