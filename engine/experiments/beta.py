"""experiment=beta: the least chance, over pairs of unlike types, of never failing the equality test."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from banditsweep.engine.errors import Undefined
from banditsweep.engine.experiments.base import TRIAL_LIMIT_SECONDS, Experiment, Keys
from banditsweep.engine.experiments.reading import read_reservoir, support_notes
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.loops.play import Loop
from banditsweep.engine.outputs import Constant, Series
from banditsweep.engine.survival.exact import exact_beta, exact_ns
from banditsweep.engine.survival.pair import STEP_LIMIT, Pair
from banditsweep.engine.survival.rare import RareSampler, rare_ns
from banditsweep.engine.survival.walk import Course, Walker, survivors

Sampler = Callable[[int, Entropy], NDArray[Any]]
UNCERTIFIED_STEPS = 10_000
_LEAST_FOR_MC = math.log(0.03)
_AUTO_EXACT_NS = 3e10


def automatic_method(pairs: list[Pair]) -> str:
    if not all(pair.certifiable for pair in pairs):
        return "mc"
    unanswered = any(pair.impossible or pair.certified_by > STEP_LIMIT for pair in pairs)
    if all(pair.lattice_steps for pair in pairs) and (
        unanswered or sum(map(exact_ns, pairs)) < _AUTO_EXACT_NS
    ):
        return "exact"
    return "mc" if min(pair.log_guess for pair in pairs) > _LEAST_FOR_MC else "rare"


def _mc_ns(pair: Pair) -> float:
    steps = min(pair.certified_by, STEP_LIMIT if pair.certifiable else UNCERTIFIED_STEPS)
    surviving = math.exp(pair.log_guess)
    if pair.lattice_steps:
        return 15 + surviving * (100 + 0.2 * steps)
    return (pair.better.draw_ns + pair.worse.draw_ns + 3) * (6 + surviving * steps)


class Beta(Experiment):
    usual_keys: ClassVar[tuple[str, ...]] = ("method", "m0", "gamma")

    def __init__(self, keys: Keys) -> None:
        self._reservoir, self._threshold = (
            read_reservoir(keys, with_shares=False),
            keys.component("threshold"),
        )
        self._pairs = pairs = [Pair(*pair, self._threshold) for pair in self._reservoir.unlike_pairs()]
        self._method = automatic_method(pairs) if keys.peek("method") == "auto" else keys.peek("method")
        keys.put("method", self._method)
        self._certifiable = all(pair.certifiable for pair in pairs)
        self._zero = any(pair.impossible for pair in pairs)
        self._too_long = self._certifiable and any(pair.certified_by > STEP_LIMIT for pair in pairs)
        answered = self._zero or self._too_long
        if self._method == "exact" and not all(pair.lattice_steps for pair in pairs):
            raise Undefined("method=exact needs bernoulli or binomial rewards")
        if self._method != "mc" and not self._certifiable:
            raise Undefined(f"method={self._method} needs a family with bounds and a regular threshold")
        self.sampled = not answered and self._method != "exact"
        cost = {"exact": exact_ns, "mc": _mc_ns, "rare": rare_ns}[self._method]
        self.loop = Loop(1, 1e4 if answered else sum(map(cost, pairs)))
        if self.loop.trial_ns > TRIAL_LIMIT_SECONDS * 1e9:
            raise Undefined(
                f"method=exact would take over {TRIAL_LIMIT_SECONDS} s on this lattice; use method=auto"
            )
        self.floats_per_trial = len(pairs)

    @cached_property
    def _samplers(self) -> list[tuple[Sampler, float]]:
        cut = math.inf if self._certifiable else UNCERTIFIED_STEPS
        return [sampler_for(pair, self._method, cut) for pair in self._pairs]

    def simulate(self, first: int, trials: int, entropy: Entropy) -> list[Series]:
        columns = [sample(trials, entropy) for sample, _ in self._samplers]
        values = np.column_stack(columns) if len(columns) > 1 else columns[0][:, None]
        if self._method == "rare":
            return [Series("beta", values, columns="least", log_scale=[scale for _, scale in self._samplers])]
        return [Series("beta", values, kind="share" if self._certifiable else "upper", columns="least")]

    def constants(self) -> list[Constant]:
        if self._zero:
            return [Constant("beta", [0.0])]
        if self._too_long:
            bound = min(pair.log_upper_bound for pair in self._pairs)
            return [Constant("beta", [None], low=[0.0], high=[max(math.exp(bound), 5e-324)])]
        if self._method != "exact":
            return []
        estimate, low, high = (min(column) for column in zip(*map(exact_beta, self._pairs), strict=True))
        if estimate == -math.inf:
            return [Constant("beta", [0.0], low=[0.0], high=[math.exp(high)])]
        beta = Constant(
            "beta", [max(math.exp(estimate), 5e-324)], low=[math.exp(low)], high=[max(math.exp(high), 5e-324)]
        )
        return [beta, Constant("log_beta", [estimate], low=[low], high=[high])] if estimate < -700 else [beta]

    def notes(self) -> list[str]:
        notes: list[str] = self._threshold.notes() + support_notes(self._reservoir)
        if self._too_long and not self._zero:
            notes.append(f"only an upper bound: certifying a path would take over {STEP_LIMIT:,} steps")
        if not self._certifiable and not self._zero:
            notes.append(
                f"only an upper bound, the survival to m = {UNCERTIFIED_STEPS:,}: "
                "a certificate needs a family with bounds and a regular threshold"
            )
        return notes


def sampler_for(pair: Pair, method: str, cut: float = math.inf) -> tuple[Sampler, float]:
    """A function from (trials, entropy) to an unbiased estimate per trial, and the logarithm of its unit."""
    if method == "rare":
        rare = RareSampler(pair)
        return rare.sample, rare.log_scale
    course = Course(pair)
    walker = Walker(course, pair.better, pair.worse)
    return lambda trials, entropy: survivors(course, walker, trials, entropy, cut), 0.0


def quick_beta(pairs: list[Pair]) -> float:
    """β to a few percent, by the automatic method; 0 if it is too small to certify."""
    if any(pair.impossible or pair.certified_by > STEP_LIMIT for pair in pairs):
        return 0.0
    if (method := automatic_method(pairs)) == "exact":
        return math.exp(min(exact_beta(pair).estimate for pair in pairs))
    samplers = [sampler_for(pair, method) for pair in pairs]
    return min(
        float(sample(1 << 13, np.random.SFC64(0)).mean()) * math.exp(scale) for sample, scale in samplers
    )
