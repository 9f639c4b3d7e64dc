import math

import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TOLERANCE, errors_apart, errors_from_plain, final

import banditsweep
from banditsweep import beta


@pytest.mark.parametrize("method", ["auto", "exact", "mc", "rare"])
def test_no_gap_gives_zero(method):
    assert beta(0, method=method)[:4] == (0, 0, 0, 0)


def test_a_tiny_gap_gives_an_upper_bound():
    found = beta(0.001)
    assert found.estimate is None and found.ci_low == 0 < found.ci_high < 1e-20
    assert "upper bound" in found.note


def test_a_threshold_out_of_reach_gives_zero_with_a_note():
    found = beta(0.5, m0=5)
    assert found.estimate == 0 and "θ₁" in found.note


def test_no_survivors_still_leave_an_interval():
    found = beta(0.02, method="mc", trials=1000)
    assert found.estimate == 0 and found.ci_high == pytest.approx(1 - 0.025 ** (1 / 1000))


def test_a_fixed_cut_off_is_rejected():
    keys, trials = {"experiment": "beta", "delta": 0.05}, 2_000_000
    cut_off = plain.simulate(keys | {"cut": 1000}, trials).mean()
    assert cut_off > 10 * beta(0.05, method="mc", trials=trials).ci_high


@settings(max_examples=25)
@given(st.floats(0.08, 0.5), st.floats(0.3, 0.7), st.integers(20, 10**4), st.integers(1, 4))
def test_exact_beta_is_symmetric_and_falls_with_gamma(delta, mid, m0, draws):
    keys = {"family": "binomial", "draws": draws, "m0": m0, "method": "exact"}
    value = beta(delta, mid=mid, **keys).estimate
    assert beta(delta, mid=1 - mid, **keys).estimate == pytest.approx(value, rel=1e-8, abs=0)
    assert beta(delta, mid=mid, gamma=3, **keys).estimate <= value * (1 + 1e-9)
    assert draws > 1 or value <= delta


@pytest.mark.parametrize("method", ["mc", "rare"])
@pytest.mark.parametrize("keys", [{"draws": 3, "m0": 200}, {"draws": 10, "mid": 0.2}, {"draws": 200}])
def test_binomial_samplers_agree_with_the_recursion(keys, method):
    keys = keys | {"delta": 0.2 if keys["draws"] == 3 else 0.1, "family": "binomial"}
    assert errors_apart(beta(**keys, method=method), beta(**keys, method="exact").estimate) < TOLERANCE


@pytest.mark.parametrize("method", ["mc", "rare"])
@pytest.mark.parametrize(
    "keys",
    [{"family": "uniform", "m0": 300}, {"family": "beta", "concentration": 0.5, "mid": 0.25, "m0": 500}],
)
def test_continuous_samplers_agree_with_a_plain_walk(keys, method):
    keys = keys | {"experiment": "beta", "delta": 0.3}
    assert errors_from_plain(beta(**keys, method=method), keys, 10_000) < TOLERANCE


@pytest.mark.parametrize(("delta", "method"), [(0.4, "mc"), (0.15, "rare")])
def test_an_empirical_coin_is_a_coin(delta, method):
    types = [{"family": "empirical", "values": [0, 1], "weights": [1 - d, 1 + d]} for d in (delta, -delta)]
    assert errors_apart(beta(types=types, m0=60, method=method), beta(delta, m0=60).estimate) < TOLERANCE


def test_several_distributions_give_the_least_pair():
    types = [{"mean": mean, "family": ["bernoulli", "beta"]} for mean in (0.65, 0.35)]
    assert errors_apart(beta(types=types), beta(0.3).estimate) < TOLERANCE
    unlike = beta(types=[{"mean": 0.65, "family": "bernoulli"}, {"mean": 0.35, "family": "beta"}])
    assert unlike.ci_low > beta(0.3).estimate


def test_the_default_never_reports_zero_for_a_positive_beta(sweep):
    found = sweep(
        experiment="beta", family=["beta", "uniform"], delta=[0.05, 0.3], m0=[20, 4000], trials=2000
    )
    rows = found.results.filter(metric="beta")
    assert (rows["estimate"] > 0).all() and set(rows["method"]) == {"mc", "rare"}


def test_a_value_under_the_float_range_keeps_its_logarithm(sweep):
    found = sweep(
        experiment="beta",
        family="binomial",
        draws=30,
        delta=0.05,
        m0=11,
        method=["exact", "rare"],
        trials=20_000,
    )
    exact, rare = (final(found, "log_beta", method=method) for method in ("exact", "rare"))
    assert -math.inf < exact.estimate < -745 and final(found, method="exact").estimate > 0
    assert errors_apart(rare, exact.estimate) < TOLERANCE


def test_one_call_equals_the_row_of_a_sweep(sweep):
    row = final(sweep(experiment="beta", delta=[0.2, 0.3], method="mc", trials=5000), delta=0.3)
    assert beta(0.3, method="mc", trials=5000).estimate == row.estimate
    with pytest.raises(banditsweep.SweepError, match="one cell"):
        beta([0.1, 0.2])
