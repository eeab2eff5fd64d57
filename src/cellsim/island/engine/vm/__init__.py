"""A model's methods as programs for the kernel, kept up to date with what they read."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from cellsim._support.lock import Lock
from cellsim.errors import ConfigError
from cellsim.island.compiler import copies
from cellsim.island.compiler.assemble import Assembly, bits
from cellsim.island.compiler.code import Operation, Refusal
from cellsim.island.compiler.methods import compile_method
from cellsim.island.compiler.outside import Outside, Reading, Watch
from cellsim.island.engine.vm.program import Program, operations
from cellsim.island.location import Direction

if TYPE_CHECKING:
    from cellsim.island.engine.model import Model
    from cellsim.island.engine.steps import Routine

__all__ = ["MODES", "OPERATIONS", "Bounds", "Program", "Programs"]

MODES = ("auto", "always", "never")
OPERATIONS = {name: Operation(operands, pure) for name, operands, pure in operations()}
# How often a method may be found to need Python before it is left there.
PATIENCE = 3
_NEEDS_PYTHON = (
    "it kept needing Python, for a whole number too large for the kernel, an infinity or a NaN, "
    "or very long lists"
)


class Bounds(NamedTuple):
    """What a program is checked against."""

    # The words of each species' animals.
    columns: tuple[int, ...]
    plants: int
    place_columns: int
    causes: int
    locations: int
    heap_words: int
    # The least and the most that the method may answer.
    answers: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, model: Model, routine: Routine) -> Bounds:
        answers = {}
        if routine.kind:
            traits = routine.kind.traits
            answers = {
                "choose_direction": (0, len(Direction) - 1),
                "reproduce": (0, traits.capacity),
                "choose_distance": (1, traits.speed),
            }
        crowd = sum(kind.traits.capacity for kind in model.kinds)
        return cls(
            tuple(kind.word_count for kind in model.kinds),
            len(model.plants),
            len(model.place.state),
            len(model.kinds) + len(model.words),
            model.locations,
            min(2**18 + 32 * crowd, 2**23),
            answers.get(routine.name, (0, 0)),
        )


@dataclass(frozen=True)
class _Compiled:
    """One method: its program, or the reason that it has none, and what that depends on."""

    readings: list[Reading]
    assembly: Assembly | None = None
    program: Program | None = None
    reason: str | None = None
    failures: int = 0

    def linked(self, model: Model, routine: Routine) -> _Compiled:
        if not (code := self.assembly):
            return self
        constants, table = (
            [bits(w, self.readings) for w in ws] for ws in (code.constants, code.table)
        )
        program = Program(
            code.instructions, constants, table, code.registers, Bounds.of(model, routine)
        )
        return replace(self, program=program)


def _compiled(routine: Routine, model: Model) -> _Compiled:
    outside = Outside(model)
    try:
        assembly = compile_method(routine, outside, OPERATIONS)
    except Refusal as refusal:
        return _Compiled(outside.readings, reason=str(refusal))
    return _Compiled(outside.readings, assembly).linked(model, routine)


# The latest methods to be compiled, each with its model's classes.
_RECENT: dict[Hashable, tuple[list[type], _Compiled]] = {}
_MOST_RECENT = 64
_RECENT_LOCK = Lock()


def _recalled_or_compiled(routine: Routine, model: Model) -> _Compiled:
    """A sweep makes many islands from copies of the same classes."""
    key = routine.label, routine.kind and routine.kind.index, copies.layout_of(model)
    classes, old = _RECENT.get(key, ([], None))
    if old and (readings := copies.read_again(old.readings, classes, model)) is not None:
        return replace(old, readings=readings).linked(model, routine)
    method = _compiled(routine, model)
    with _RECENT_LOCK:
        if method.program:
            _RECENT[key] = copies.classes_of(model), method
        if len(_RECENT) > _MOST_RECENT:
            del _RECENT[next(iter(_RECENT))]
    return method


class Programs:
    """The programs of one model's methods."""

    def __init__(self, model: Model, mode: str, earlier: Programs | None = None) -> None:
        self._model, self._mode = model, mode
        self._methods: list[_Compiled] = []
        known = earlier._by_method() if earlier else {}
        for routine in model.methods:
            if mode == "never":
                method = _Compiled([], reason='compile is "never"')
            elif old := known.get(_identity(routine)):
                method = self._renewed(routine, old)
                method = method.linked(model, routine) if method is old else method
            else:
                method = _recalled_or_compiled(routine, model)
            self._methods.append(self._allowed(routine, method))
        self._watch = self._new_watch()

    @property
    def reasons(self) -> dict[str, str | None]:
        """Why each method stays in Python, or None if it is compiled."""
        reasons: dict[str, str | None] = {}
        for routine, method in zip(self._model.methods, self._methods, strict=True):
            reasons[routine.label] = reasons.get(routine.label) or method.reason
        return reasons

    def of(self, routine: Routine) -> Program | None:
        return self._methods[routine.index].program

    def refresh(self) -> bool:
        """Catch up with the globals and the like that methods read. Return whether any changed."""
        if self._watch.is_quiet():
            return False
        before = self._methods
        self._methods = [
            self._allowed(routine, self._renewed(routine, old)) if old.program else old
            for routine, old in zip(self._model.methods, before, strict=True)
        ]
        self._watch = self._new_watch()
        return any(new is not old for new, old in zip(self._methods, before, strict=True))

    def _new_watch(self) -> Watch:
        compiled = [method for method in self._methods if method.program]
        return Watch([one for method in compiled for one in method.readings])

    def for_model(self, model: Model) -> Programs:
        """Return the programs for other settings. New numbers alone need no compiling."""
        return Programs(model, self._mode, self)

    def gave_up(self, routine: Routine) -> None:
        """Note that a program failed where Python then did not."""
        old = self._methods[routine.index]
        new = replace(old, failures=old.failures + 1)
        self._methods[routine.index] = (
            new
            if new.failures < PATIENCE
            else _Compiled([], reason=_NEEDS_PYTHON, failures=PATIENCE)
        )

    def _by_method(self) -> dict[tuple[object, ...], _Compiled]:
        return dict(zip(map(_identity, self._model.methods), self._methods, strict=True))

    def _renewed(self, routine: Routine, old: _Compiled) -> _Compiled:
        readings = [reading.again(self._model) for reading in old.readings]
        news = [
            (now, was) for now, was in zip(readings, old.readings, strict=True) if now is not was
        ]
        if any(now.value != was.value for now, was in news):
            return replace(_compiled(routine, self._model), failures=old.failures)
        return replace(old, readings=readings).linked(self._model, routine) if news else old

    def _allowed(self, routine: Routine, method: _Compiled) -> _Compiled:
        if self._mode == "always" and method.reason and method.failures < PATIENCE:
            raise ConfigError(
                f'{routine.label} cannot be compiled, and compile is "always": {method.reason}. '
                'Change it, or use compile="auto" to run it in Python'
            )
        return method


def _identity(routine: Routine) -> tuple[object, ...]:
    return routine.cls, routine.name, routine.kind and routine.kind.index
