"""The countable supply of arms."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from banditsweep.engine.families.base import Family, require
from banditsweep.engine.jit.alias import alias_table
from banditsweep.engine.jit.memory import Floats

TYPE_LIMIT = 16
DISTRIBUTION_LIMIT = 256


@dataclass(frozen=True)
class ArmType:
    """A new arm is of this type with probability `share`, and has any of `families` with equal chance."""

    share: float
    families: tuple[Family, ...]

    @property
    def mean(self) -> float:
        return self.families[0].mean


@dataclass(frozen=True)
class Reservoir:
    types: tuple[ArmType, ...]
    """Best first."""

    def __post_init__(self) -> None:
        require(2 <= len(self.types) <= TYPE_LIMIT, f"give from 2 to {TYPE_LIMIT} types")
        require(len(self.families) <= DISTRIBUTION_LIMIT, f"give at most {DISTRIBUTION_LIMIT} distributions")

    @cached_property
    def families(self) -> list[Family]:
        return [family for kind in self.types for family in kind.families]

    @cached_property
    def gaps(self) -> list[float]:
        """Each distribution's regret per play."""
        return [self.types[0].mean - kind.mean for kind in self.types for _ in kind.families]

    @cached_property
    def slots(self) -> Floats:
        """The alias table of a new arm's distribution."""
        return alias_table(
            np.array([kind.share / len(kind.families) for kind in self.types for _ in kind.families])
        )

    @property
    def least_gap(self) -> float:
        return min(better.mean - worse.mean for better, worse in combinations(self.types, 2))

    @property
    def chance_of_all_types(self) -> float:
        """K!·Π αₖ, for a set of K new arms."""
        return float(np.prod([kind.share * (position + 1) for position, kind in enumerate(self.types)]))

    def unlike_pairs(self) -> list[tuple[Family, Family]]:
        """Every (better, worse) pair of distributions of different types."""
        pairs = combinations(self.types, 2)
        return [pair for better, worse in pairs for pair in product(better.families, worse.families)]
