"""The lock that lets other threads see only whole ticks."""

import os
import threading
import weakref
from contextlib import AbstractContextManager
from typing import Any

from cellsim.island.location import BehaviourError

_guards: weakref.WeakSet["Guard"] = weakref.WeakSet()
_registry = threading.RLock()
_held_for_fork: list["Guard"] = []


class Guard:
    def __init__(self) -> None:
        self._lock: Any = threading.RLock()
        self._turnstile = threading.Lock()
        self.in_tick = False
        with _registry:
            _guards.add(self)

    def is_mine(self) -> bool:
        return bool(self._lock._is_owned())

    def lock(self) -> AbstractContextManager[Any]:
        """Return the lock, for a `with` statement, where Ctrl-C cannot leave it held."""
        if not self.is_mine():
            # Locks are not fair. Queueing first keeps a busy clock from shutting readers out.
            with self._turnstile, self._lock:
                pass
        elif self.in_tick:
            raise BehaviourError(
                "a species' method cannot call the island in the middle of a tick; use `here`, "
                "or do it in before_tick"
            )
        lock: AbstractContextManager[Any] = self._lock
        return lock


def _before_fork() -> None:
    # A child must not inherit half a tick, nor a lock whose holder it does not have.
    _registry.acquire()
    for guard in list(_guards):
        with guard._lock if guard.is_mine() else guard._turnstile:
            guard._lock.acquire()
        _held_for_fork.append(guard)


def _after_fork(in_child: bool) -> None:
    while _held_for_fork:
        guard = _held_for_fork.pop()
        if in_child:
            guard._turnstile = threading.Lock()
        guard._lock.release()
    _registry.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
