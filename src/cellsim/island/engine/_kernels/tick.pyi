from collections.abc import Callable

from typing_extensions import disjoint_base

from cellsim.island.engine._kernels.site import KernelSite
from cellsim.island.engine.calls import Outlook
from cellsim.island.engine.model import Model
from cellsim.island.engine.passes import Pass
from cellsim.island.engine.state import Ledger, State

class GaveUpError(Exception): ...
class NoRoomError(Exception): ...

@disjoint_base
class Ticker:
    @property
    def backend(self) -> int: ...
    def __init__(self, model: Model, backend: int, threads: int | None) -> None: ...
    def keep_outlook(self, outlook: Outlook) -> None: ...
    def run(
        self,
        state: State,
        ledger: Ledger,
        plan: Pass,
        slack: int,
        call: Callable[[KernelSite, int, bool, int, int, int], int] | None,
    ) -> None: ...
