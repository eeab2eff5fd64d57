"""A plane's changing state: one tree and its generation, the lock on them, and long runs."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from cellsim._support.backend import chosen_backend
from cellsim._support.lock import Lock
from cellsim.errors import LimitError
from cellsim.life.plane.hashlife import Stepper
from cellsim.life.quadtree import trees
from cellsim.life.quadtree.store import DEEPEST_LEVEL, Tree
from cellsim.life.rule import Rule
from cellsim.life.rule.program import compile_rule

T = TypeVar("T")

# As far as a square of four leaves goes in one step.
_FIRST_STRIDE = 16
# Short of memory, a run takes smaller strides, unless it would need more of them than this.
_MOST_SMALL_STRIDES = 1 << 16


class Moment(NamedTuple):
    tree: Tree
    generation: int


class Engine:
    """Trees never change, and `now` is replaced whole, so any exception leaves a whole generation.

    All use of the trees goes through `read` or `edit`.
    """

    def __init__(self, rule: Rule, now: Moment) -> None:
        self._program, self._backend = compile_rule(rule), chosen_backend()
        self._lock, self._editing = Lock(), False
        self._adopt(now)

    def _adopt(self, now: Moment) -> None:
        self._stepper = Stepper(now.tree.store, self._program, self._backend)
        self.now = now

    def read(self, look: Callable[[Moment], T]) -> T:
        with self._lock.at_length():
            self.now.tree.store.resume()
            if self._lock.take_over() and self._editing:
                # The fork caught an edit halfway. The tree is whole, but the tables may not be.
                tree, generation = self.now
                self._adopt(Moment(trees.transplant(tree, tree.store.max_memory), generation))
                self._editing = False
            return look(self.now)

    def edit(self, change: Callable[[], T]) -> T:
        def marked(_: Moment) -> T:
            if self._editing:
                raise RuntimeError("a signal handler cannot change a plane while it is running")
            try:
                self._editing = True
                return change()
            finally:
                self._editing = False

        return self.read(marked)

    def advance(self, n: int) -> None:
        """Go `n` generations on: in one stride if that is quick, or else in doubling ones.

        Doubling costs almost nothing, as each stride is a part of the next larger one's work, and
        Ctrl-C then keeps the strides that were finished.
        """
        if n.bit_length() > DEEPEST_LEVEL - 2:
            raise LimitError(
                f"one step is limited to under 2^{DEEPEST_LEVEL - 2} generations; take fewer"
            )
        if n > _FIRST_STRIDE:
            try:
                if self._stride(n, patient=False):
                    return
            except LimitError:
                pass
        done, longest = 0, n
        while done < n:
            # Each stride goes through every level, so in a very deep tree take fewer of them.
            goal = max(done << 1 + done.bit_length() // 128, _FIRST_STRIDE)
            stride = min(goal - done, n - done, longest)
            try:
                self._stride(stride, patient=True)
            except LimitError:
                longest = stride // 2
                if n - done > longest * _MOST_SMALL_STRIDES:
                    raise
            else:
                done += stride

    def _stride(self, n: int, patient: bool) -> bool:
        tree = self._stepper.advance(self.now.tree, n, patient)
        if tree is not None:
            self.now = Moment(tree, self.now.generation + n)
        return tree is not None
