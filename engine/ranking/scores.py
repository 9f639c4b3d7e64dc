"""Scores: what makes one arm better than another."""

import math
from typing import ClassVar, Literal

from banditsweep.engine.component import Component
from banditsweep.engine.errors import Undefined
from banditsweep.engine.families.base import Family
from banditsweep.engine.families.normal import Normal
from banditsweep.engine.families.pareto import Pareto, pareto_mean
from banditsweep.engine.families.uniform import Uniform
from banditsweep.engine.families.union import Union
from banditsweep.engine.jit.compiling import inline
from banditsweep.engine.jit.vmath import exp, log


class Score(Component):
    """A score has a compiled method for each family that it can rank.

    `pareto` must fall with the shape and not fall with the scale; `uniform` must rise with both ends.
    The methods may return any one increasing transform of the score, which `value` undoes.
    """

    pareto_floor: ClassVar[float] = 0.0
    """The paper's ℓ: Pareto shapes must exceed it."""
    normal_unknown: ClassVar[Literal["mean", "variance", "mean alone"]] = "mean"
    """What `normal` depends on: the mean (rising), the sd (falling), or the mean at a known sd (rising)."""

    def pareto(self, shape: float, scale: float) -> float:
        raise NotImplementedError

    def uniform(self, low: float, high: float) -> float:
        raise NotImplementedError

    def normal(self, mean: float, sd: float) -> float:
        raise NotImplementedError

    def union(self, length: float) -> float:
        raise NotImplementedError

    def value(self, rank: float) -> float:
        return rank

    def moved(self, offset: float) -> "Score | None":
        """The score that ranks arms moved by `offset` as this one ranks them now, with the same gaps."""
        return None

    def rank(self, arm: Family) -> float:
        """The true score of an arm, on the scale of the compiled methods."""
        try:
            match arm:
                case Pareto():
                    return float(self.pareto(arm.shape, arm.scale))
                case Uniform():
                    return float(self.uniform(arm.low, arm.high))
                case Normal():
                    return float(self.normal(arm.mean, arm.sd))
                case Union():
                    return float(self.union(arm.length))
        except NotImplementedError:
            pass
        raise Undefined(f"the score {type(self).__name__} is not defined for {type(arm).__name__} arms")


class Mean(Score):
    pareto_floor: ClassVar[float] = 1.0

    def pareto(self, shape: float, scale: float) -> float:
        return pareto_mean(shape, scale)

    def uniform(self, low: float, high: float) -> float:
        return 0.5 * (low + high)

    def normal(self, mean: float, sd: float) -> float:
        return mean

    def moved(self, offset: float) -> Score:
        return self

    def rank(self, arm: Family) -> float:
        if arm.mean == math.inf:
            raise Undefined("a Pareto arm with shape ≤ 1 has no finite mean; use score=median or score=tail")
        return arm.mean


@inline
def _compressed(median: float) -> float:
    return median if median <= 1.0 else 1.0 + log(median)


class Median(Score):
    """Medians above 1 are ranked by 1 + their logarithm, since a Pareto index would overflow."""

    def pareto(self, shape: float, scale: float) -> float:
        logarithm = log(scale) + 0.6931471805599453 / shape
        return 1.0 + logarithm if logarithm > 0.0 else exp(logarithm)

    def uniform(self, low: float, high: float) -> float:
        return _compressed(0.5 * (low + high))

    def normal(self, mean: float, sd: float) -> float:
        return _compressed(mean)

    def value(self, rank: float) -> float:
        return rank if rank <= 1 else float(exp(rank - 1))

    def moved(self, offset: float) -> Score:
        return self


class Tail(Score):
    """1/shape: the heaviest Pareto tail is best."""

    def pareto(self, shape: float, scale: float) -> float:
        return 1.0 / shape


class Coverage(Score):
    """The length of the support."""

    def union(self, length: float) -> float:
        return length


class InverseVariance(Score):
    """1/σ²: the least variable arm is best."""

    normal_unknown: ClassVar[Literal["variance"]] = "variance"

    def normal(self, mean: float, sd: float) -> float:
        return 1.0 / (sd * sd)

    def moved(self, offset: float) -> Score:
        return self


class Exceedance(Score):
    """P(X > κ) = Φ(z), ranked by z = (μ − κ)/σ because Φ rounds to 0 or 1 beyond eight deviations."""

    kappa: float = 0.0
    normal_unknown: ClassVar[Literal["mean alone"]] = "mean alone"

    def normal(self, mean: float, sd: float) -> float:
        return (mean - self.kappa) / sd

    def value(self, rank: float) -> float:
        return 0.5 * math.erfc(-rank / math.sqrt(2))

    def moved(self, offset: float) -> Score:
        return Exceedance(self.kappa + offset)
