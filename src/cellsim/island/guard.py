"""Keeps ticks whole for other threads and across a fork, and Ctrl-C from being lost."""

import os
import signal
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from cellsim.island.location import BehaviourError

# Not a WeakSet, whose clean-up is Python code and would swallow a Ctrl-C that landed in it.
_guards: set[weakref.ref["Guard"]] = set()
_forking = threading.Lock()
_held_for_fork: list["Guard"] = []


class Guard:
    def __init__(self) -> None:
        self._lock: Any = threading.RLock()
        self._turnstile = threading.Lock()
        self.in_tick = False
        _guards.add(weakref.ref(self, _guards.discard))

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


@contextmanager
def heeding_ctrl_c() -> Iterator[None]:
    """Raise a Ctrl-C again at the end of the block, if something in it swallowed the first.

    Python drops one that lands in a finaliser, and an override may catch one.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed = []

    def note(*_: object) -> None:
        pressed.append(True)
        raise KeyboardInterrupt

    try:
        signal.signal(signal.SIGINT, note)
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt


def _before_fork() -> None:
    # A child must not inherit half a tick, nor a lock whose holder it does not have.
    _forking.acquire()
    for guard in filter(None, (reference() for reference in list(_guards))):
        with guard._lock if guard.is_mine() else guard._turnstile:
            guard._lock.acquire()
        _held_for_fork.append(guard)


def _after_fork(in_child: bool) -> None:
    while _held_for_fork:
        guard = _held_for_fork.pop()
        if in_child:
            guard._turnstile = threading.Lock()
        guard._lock.release()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
