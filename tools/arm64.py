"""Debian's Python for 64-bit Arm, unpacked into a folder, to be run by qemu-user."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REQUIREMENTS = ["numpy", "rich", "tomli-w", "cloudpickle", "loky", "pytest", "hypothesis"]


@dataclass(frozen=True)
class System:
    root: Path

    @property
    def packages(self) -> Path:
        return self.root / "packages"

    @property
    def python(self) -> list[str]:
        return ["qemu-aarch64", "-L", str(self.root), str(self.root / "usr/bin/python3"), "-s"]

    @property
    def version(self) -> str:
        return (self.root / "usr/bin/python3").resolve().name.removeprefix("python")

    @property
    def build_variables(self) -> dict[str, str]:
        include = self.root / "usr/include"
        return {
            "CC": "aarch64-linux-gnu-gcc",
            "LDSHARED": "aarch64-linux-gnu-gcc -shared",
            "CFLAGS": f"-I{include}/python{self.version} -idirafter {include} -Werror",
            "SETUPTOOLS_EXT_SUFFIX": ".so",
        }


def fetch(root: Path) -> System:
    """Download what is not yet in `root`. The machine's own packages are left alone."""
    system = System(root)
    if system.packages.exists():
        return system
    apt = root / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (apt / folder).mkdir(parents=True, exist_ok=True)
    (apt / "status").touch()
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": apt,
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "Debug::NoLocking": 1,
    }
    apt_get = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*apt_get, "update"], check=True)
    wanted = [
        "--download-only",
        "--no-install-recommends",
        "python3",
        "libpython3-dev",
        "libstdc++6",
    ]
    subprocess.run([*apt_get, "install", *wanted], check=True)
    for package in (apt / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")

    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
    pip += ["--platform=manylinux_2_28_aarch64", "--platform=manylinux2014_aarch64"]
    pip += [f"--python-version={system.version}", f"--target={system.packages}"]
    subprocess.run([*pip, *REQUIREMENTS], check=True)
    return system
