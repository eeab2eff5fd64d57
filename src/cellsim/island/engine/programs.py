"""Which methods run compiled."""

from __future__ import annotations

from typing import Any

from cellsim.island.engine.model import Model
from cellsim.island.engine.steps import Routine


class Programs:
    def __init__(self, model: Model, mode: str) -> None:
        self.reasons: dict[str, str | None] = {one.label: "in Python" for one in model.methods}

    def of(self, routine: Routine) -> Any:
        return None

    def refresh(self) -> bool:
        return False

    def for_model(self, model: Model) -> Programs:
        return self

    def gave_up(self, routine: Routine) -> None:
        pass
