"""Compile every .pyx under src/. CELLSIM_CHECKED=1 turns Cython's bounds checks on."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKED = os.environ.get("CELLSIM_CHECKED") == "1"
OPTIMISE = [] if CHECKED else ["-O3", "-g0"]
# A fused multiply-add would round otherwise than Python does.
EXACT = ["-ffp-contract=off"]
ZIG_CPUS = {"win-amd64": "x86_64", "win-arm64": "aarch64"}
# Zig has its own of these. Compiled species must round as `math` does, so they take Windows' own.
SYSTEM_MATHS = ["sin", "cos", "tan", "exp", "exp2", "log", "log2", "log10"]


class BuildWithZig(build_ext):
    """Compile with the clang in the `ziglang` package, which pip fetches on Windows.

    Microsoft's compiler is a large download, and has neither vector types nor computed gotos.
    """

    def build_extension(self, ext: Extension) -> None:
        module = Path(self.get_ext_fullpath(ext.name))
        # The linker leaves an import library beside its output, which a wheel should not hold.
        linked = Path(self.build_temp, ext.name, module.name)
        for folder in (module.parent, linked.parent):
            folder.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "ziglang", "cc", "-shared", "-o", str(linked)]
        command += ["-target", f"{ZIG_CPUS[self.plat_name]}-windows-gnu", "-s"]
        command += ["-DMS_WIN64", "-DNDEBUG", "-fwrapv", *ext.extra_compile_args]
        command += [f"-Wl,-u,__imp_{name}" for name in SYSTEM_MATHS]
        command += [f"-I{folder}" for folder in ext.include_dirs + self.include_dirs]
        command += [f"-L{folder}" for folder in self.library_dirs if Path(folder).is_dir()]
        command += [*ext.sources, "-lpython{}{}".format(*sys.version_info)]
        subprocess.run(command, check=True)
        self.copy_file(str(linked), str(module))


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
    cmdclass={"build_ext": BuildWithZig} if sysconfig.get_platform() in ZIG_CPUS else {},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
