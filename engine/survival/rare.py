"""β when few paths survive: exponential tilting along the boundary, with splitting.

In each stage the steps are tilted to drift as fast as the boundary rises. At its end a path with weight w
at height h is copied w·e^(λh)/level times on average, λ being the next stage's tilt. Copying at random
with that mean keeps the estimate unbiased. The levels come from a pilot run with a fixed seed, so a trial
(one path and all its copies) is independent of every other, and the usual interval applies.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from banditsweep.engine.families.base import Family
from banditsweep.engine.jit.memory import Floats
from banditsweep.engine.jit.rng import Entropy
from banditsweep.engine.survival.pair import Pair
from banditsweep.engine.survival.walk import ALIVE, CERTIFIED, Course, Walker

_PILOT_PATHS, _PILOT_NS = 4096, 3e9
_STRONGEST_TILT = 2.0**15
_TILTS_PER_OCTAVE = 32
_TAIL_THINNINGS = 3


@dataclass(frozen=True)
class _Stage:
    end: int
    potential: float
    """The λ that would make the drift match the boundary's slope."""
    tilt: float
    """The tilt that is sampled: λ rounded so that stages share tables, or 0 if the families have none."""


def rare_ns(pair: Pair) -> float:
    step_ns = 0.3 if pair.lattice_steps else pair.better.draw_ns + pair.worse.draw_ns + 4
    return 1000 + step_ns * (pair.steep_until + pair.certified_by / 4)


class RareSampler:
    def __init__(self, pair: Pair) -> None:
        self._pair, self._course = pair, Course(pair)
        self._walkers: dict[float, tuple[Walker, float]] = {}
        self._levels: list[float] = []
        self.log_scale = 0.0
        pilot_paths = int(min(_PILOT_PATHS, max(_PILOT_PATHS / 8, _PILOT_NS / rare_ns(pair))))
        self._run(pilot_paths, np.random.SFC64(0), piloting=True)

    def sample(self, trials: int, entropy: Entropy) -> Floats:
        """An unbiased estimate of β/e^log_scale from each trial."""
        return self._run(trials, entropy, piloting=False)

    def _tilted(self, tilt: float) -> tuple[Family, Family, float] | None:
        up, down = self._pair.better.tilted(tilt), self._pair.worse.tilted(-tilt)
        return (up[0], down[0], up[1] + down[1]) if up and down else None

    def _walker(self, tilt: float) -> tuple[Walker, float]:
        """The walker at this tilt, and ln E e^(tilt·step)."""
        if tilt not in self._walkers:
            better, worse, log_mgf = (tilt and self._tilted(tilt)) or (
                self._pair.better,
                self._pair.worse,
                0.0,
            )
            self._walkers[tilt] = Walker(self._course, better, worse, 32 if tilt else 128), log_mgf
        return self._walkers[tilt]

    @cached_property
    def _drift_by_tilt(self) -> tuple[list[float], list[float]]:
        """Drifts and the tilts that give them. Without tilted families, as if the steps were normal."""
        drift, steepest = (
            self._pair.drift,
            max(self._pair.threshold.knots.thetas[0], -self._pair.threshold.knots.falling[0]),
        )
        if self._tilted(1.0) is None:
            strongest = 2 / math.sqrt(max(drift.variance, 1e-12))
            return [drift.gap, drift.gap + strongest * drift.variance], [0.0, strongest]
        drifts, tilts, tilt = [drift.gap], [0.0], 2.0**-6
        while drifts[-1] < steepest and tilt <= _STRONGEST_TILT and (tilted := self._tilted(tilt)):
            drifts.append(tilted[0].mean - tilted[1].mean)
            tilts.append(tilt)
            tilt *= 2 ** (1 / 4)
            if self._pair.lattice_steps and tilt > 40 * self._pair.lattice_steps:
                break
        return drifts, tilts

    @cached_property
    def _steep_stages(self) -> list[_Stage]:
        """The stages while the boundary outruns the drift, each short enough to keep about half its paths."""
        thetas = self._pair.threshold.table(int(2 * self._pair.steep_until) + 8)
        potentials = np.minimum.accumulate(np.interp(np.diff(thetas), *self._drift_by_tilt))
        spread, tilts = math.sqrt(self._pair.drift.variance), self._tilted(1.0) is not None
        stages, step = [], 0
        while step + 1 < len(potentials) and potentials[step] > 0:
            pull = max(potentials[step] - potentials[step + 1], 1e-300) * max(spread, 1e-9)
            length = min(0.5 * step, 0.6 * pull ** (-2 / 3))
            if not tilts:
                length = min(length, 0.5 / max(potentials[step] * spread, 1e-9) ** 2)
            end = min(step + max(1, int(length)), len(potentials))
            potential = float(potentials[step:end].mean())
            rounded = 2 ** (round(_TILTS_PER_OCTAVE * math.log2(potential)) / _TILTS_PER_OCTAVE)
            stages.append(_Stage(end, potential, rounded if tilts else 0.0))
            step = end
        return stages

    def _stage(self, number: int, step: int) -> _Stage:
        steep = self._steep_stages
        return steep[number] if number < len(steep) else _Stage(max(64, 2 * step), 0.0, 0.0)

    def _run(self, trials: int, entropy: Entropy, piloting: bool) -> Floats:
        rng, unit, steep = np.random.Generator(entropy), self._course.unit, len(self._steep_stages)
        estimates, roots, sums = np.zeros(trials), np.arange(trials), np.zeros(trials)
        step, log_weight = 0, 0.0
        for number in count():
            stage = self._stage(number, step)
            walker, log_mgf = self._walker(stage.tilt)
            stretch = self._course.stretch(step, stage.end, certify=number >= steep)
            before = sums.copy()
            fates = walker.advance(sums, stretch, entropy)
            if piloting and number == steep:
                self.log_scale = float(round(log_weight))
            if number >= steep:
                certified = roots[fates == CERTIFIED]
                estimates += np.bincount(certified, minlength=trials) * math.exp(log_weight - self.log_scale)
            alive = np.flatnonzero(fates == ALIVE)
            if not len(alive):
                break
            roots, sums, before = roots[alive], sums[alive], before[alive]
            log_gain = (stage.end - step) * log_mgf + (
                self._stage(number + 1, stage.end).potential * (sums - stretch.thetas[-1])
                - stage.potential * (before - stretch.thetas[0])
                - stage.tilt * (sums - before)
            ) / unit
            top = float(log_gain.max())
            gain = np.exp(log_gain - top)
            level_keeping_all = top + math.log(gain.sum() / trials)
            if piloting:
                # Past the steep part a path is long and likely to survive, so fewer are needed.
                thinning = math.log(2) if steep <= number < steep + _TAIL_THINNINGS and steep else 0.0
                self._levels.append(level_keeping_all if number < steep else thinning)
            level = self._levels[number] if number < len(self._levels) else 0.0
            level = max(level, level_keeping_all - math.log(8 + _PILOT_PATHS / trials))  # Bounds the memory.
            copies = (gain * math.exp(top - level) + rng.random(len(gain))).astype(np.int64)
            roots, sums = np.repeat(roots, copies), np.repeat(sums, copies)
            step, log_weight = stage.end, log_weight + level
        return estimates
