"""The same request gives the same numbers, however it is computed."""

import os
import signal
import time

import polars as pl
import pytest
from support import assert_identical, command, final, started, stored_blocks, wait_for_blocks

import banditsweep

GRID = {"experiment": ["beta", "regret", "zero_gap", "finite"], "delta": [0.2, 0.4], "horizon": 1000}
GRID |= {"method": ["mc", "rare"], "policy": "ucb", "trials": 5000}
SLOW = {"experiment": "zero_gap", "policy": "ucb", "horizon": 100_000, "trials": 30_000}
SLOW_WORDS = [*(f"{name}={value}" for name, value in SLOW.items()), "figures=false"]


@pytest.mark.parametrize("workers", [1, 2])
def test_ray_equals_inline(workers, sweep):
    assert_identical(sweep(**GRID, backend="ray", workers=workers), sweep(**GRID))


def test_stopping_at_a_precision_is_the_same_on_ray(sweep):
    keys = GRID | {"trials": 10**6, "rtol": 0.02}
    assert_identical(sweep(**keys, backend="ray", workers=2), sweep(**keys))


def test_a_top_up_equals_a_fresh_run_and_computes_only_what_is_missing(sweep):
    first = sweep(**GRID | {"trials": 1500, "delta": 0.4})
    before = stored_blocks(first.path)
    topped, fresh = sweep(**GRID, out=first.path), sweep(**GRID)
    assert_identical(topped, fresh)
    assert stored_blocks(first.path) - stored_blocks(fresh.path) <= len(first.cells) < before
    before = stored_blocks(first.path)
    assert_identical(sweep(**GRID | {"trials": 1500, "delta": 0.4}, out=first.path), first)
    assert stored_blocks(first.path) == before
    assert final(banditsweep.load(first.path), experiment="zero_gap").trials == 1500
    assert banditsweep.load(first.path).all_results["cell"].n_unique() == len(fresh.cells)


def test_spelling_and_order_name_the_same_cells(sweep):
    keys = {"experiment": "regret", "algorithm": "alg", "policy": "ucb", "trials": 100}
    assert_identical(sweep(**keys, rho=[1, 2], horizon=1000), sweep(**keys, rho="2.0,1,1.0", horizon="1e3"))
    assert final(sweep(**keys, seed=1)).estimate != final(sweep(**keys, seed=2)).estimate


def test_the_default_folder_follows_the_grid_and_not_the_budget(in_tmp, sweep):
    def folder(**keys):
        return sweep(**{"experiment": "beta", "delta": [0.3, 0.4], "out": None} | keys).path

    assert folder() == folder(trials=7, delta=[0.4, 0.3], workers=1) != folder(seed=1)


def test_replayed_trials_give_the_stored_estimates(sweep):
    found = sweep(**GRID)
    values = found.trials(experiment="regret", algorithm="alg", delta=0.4).filter(metric="regret", n=1000)[
        "value"
    ]
    keys = {"algorithm": "alg", "delta": 0.4}
    assert len(values) == 5000 and values.mean() == pytest.approx(final(found, **keys).estimate, rel=1e-12)
    assert values.std() / 5000**0.5 == pytest.approx(final(found, **keys).stderr, rel=1e-10)
    assert values.quantile(0.95) == pytest.approx(final(found, "regret_q95", **keys).estimate, rel=0.01)


def test_interrupted_and_killed_runs_resume_to_the_same_results(sweep, tmp_path):
    out = tmp_path / "interrupted"
    with started("run", *SLOW_WORDS, f"out={out}", start_new_session=True) as process:
        wait_for_blocks(out, 1, process)
        second = command("run", *SLOW_WORDS, f"out={out}")
        assert second.returncode == 2 and "another sweep is writing" in second.stderr
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
        assert f"banditsweep resume {out}" in process.stderr.read()
    assert (status := command("status", out)).returncode == 3 and "1 partial" in status.stdout
    with started("resume", out, "backend=inline") as process:
        wait_for_blocks(out, stored_blocks(out) + 1, process)
    assert final(banditsweep.load(out)).status == "partial"
    assert command("report", out).returncode == 0 and (out / "figures/zero_gap_histogram.png").exists()
    assert command("resume", out).returncode == command("status", out).returncode == 0
    assert_identical(banditsweep.load(out), sweep(**SLOW))


def test_a_time_budget_advances_every_cell_evenly(sweep):
    keys, began = SLOW | {"rho": [1, 2, 3, 4], "horizon": 20_000}, time.monotonic()
    found = sweep(**keys | {"trials": 10**9}, time_budget=2)
    rows = found.results.filter(metric="first_share")
    assert not found.finished and set(rows["status"]) == {"partial"} and time.monotonic() - began < 60
    assert rows["trials"].max() <= 2 * rows["trials"].min()
    same = sweep(**keys | {"trials": rows["trials"][0], "rho": 1})
    assert final(same).estimate == final(found, rho=1).estimate


def test_a_tolerance_stops_each_cell_and_says_why(sweep):
    found = sweep(experiment="beta", method="mc", delta=[0.02, 0.1, 0.5], rtol=0.05, trials=500_000)
    assert final(found, delta=0.02).status == "capped"
    for row in (final(found, delta=delta) for delta in (0.1, 0.5)):
        assert row.status == "converged" and row.ci_high - row.ci_low <= 0.1 * row.estimate
    assert final(sweep(experiment="beta", method="mc", delta=0.02, atol=1e-3, trials=10**5)).trials >= 1024


def test_a_tolerance_trusts_neither_few_trials_nor_zero_variance_nor_heavy_tails(sweep):
    keys = {"experiment": "regret", "algorithm": "alg", "rtol": 0.5, "trials": 4096, "horizon": 30_000}
    found = sweep(**keys, policy=["ucb", "ts_beta"], alpha=[0, 0.5])
    assert final(found, policy="ucb", alpha=0.5).trials == 1024
    assert (
        found.results.filter((pl.col("alpha") == 0) | (pl.col("policy") == "ts_beta"))["status"]
        .eq("capped")
        .all()
    )
    heavy = final(found, policy="ts_beta", alpha=0.5)
    assert "dominate" in heavy.note and heavy.ci_high > heavy.estimate + 2.5 * heavy.stderr
