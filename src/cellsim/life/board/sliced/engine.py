"""The engine for rules on the 3×3 square that count only live cells."""

from cellsim._support.backend import chosen_backend
from cellsim.life.board.engine import Engine
from cellsim.life.board.planes import count_planes, join_planes, split_planes
from cellsim.life.board.sliced.geometry import plan_geometry
from cellsim.life.board.sliced.joins import plan_joins
from cellsim.life.board.sliced.slices import Slices
from cellsim.life.board.twists import twist_bytes
from cellsim.life.pattern.cells import Cells
from cellsim.life.rule.program import compile_rule, relative_cost


class SlicedEngine(Slices, Engine):
    def _build(self) -> tuple[float, int, int]:
        geometry = plan_geometry(self.grid.shape, count_planes(self.rule.states), self.boards > 1)
        self._require(geometry.nbytes + twist_bytes(self.grid))
        joins = plan_joins(geometry, self.grid)
        self.allocate(geometry, joins, compile_rule(self.rule), chosen_backend())
        slices = geometry.band_rows * (geometry.depth + 3)
        nanoseconds = 0.6 * slices * relative_cost(self.rule) + len(joins.border) + 30
        return 1e-9 * nanoseconds, joins.reach, geometry.band_rows

    def take_cells(self, other: Engine) -> None:
        if isinstance(other, SlicedEngine) and other.geometry == self.geometry:
            self.copy_from(other)
            self.close_rows()
        else:
            super().take_cells(other)

    def read_into(self, top: int, cells: Cells) -> None:
        join_planes(cells, self.geometry.planes, lambda plane, bits: self.unpack(plane, top, bits))

    def write(self, top: int, cells: Cells) -> None:
        for plane, bits in split_planes(cells, self.geometry.planes):
            self.pack(plane, top, bits)

    def read_boards(self, boards: Cells) -> None:
        if self.boards == 1:
            self.read_into(0, boards[0])
        else:
            join_planes(boards, self.geometry.planes, self.unpack_boards)

    def write_boards(self, boards: Cells) -> None:
        if self.boards == 1:
            self.write(0, boards[0])
            return
        for plane, bits in split_planes(boards, self.geometry.planes):
            self.pack_boards(plane, bits)
