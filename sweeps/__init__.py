"""Fast, resumable Monte Carlo sweeps for bandit research.

The names below load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from banditsweep.analysis import fits, plots, tables
    from banditsweep.api import Estimate, beta, load, merge, resume, run
    from banditsweep.engine.algorithms.custom import Algorithm, Bandit
    from banditsweep.engine.errors import SweepError
    from banditsweep.engine.families.base import Family
    from banditsweep.engine.jit.vmath import exp, log
    from banditsweep.engine.policies.base import MomentsPolicy, Policy
    from banditsweep.engine.ranking.scores import Score
    from banditsweep.engine.survival.threshold import Threshold
    from banditsweep.sweep import Sweep

__version__ = "0.1.0"
__all__ = [
    "Algorithm", "Bandit", "Estimate", "Family", "MomentsPolicy", "Policy", "Score", "Sweep", "SweepError",
    "Threshold", "beta", "exp", "fits", "load", "log", "merge", "plots", "resume", "run", "tables",
]  # fmt: skip

_MODULES = ("fits", "plots", "tables")
_HOMES = {
    "api": ("Estimate", "beta", "load", "merge", "resume", "run"),
    "sweep": ("Sweep",),
    "engine.algorithms.custom": ("Algorithm", "Bandit"),
    "engine.errors": ("SweepError",),
    "engine.families.base": ("Family",),
    "engine.jit.vmath": ("exp", "log"),
    "engine.policies.base": ("MomentsPolicy", "Policy"),
    "engine.ranking.scores": ("Score",),
    "engine.survival.threshold": ("Threshold",),
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"banditsweep.analysis.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"banditsweep.{home}"), name)
    raise AttributeError(f"module 'banditsweep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
