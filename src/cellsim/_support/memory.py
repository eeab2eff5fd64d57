"""Refuse an allocation that the machine cannot hold, before making it."""

import os
import sys
from pathlib import Path

from cellsim.errors import LimitError

# Below this, asking the system costs more than the allocation.
_ALWAYS_FITS = 32 << 20
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _read(path: str) -> str:
    try:
        return Path(path).read_text(encoding="ascii")
    except OSError:
        return ""


def available_memory() -> int:
    """Return the bytes this process can still expect to get."""
    limits = [int(text) for path in _CGROUP_LIMITS if (text := _read(path).strip()).isdigit()]
    for line in _read("/proc/meminfo").splitlines():
        if line.startswith("MemAvailable:"):
            limits.append(int(line.split()[1]) * 1024)
    if hasattr(os, "sysconf") and "SC_PHYS_PAGES" in os.sysconf_names:
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limits, default=sys.maxsize)


def format_bytes(size: int) -> str:
    for power, unit in enumerate(("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")):
        if size < 1000 << 10 * power:
            return f"{size / (1 << 10 * power):.3g} {unit}"
    return "over 1,000 PiB"


def require_memory(size: int, what: str, remedy: str) -> None:
    """Raise a LimitError unless `size` more bytes fit."""
    if size > _ALWAYS_FITS and size > (free := available_memory()):
        raise LimitError(
            f"{what} needs {format_bytes(size)} of memory, "
            f"and {format_bytes(free)} is free; {remedy}"
        )
