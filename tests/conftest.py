import itertools
import os

import pytest
from hypothesis import settings

import banditsweep

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_configure(config):
    os.environ["BANDITSWEEP_CACHE"] = str(config.cache.mkdir("kernels"))
    os.environ["MPLBACKEND"] = "agg"


@pytest.fixture
def sweep(tmp_path):
    """Runs a sweep in this process, in a new folder unless `out` is given."""
    numbers = itertools.count()

    def run(*file, **keys):
        quiet = {"backend": "inline", "figures": False, "progress": False}
        return banditsweep.run(*file, **quiet | {"out": tmp_path / f"sweep{next(numbers)}"} | keys)

    return run


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def force_loop(monkeypatch):
    """Overrides the cost model's choice between lanes and leaps."""
    from banditsweep.engine import worker
    from banditsweep.engine.algorithms import alg
    from banditsweep.engine.experiments import finite, zero_gap
    from banditsweep.engine.loops.play import Loop

    def force(lanes):
        monkeypatch.setattr(worker, "_prepared", {})
        for module in (alg, finite, zero_gap):
            monkeypatch.setattr(module, "cheapest_loop", lambda *_: Loop(lanes, 1e5))

    return force
