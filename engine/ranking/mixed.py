"""Heterogeneous bandits (section 2.3): each arm is indexed by its own family's model."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.memory import recast
from banditsweep.engine.jit.rng import Stream
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.policies.leaping import Leap
from banditsweep.engine.ranking.model import Model, inverse_divergences


class Tagged(NamedTuple):
    """Any model's record, and which model reads it."""

    pulls: float = 0.0
    first: float = 0.0
    second: float = 0.0
    tag: float = 0.0


class MixedModel(Model):
    """A list of models: `head` serves the arms tagged `tag`, and `rest` all the others."""

    head: Any = None
    rest: Any = None
    tag: float = 0.0
    model_of: Any = None
    """Each arm's family, mapped to its model and tag."""
    record: ClassVar[Any] = Tagged
    leaps_when_tied: ClassVar[bool] = False
    index_ns: ClassVar[float] = 13.0
    leap_effort: ClassVar[float] = 1.0

    def observe(self, arm: Tagged, reward: float, rng: Stream) -> Tagged:
        if arm.tag == self.tag:
            seen = recast(Tagged, self.head.observe(recast(self.head.record, arm), reward, rng))
        else:
            seen = recast(Tagged, self.rest.observe(recast(self.rest.record, arm), reward, rng))
        return Tagged(seen.pulls, seen.first, seen.second, arm.tag)

    def summary(self, arm: Tagged) -> Any:
        if arm.tag == self.tag:
            first, second, weight = self.head.summary(recast(self.head.record, arm))[:3]
        else:
            first, second, weight = self.rest.summary(recast(self.rest.record, arm))[:3]
        return first, second, weight, arm.tag

    def index(self, summary: Any, level: float, rng: Stream) -> float:
        if summary[3] == self.tag:
            return self.head.index(summary, level, rng)  # type: ignore[no-any-return]
        return self.rest.index(summary, level, rng)  # type: ignore[no-any-return]

    def summary_size(self) -> int:
        return 4

    def _model(self, arm: Family) -> Model:
        return self.model_of[type(arm)][0]  # type: ignore[no-any-return]

    def truth(self, arm: Any) -> tuple[float, float]:
        return self._model(arm).truth(arm)

    def start(self, arm: Family, position: int) -> tuple[float, ...]:
        return Tagged(*self._model(arm).start(arm, position))._replace(tag=self.model_of[type(arm)][1])

    def opening(self, arm: Family) -> int:
        return self._model(arm).opening(arm)

    def source(self, arm: Family) -> Family:
        return self._model(arm).source(arm)

    def leap(self, arm: Family) -> Leap | None:
        return self._model(arm).leap(arm)

    def pulls_per_log(self, arms: Sequence[Family]) -> list[float]:
        return inverse_divergences([self._model(arm) for arm in arms], arms)


def count_heads(policy: Policy) -> int:
    """How many models come before the last; 0 for a policy that is no mixture."""
    return 1 + count_heads(policy.rest) if isinstance(policy, MixedModel) else 0


def mixture_of(models: dict[type[Family], Model]) -> Model:
    """One policy from a model for each family."""
    distinct = sorted(set(models.values()), key=lambda model: type(model).__name__)
    model_of = {family: (model, float(distinct.index(model))) for family, model in models.items()}
    combined = distinct[0]
    for tag, model in enumerate(distinct[1:], start=1):
        combined = MixedModel(model.score, head=model, rest=combined, tag=tag, model_of=model_of)
    return combined
