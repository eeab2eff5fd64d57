"""Pickles name the module of each class, so the paths that a release used must still import."""

import sys
from types import ModuleType


def keep_old_paths(package: str, **modules: ModuleType) -> None:
    sys.modules.update({f"{package}.{name}": module for name, module in modules.items()})
