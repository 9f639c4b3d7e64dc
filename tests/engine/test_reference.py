"""Values from an independent lattice recursion, density recursion and literal simulation."""

import pytest
from support import REFERENCE, TOLERANCE, errors_apart, final

import banditsweep


def cases(keep):
    return [
        pytest.param(case, id="-".join(str(v) for v in case["params"].values() if not isinstance(v, list)))
        for case in REFERENCE
        if keep(case | case["params"])
    ]


@pytest.mark.parametrize("case", cases(lambda c: c["metric"] == "beta" and c["family"] == "bernoulli"))
def test_exact_beta(case):
    found = banditsweep.beta(**case["params"], method="exact")
    assert found.estimate == pytest.approx(case["value"], rel=1e-6, abs=0)
    assert found.ci_low <= found.estimate <= found.ci_high <= found.ci_low * (1 + 1e-8)


@pytest.mark.parametrize("case", cases(lambda c: c["metric"] == "beta" and c["value"] > 1e-3))
def test_sampled_beta(case):
    found = banditsweep.beta(**case["params"], method="mc", trials=300_000)
    assert errors_apart(found, case["value"], case["stderr"]) < TOLERANCE


@pytest.mark.parametrize("case", cases(lambda c: c["metric"] == "beta"))
def test_rare_beta_reaches_five_percent(case):
    found = banditsweep.beta(**case["params"], method="rare", rtol=0.05)
    assert (found.ci_high - found.ci_low) / 2 <= 0.05 * found.estimate
    assert abs(found.estimate - case["value"]) < TOLERANCE * (found.stderr**2 + case["stderr"] ** 2) ** 0.5


@pytest.mark.parametrize("case", cases(lambda c: c["metric"] != "beta"))
def test_simulated(case, sweep):
    found = sweep(**case["params"], trials=min(2 * case["trials"], 60_000))
    assert errors_apart(final(found, case["metric"]), case["value"], case["stderr"]) < TOLERANCE
    if "asymptotic_rate" in case:
        assert final(found, "asymptotic_rate").estimate == pytest.approx(case["asymptotic_rate"], rel=1e-6)


def test_a_slightly_wrong_rule_is_rejected(sweep):
    case = next(case for case in REFERENCE if case["params"].get("rho") == 0.75)
    found = sweep(**case["params"] | {"rho": 0.9}, trials=2 * case["trials"])
    assert errors_apart(final(found), case["value"], case["stderr"]) > TOLERANCE
