"""Ask the CPU which back ends it can run."""

cdef extern from "_native/backends.h":
    bint backend_usable(int backend)


def usable(int backend):
    return backend_usable(backend)
