"""C headers and Cython declarations for the kernels of both simulators."""
