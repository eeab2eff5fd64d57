"""Keeps ticks whole for other threads, and a species' methods from calling the island."""

from cellsim._support.lock import Lock
from cellsim.island.location import BehaviourError


class Guard:
    def __init__(self) -> None:
        self._lock = Lock()
        self.in_tick = False

    def is_mine(self) -> bool:
        return self._lock.is_mine()

    def lock(self) -> Lock:
        if self.in_tick and self.is_mine():
            raise BehaviourError(
                "a species' method cannot call the island in the middle of a tick; use `here`, "
                "or do it in before_tick"
            )
        return self._lock
