"""Merged sums, intervals and fits, on synthetic data."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import TOLERANCE, final

from banditsweep.analysis import fits
from banditsweep.analysis.columns import MODEL_COLUMNS
from banditsweep.analysis.intervals import interval, quantile_intervals
from banditsweep.analysis.regression import exponent, slope_of_correlated, slope_of_independent
from banditsweep.analysis.tally import Tally
from banditsweep.engine.experiments import bounds
from banditsweep.engine.outputs import Series
from banditsweep.engine.summing import summarise

REPEATS = 500


def tally_of(*blocks, **options):
    first, *others = (Tally(summarise(Series("x", block, detailed=True, **options), 0)) for block in blocks)
    for other in others:
        first.add(other)
    return first


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for *_, low, high in intervals])


def is_nominal(share):
    return abs(share - 0.95) < TOLERANCE * (0.95 * 0.05 / REPEATS) ** 0.5


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.sampled_from([0, 1e9]))
def test_merged_blocks_equal_the_whole(sizes, offset):
    values = np.random.default_rng(sum(sizes)).exponential(size=(sum(sizes), 3)) + offset
    merged, whole = tally_of(*np.split(values, np.cumsum(sizes)[:-1])), tally_of(values)
    assert merged.moments == pytest.approx(whole.moments, rel=1e-4, abs=1e-3)
    assert merged.covariance_of_means() == pytest.approx(np.cov(values.T) / len(values), abs=1e-5)
    assert interval(merged).stderr == pytest.approx(stats.sem(values), rel=1e-4)
    median = np.quantile(values, 0.5, axis=0, method="inverted_cdf")
    assert quantile_intervals(merged)["median"].estimate == pytest.approx(median, rel=2**-8)


def test_a_slope_along_one_curve_allows_for_shared_trials():
    rng, x, honest, naive = np.random.default_rng(0), np.arange(8.0), [], []
    for _ in range(REPEATS):
        tally = tally_of(np.cumsum(rng.exponential(3, (400, 8)), axis=1))
        mean, covariance = tally.moments[0], tally.covariance_of_means()
        honest.append(slope_of_correlated(x, mean, covariance))
        naive.append(slope_of_correlated(x, mean, np.diag(np.diag(covariance))))
    assert is_nominal(coverage(honest, 3)) and not is_nominal(coverage(naive, 3))


def test_slopes_and_exponents_of_independent_points():
    rng, x = np.random.default_rng(1), np.geomspace(0.05, 0.8, 7)
    y = 3 * x**-2
    assert is_nominal(coverage([exponent(x, rng.normal(y, y / 50), y / 50) for _ in range(REPEATS)], -2))
    assert is_nominal(coverage([slope_of_independent(x, rng.normal(4 * x, x), x) for _ in range(REPEATS)], 4))
    assert slope_of_independent(x, x**2, 1e-9 * x).stderr > 0.01


def frame(**columns):
    rows = pl.DataFrame(columns).with_row_index("cell")
    missing = {
        name: pl.lit(None, kind)
        for name, kind in (MODEL_COLUMNS | {"n": pl.Int64}).items()
        if name not in columns
    }
    half = 1.96 * pl.col("stderr")
    return rows.with_columns(**missing, ci_low=pl.col("estimate") - half, ci_high=pl.col("estimate") + half)


def test_the_shape_of_beta():
    delta = np.array([0.02, 0.03, 0.04, 0.3, 0.4, 0.5, 0.6, 0.7])
    beta = np.where(delta < 0.1, 1e3 * delta**6, 1.2 * delta - 0.2)
    rows = frame(experiment="beta", metric="beta", delta=delta, estimate=beta, stderr=0.0)
    linear, decay = fits.beta_shape(rows).select("from", "to", "estimate").rows()
    assert linear == pytest.approx((0.3, 0.7, 1.2)) and decay == pytest.approx((0.02, 0.04, 6))


def test_exponents_in_delta_and_alpha():
    delta, alpha = (axis.ravel() for axis in np.meshgrid([0.1, 0.2, 0.4], [0.1, 0.3, 0.9]))
    keys = {"experiment": "regret", "metric": "regret", "horizon": 9, "n": 9, "stderr": 0.0}
    found = fits.exponents(frame(**keys, delta=delta, alpha=alpha, estimate=delta**-2 * alpha**-0.5))
    assert found["estimate"].to_list() == pytest.approx([-2] * 3 + [-0.5] * 3)


def test_the_worst_case_of_a_known_curve_grows_as_root_n():
    delta, n = (axis.ravel() for axis in np.meshgrid(np.geomspace(1e-4, 1, 41), [10**2, 10**4, 10**6]))
    keys = {"experiment": "regret", "metric": "regret", "stderr": 0.0}
    worst = fits.worst_regret(frame(**keys, delta=delta, n=n, estimate=np.minimum(delta * n, 1 / delta)))
    assert worst["worst_delta"].to_list() == pytest.approx([0.1, 0.01, 0.001])
    assert worst["exponent"][0] == pytest.approx(0.5)


def test_linear_growth_is_flagged(sweep):
    found = sweep(experiment="regret", algorithm="alg", policy="ucb", delta=0.2, m0=[11, 4000], trials=64)
    assert found.fits()["log_slopes"].select("m0", "still_linear").rows() == [(11, True), (4000, False)]


def test_differences_and_a_fresh_estimate_of_the_best_setting(sweep):
    found = sweep(experiment="finite", policy="ucb", rho=[0.5, 0.500001, 3], horizon=1000, trials=1000)
    differences, best = (found.fits()[name] for name in ("policy_differences", "best_settings"))
    assert differences["beyond_noise"].to_list() == [first == "ρ=3" for first in differences["first"]]
    fresh = found.trials(rho=best["rho"][0]).filter(
        pl.col("trial") % 2 == 1, metric="suboptimal_pulls", n=1000
    )
    assert best["rho"][0] < 1 and best["estimate"][0] == pytest.approx(fresh["value"].mean())


def test_the_theorems_bounds(sweep):
    assert bounds.theorem2(np.array([1e5, 1e7]), 0.3, 0.1, 0.3) == pytest.approx([931, 1299], abs=1)
    assert (bounds.theorem4(np.array([420, 440]), 2, 0.45) < 1).tolist() == [False, True]
    assert [bounds.theorem4(np.array([1e4]), 2, epsilon)[0] < 1 for epsilon in (0.42, 0.422)] == [False, True]
    found = sweep(experiment="regret", algorithm="alg", policy="ucb", delta=0.3, trials=64)
    assert final(found, "theorem3_leading").estimate == pytest.approx(8 * np.log(1e5) / (0.27601641 * 0.3))
    assert 0 < final(found, "finite_regret").estimate < final(found).ci_high
