from typing import final

from cellsim.life.quadtree.store import Store, Tree

@final
class Stepper:
    def __new__(cls, store: Store, program: bytes, backend: int) -> Stepper: ...
    def advance(self, tree: Tree, n: int, patient: bool = True) -> Tree | None: ...
