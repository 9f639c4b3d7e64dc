"""What a cell's experiment provides, and how it reads the cell's keys."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar, Protocol

from banditsweep.engine.blocks import Sizes, block_sizes
from banditsweep.engine.errors import Undefined
from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Loop
from banditsweep.engine.outputs import Constant, Series
from banditsweep.engine.policies.base import Policy
from banditsweep.engine.policies.kl_ucb import KLUCB, ranking_model
from banditsweep.engine.ranking.scores import Score

TRIAL_LIMIT_SECONDS = 100


class Keys(Protocol):
    """One point of a grid. The keys that an experiment reads are those that name its cell."""

    def get(self, name: str, default: Any = None) -> Any: ...

    def peek(self, name: str) -> Any:
        """A key's value, without making it part of the cell."""

    def put(self, name: str, value: Any) -> None:
        """Name the cell by what a key resolved to."""

    def component(self, group: str, default: str | None = None) -> Any:
        """The policy, score, threshold or algorithm that the key `group` chooses."""

    def family(self, given: dict[str, Any]) -> Family:
        """A distribution with the `given` parameters, of the family named there or by the key `family`."""


class Experiment(ABC):
    usual_keys: ClassVar[tuple[str, ...]]
    """The keys shown for a cell that turns out to be undefined before they are read."""

    loop: Loop
    sampled = True
    floats_per_trial = 1

    @abstractmethod
    def __init__(self, keys: Keys) -> None:
        """Cheap: a grid builds every cell. Raises `Undefined` if the keys make no sense together."""

    @abstractmethod
    def simulate(self, first: int, trials: int, entropy: Entropy) -> list[Series]:
        """The values of `trials` trials, the first of which is the cell's trial number `first`.

        The first series is the main metric, which tolerances refer to.
        """

    def constants(self) -> list[Constant]:
        return []

    def notes(self) -> list[str]:
        return []

    @property
    def sizes(self) -> Sizes:
        if not self.sampled:
            return Sizes(0, 0)
        return block_sizes(self.loop.trial_ns, self.loop.lanes, self.floats_per_trial)


@lru_cache(maxsize=64)
def recorded_plays(horizon: int) -> list[int]:
    """Five values of n to a decade, and the horizon."""
    spaced = {round(10 ** (step / 5)) for step in range(math.ceil(5 * math.log10(horizon)) + 1)}
    return sorted({n for n in spaced if n < horizon} | {horizon})


def is_affordable(loop: Loop) -> bool:
    return loop.trial_ns <= TRIAL_LIMIT_SECONDS * 1e9


def affordable_loop(loop_at: Callable[[int], Loop], horizon: int) -> Loop:
    """The loop at this horizon, unless one trial would cost too much."""
    if is_affordable(loop := loop_at(horizon)):
        return loop
    rounded = (digit * 10**power for power in range(15, -1, -1) for digit in range(9, 0, -1))
    feasible = next((n for n in rounded if n < horizon and is_affordable(loop_at(n))), 1)
    raise Undefined(
        f"one trial would take over {TRIAL_LIMIT_SECONDS} s, as this cell cannot leap far enough; "
        f"the largest feasible horizon is {feasible:.0e}"
    )


def read_policy(keys: Keys, arms: Sequence[Family], horizon: int, score: Score | None = None) -> Policy:
    policy: Policy = keys.component("policy")
    if isinstance(policy, KLUCB):
        return ranking_model(arms, score, horizon, keys.get)
    if policy.needs_unit_rewards and not all(arm.in_unit_interval for arm in arms):
        raise Undefined(f"{type(policy).__name__} needs rewards in [0, 1]")
    return policy
