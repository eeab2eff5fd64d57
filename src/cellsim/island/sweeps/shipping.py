"""Packs a config and its hooks, so that each run, wherever it is made, gets copies of its own."""

import functools
import io
import pickle
import sys
import sysconfig
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from cellsim.errors import ConfigError
from cellsim.island.compiler import sources
from cellsim.island.config import IslandConfig, classes, settings_of

Hooks: TypeAlias = dict[str, Any]

# The name under which a command runs a model's file. Like a script, no worker can import it.
MODEL_MODULE = "__model__"
_SCRIPTS = ("__main__", MODEL_MODULE)
CachedFunction = type(functools.cache(print))
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
# cloudpickle keeps one list of the modules that it copies, for the whole process.
_REGISTRY_LOCK = threading.RLock()


class Parcel(NamedTuple):
    """What unpickles as a fresh config and hooks, and the text that their code compiles from."""

    pickled: bytes
    texts: tuple[str, ...]

    def opened(self) -> tuple[IslandConfig, Hooks]:
        sources.offer(self.texts)
        config, hooks = pickle.loads(self.pickled)
        return config, hooks


@functools.cache
def is_own_path(place: str) -> bool:
    path = Path(place)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not path.is_relative_to(_STANDARD_LIBRARY)


def is_own(module_name: str | None) -> bool:
    """Return whether a module is the user's own work, rather than something installed."""
    if module_name is None or module_name in _SCRIPTS or module_name not in sys.modules:
        return True
    if module_name.partition(".")[0] == "cellsim":
        return False
    variables = getattr(sys.modules[module_name], "__dict__", {})
    if file := variables.get("__file__"):
        return file.endswith(".py") and is_own_path(file)
    # A folder with no __init__.py is a package too.
    return any(
        Path(place).is_dir() and is_own_path(place) for place in variables.get("__path__", ())
    )


def own_classes(config: IslandConfig, any_schedule: bool = False) -> dict[str, object]:
    """Return the classes that bring behaviour, by what a message calls them."""
    chosen = settings_of(config)
    found: dict[str, object] = {
        f"the class of the {name}": cls
        for name, cls in chosen.classes.items()
        if chosen.needs_class(name) or (any_schedule and not classes.is_ours(cls))
    }
    return found if chosen.place is None else found | {"the class of the place": chosen.place}


class _ModuleCopy:
    """Stands for a module, and shares its variables with the copies of its functions."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.__dict__ = variables


def _cached(function: FunctionType, options: dict[str, Any]) -> object:
    return functools.lru_cache(**options)(function)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Copies the user's modules too: a worker may lack them, or hold an old or a used one."""

    def __init__(self, file: io.BytesIO, copies_modules: bool) -> None:
        super().__init__(file)
        self.copies_modules = copies_modules
        self.registered: list[ModuleType] = []
        self.texts: dict[str, None] = {}

    def _copies(self, name: str) -> bool:
        if not (is_own(name) and (self.copies_modules or name in _SCRIPTS)):
            return False
        if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self.registered.append(sys.modules[name])
        return True

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType) and self._copies(thing.__name__):
            shared = self.globals_ref.setdefault(id(vars(thing)), {})
            variables = {k: v for k, v in vars(thing).items() if not k.startswith(("__", "@"))}
            return _ModuleCopy, (shared,), variables | {"__name__": thing.__name__}
        if isinstance(thing, type | FunctionType | CachedFunction):
            copied = self._copies(thing.__module__)
            if copied and isinstance(thing, CachedFunction):
                return _cached, (thing.__wrapped__, thing.cache_parameters())
        reduced = super().reducer_override(thing)
        is_copied_function = isinstance(thing, FunctionType) and reduced is not NotImplemented
        if is_copied_function and (text := sources.text_of(thing)):
            self.texts[text] = None
        if isinstance(reduced, tuple) and reduced[0].__name__.startswith("_make_skeleton_"):
            # Given this token, cloudpickle makes all copies in one process the same class.
            *definition, _token, extra = reduced[1]
            return reduced[0], (*definition, None, extra), *reduced[2:]
        return reduced


def _pack(thing: object, copies_modules: bool) -> Parcel:
    file = io.BytesIO()
    packer = _Packer(file, copies_modules)
    with _REGISTRY_LOCK:
        try:
            packer.dump(thing)
        finally:
            for module in packer.registered:
                cloudpickle.unregister_pickle_by_value(module)
    pickle.loads(file.getvalue())
    return Parcel(file.getvalue(), tuple(packer.texts))


def pack(config: IslandConfig, hooks: Hooks, warn: Callable[[str], None]) -> Parcel:
    try:
        return _pack((config, hooks), copies_modules=True)
    except Exception as obstacle:
        try:
            parcel = _pack((config, hooks), copies_modules=False)
        except Exception as error:
            raise ConfigError(
                f"{_culprit(config, hooks)} cannot be sent to the workers: {error}. It must "
                "not use an open file, a lock or a connection from outside; return numbers from "
                "measure, or do that work in on_run"
            ) from error
        warn(
            f"your modules cannot be copied ({obstacle}), so the workers import them, and "
            "what a run changes in them reaches later runs"
        )
        return parcel


def _culprit(config: IslandConfig, hooks: Hooks) -> str:
    for name, code in (hooks | own_classes(config, any_schedule=True)).items():
        try:
            _pack(code, copies_modules=False)
        except Exception:
            return name
    return "a species' class"
