"""Cowan and Katehakis's generic policy: it becomes the model that suits the arms and the score."""

from collections.abc import Callable, Sequence
from typing import Any

from banditsweep.engine.errors import Undefined
from banditsweep.engine.families.base import Family
from banditsweep.engine.families.normal import Normal
from banditsweep.engine.families.pareto import Pareto
from banditsweep.engine.families.uniform import Uniform
from banditsweep.engine.families.union import Union
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.ranking.bernoulli import BernoulliModel
from banditsweep.engine.ranking.coverage import CoverageModel, cell_count
from banditsweep.engine.ranking.mixed import mixture_of
from banditsweep.engine.ranking.model import Model
from banditsweep.engine.ranking.normal import KnownVarianceModel, NormalMeanModel, NormalVarianceModel
from banditsweep.engine.ranking.pareto import ParetoModel
from banditsweep.engine.ranking.scores import Mean, Score
from banditsweep.engine.ranking.uniform import UniformModel

Option = Callable[[str, Any], Any]
"""Reads a key, given its default."""

_NORMAL_MODELS = {"mean": NormalMeanModel, "variance": NormalVarianceModel, "mean alone": KnownVarianceModel}


class KLUCB(Policy):
    """A name for `ranking_model`, which needs the arms, the score and the horizon."""


def ranking_model(arms: Sequence[Family], score: Score | None, horizon: int, option: Option) -> Model:
    """The generic policy for these arms. Without a score, all arms count as rewards in [0, 1]."""
    kinds = {type(arm): _model_class(arm, score) for arm in arms}
    score = score or Mean()
    defaults = {kind.d_tilde for kind in kinds.values()}
    d_tilde = option("d_tilde", min(defaults) if len(defaults) == 1 else None)

    def build(kind: type[Model]) -> Model:
        discount = kind.d_tilde if d_tilde is None else d_tilde
        if kind is ParetoModel:
            return ParetoModel(score, discount, option("floor", score.pareto_floor))
        if kind is CoverageModel:
            power = option("cells_power", CoverageModel.cells_power)
            return CoverageModel(score, discount, power, cell_count(horizon, power))
        return kind(score, discount)

    if CoverageModel in kinds.values() and len(kinds) > 1:
        raise Undefined("union arms cannot be ranked beside arms of another family")
    return mixture_of({family: build(kind) for family, kind in kinds.items()})


def _model_class(arm: Family, score: Score | None) -> type[Model]:
    match arm:
        case Pareto() if score:
            return ParetoModel
        case Uniform() if score:
            return UniformModel
        case Normal() if score:
            return _NORMAL_MODELS[score.normal_unknown]
        case Union() if score and not isinstance(score, Mean):
            return CoverageModel
    if arm.in_unit_interval:
        return BernoulliModel
    raise Undefined(f"kl_ucb has no model for {type(arm).__name__} rewards outside [0, 1]")
