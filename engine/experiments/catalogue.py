"""The experiments, by the name that a preset gives as its `kind`."""

from banditsweep.engine.experiments.base import Experiment
from banditsweep.engine.experiments.beta import Beta
from banditsweep.engine.experiments.finite import Finite
from banditsweep.engine.experiments.regret import Regret
from banditsweep.engine.experiments.zero_gap import ZeroGap

EXPERIMENTS: dict[str, type[Experiment]] = {
    "beta": Beta,
    "regret": Regret,
    "zero_gap": ZeroGap,
    "finite": Finite,
}
