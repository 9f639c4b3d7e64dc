"""UCB-COVERAGE (section 4).

The grids of d cells are not nested, so the samples must be binned afresh whenever d grows. Keeping the
least and greatest sample of each cell of the finest grid is enough: a coarser cell is at least as wide,
so if it holds any sample of a fine cell it holds one of those two. Memory is then 3·d floats an arm.
"""

import math
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.compiling import inline, routine
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.jit.vmath import exp
from banditsweep.engine.policies.leaping import Leap
from banditsweep.engine.ranking.model import Model


class Grid(NamedTuple):
    pulls: float = 0.0
    covered: float = 0.0
    cells: float = 0.0
    last_pull: float = 0.0
    """The largest t with this many cells."""
    start: float = 0.0
    """Where the arm's part of the model's memory begins."""


@inline
def cell_count(pulls: float, power: float) -> float:
    """dₜ = ⌈t^power⌉. The factor keeps an exact power, such as 8^(1/3), from rounding up."""
    return float(np.ceil(pulls**power * (1.0 - 4e-16)))


@inline
def _cell_of(reward: float, cells: float) -> int:
    return int(min(reward * cells, cells - 1.0))


@routine
def _refined(memory: Floats, finest: int, arm: Grid, power: float) -> Grid:
    """The arm's record on the grid for its next pull."""
    start, cells, covered = int(arm.start), cell_count(arm.pulls + 1.0, power), 0.0
    extremes, hits = memory[start : start + 2 * finest], memory[start + 2 * finest : start + 3 * finest]
    for cell in range(int(cells)):
        hits[cell] = 0.0
    for slot in range(2 * finest):
        if arm.pulls == 0.0:
            extremes[slot] = -1.0 if slot & 1 else 2.0
        elif 0.0 <= extremes[slot] <= 1.0:
            hits[_cell_of(extremes[slot], cells)] = 1.0
    for cell in range(int(cells)):
        covered += hits[cell]
    last_pull = float(np.floor(cells ** (1.0 / power) * (1.0 + 1e-12)))
    while cell_count(last_pull, power) > cells and last_pull < 9e15:
        last_pull -= 1.0
    return Grid(arm.pulls, covered, cells, last_pull, arm.start)


class CoverageModel(Model):
    """min(1, |Ŝ|·e^radius), where Ŝ is the cells that hold a sample and d̃(t) = dₜ + `d_tilde`."""

    d_tilde: float = 1.0
    cells_power: float = 0.5
    finest: float = 1.0
    arm_count: int = 1
    record: ClassVar[Any] = Grid
    leaps_when_tied: ClassVar[bool] = False
    index_ns: ClassVar[float] = 5.0
    leap_effort: ClassVar[float] = 0.8

    @property
    def memory(self) -> Floats:
        return np.zeros(3 * int(self.finest) * self.arm_count)

    @property
    def table_bytes(self) -> int:
        return 24 * int(self.finest)

    def with_room_for(self, arm_count: int) -> Model:
        return replace(self, arm_count=arm_count)

    def start(self, arm: Family, position: int) -> tuple[float, ...]:
        return Grid(start=3 * self.finest * position)

    def opening(self, arm: Family) -> int:
        pulls = math.floor(self.d_tilde) + 2
        while pulls <= cell_count(pulls, self.cells_power) + self.d_tilde:
            pulls += 1
        return pulls

    def observe(self, arm: Grid, reward: float, rng: Stream) -> Grid:
        if arm.pulls >= arm.last_pull:
            arm = _refined(self.memory, int(self.finest), arm, self.cells_power)
        least = np.uint64(int(arm.start) + 2 * _cell_of(reward, self.finest))
        self.memory[least] = min(self.memory[least], reward)
        self.memory[least + np.uint64(1)] = max(self.memory[least + np.uint64(1)], reward)
        hit = np.uint64(int(arm.start + 2.0 * self.finest) + _cell_of(reward, arm.cells))
        covered = arm.covered + (1.0 - self.memory[hit])
        self.memory[hit] = 1.0
        return Grid(arm.pulls + 1.0, covered, arm.cells, arm.last_pull, arm.start)

    def discount(self, arm: Grid) -> float:
        return arm.cells + self.d_tilde

    def estimates(self, arm: Grid) -> tuple[float, float]:
        return arm.covered / arm.cells, 0.0

    def truth(self, arm: Any) -> tuple[float, float]:
        return arm.length, 0.0

    def optimism(self, first: float, second: float, radius: float) -> float:
        return self.score.union(min(1.0, first * exp(radius)))

    def leap(self, arm: Family) -> Leap:
        return GridLeap()


class GridLeap(Leap):
    record: ClassVar[Any] = Grid

    def worst(self, arm: Grid, k: float) -> Grid:
        """No cell empties while the grid stands; nothing is known of the next grid."""
        covered = arm.covered if arm.pulls + k - 1.0 <= arm.last_pull else 0.0
        return Grid(arm.pulls + k, covered, arm.cells, arm.last_pull, arm.start)
