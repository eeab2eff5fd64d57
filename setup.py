"""Compile every .pyx under src/. CELLSIM_CHECKED=1 turns Cython's bounds checks on."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("CELLSIM_CHECKED") == "1"
OPTIMISE = [] if sys.platform == "win32" or CHECKED else ["-O3", "-g0"]
# A fused multiply-add would round otherwise than Python does.
EXACT = [] if sys.platform == "win32" else ["-ffp-contract=off"]


def headers_of(source: Path) -> list[Path]:
    """Return the headers that a module may include: the shared ones, and its simulator's."""
    homes = {Path("src/cellsim/_native"), Path(*source.parts[:3])}
    return sorted(header for home in homes for header in home.rglob("*.h"))


def extension(source: Path) -> Extension:
    folder = source.parent
    return Extension(
        ".".join(source.with_suffix("").relative_to("src").parts),
        [source.as_posix()],
        include_dirs=[folder.as_posix(), "src/cellsim"],
        depends=[header.as_posix() for header in headers_of(source)],
        extra_compile_args=OPTIMISE + EXACT,
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("src").rglob("*.pyx"))],
        build_dir="build/cython-checked" if CHECKED else "build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "show_performance_hints": not CHECKED,
            "autotestdict": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
