"""Elementary functions, generators and samplers, as kernels run them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from banditsweep import Family
from banditsweep.engine.blocks import Sizes
from banditsweep.engine.families.beta import Beta
from banditsweep.engine.families.binomial import Binomial
from banditsweep.engine.families.normal import Normal
from banditsweep.engine.families.pareto import Pareto
from banditsweep.engine.families.pools import sample
from banditsweep.engine.families.uniform import Uniform
from banditsweep.engine.jit import vmath
from banditsweep.engine.jit.alias import alias_table
from banditsweep.engine.jit.compiling import kernel
from banditsweep.engine.jit.memory import pointers
from banditsweep.engine.jit.rng import LANES, STATE_WORDS, next_bits

DRAWS = 200_000


class Heads(Family):
    n: float
    p: float

    def draw(self, rng):
        return rng.binomial(self.n, self.p)


class Gamma(Family):
    shape: float

    def draw(self, rng):
        return rng.standard_gamma(self.shape)


def draws(family):
    return sample(family, DRAWS, np.random.SFC64(1))


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("log", np.geomspace(1e-300, 1e300, 9999)),
        ("log", 1 + np.linspace(-0.4, 0.5, 9999)),
        ("log1p", np.geomspace(1e-30, 1e9, 9999)),
        ("exp", np.linspace(-700, 700, 9999)),
        ("expm1", np.geomspace(1e-30, 700, 9999)),
        ("expm1", -np.geomspace(1e-30, 800, 9999)),
        ("log", np.array([0, np.inf, -1, np.nan])),
        ("exp", np.array([-np.inf, np.inf, 800, np.nan])),
    ],
)
def test_elementary_functions(name, points):
    function = getattr(vmath, name)

    @kernel
    def apply(values):
        for i in range(len(values)):
            values[i] = function(values[i])

    apply(found := points.copy())
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(found, getattr(np, name)(points), rtol=2e-15)


def test_the_generator_is_numpys_sfc64():
    @kernel
    def run(state, out):
        for i in range(len(out)):
            out[i] = next_bits(pointers(state))

    reference, state = np.random.SFC64(5), np.zeros(STATE_WORDS, np.uint64)
    state[::LANES] = reference.state["state"]["state"]
    run(state, out := np.zeros(100, np.uint64))
    assert out.tolist() == reference.random_raw(100).tolist()


@pytest.mark.parametrize(
    ("family", "law"),
    [
        (Beta(0.3, 4), stats.beta(1.2, 2.8)),
        (Beta(0.1, 4), stats.beta(0.4, 3.6)),
        (Beta(0.4, 0.8), stats.beta(0.32, 0.48)),
        (Beta(0.5, 1e6), stats.beta(5e5, 5e5)),
        (Normal(1, 2), stats.norm(1, 2)),
        (Pareto(0.7, 2), stats.pareto(0.7, scale=2)),
        (Uniform(1, 4), stats.uniform(1, 3)),
        (Gamma(0.2), stats.gamma(0.2)),
        (Gamma(1e12), stats.norm(1e12, 1e6)),
        (Heads(1e12, 0.4), stats.norm(4e11, 0.24e12**0.5)),
    ],
)
def test_continuous_laws(family, law):
    assert stats.kstest(draws(family), law.cdf).pvalue > 1e-4


def test_a_slightly_wrong_law_is_rejected():
    assert stats.kstest(draws(Beta(0.3, 4.2)), stats.beta(1.2, 2.8).cdf).pvalue < 1e-4


@pytest.mark.parametrize(("n", "p"), [(10, 0.3), (40, 0.7), (500, 0.5), (1e15, 1e-14), (1e12, 2e-12)])
def test_binomial_counts(n, p):
    law = stats.binom(n, p) if n < 1e6 else stats.poisson(n * p)
    edges = np.unique(law.ppf(np.linspace(0.001, 0.999, 40)))
    expected = np.diff([0, *law.cdf(edges), 1]) * DRAWS
    for counts in [draws(Heads(n, p))] + [(draws(Binomial(p, n)) * n).round() for _ in range(n <= 1000)]:
        assert stats.chisquare(np.bincount(np.searchsorted(edges, counts)), expected).pvalue > 1e-4


@pytest.mark.parametrize("tilt", [-6, 0.5, 30])
@pytest.mark.parametrize(
    ("family", "law"), [(Beta(0.2, 4), stats.beta(0.8, 3.2)), (Uniform(0.2, 1), stats.uniform(0.2, 0.8))]
)
def test_tilted_laws(family, law, tilt):
    tilted, log_mgf = family.tilted(tilt)
    mgf, rewards = law.expect(lambda x: np.exp(tilt * x)), draws(tilted)
    assert log_mgf == pytest.approx(np.log(mgf), abs=1e-7)
    assert abs(rewards.mean() - law.expect(lambda x: x * np.exp(tilt * x)) / mgf) < 4 * stats.sem(rewards)


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30).filter(any))
def test_an_alias_table_holds_its_weights(weights):
    keep, alias = alias_table(np.array(weights, float)).reshape(-1, 2).T
    keep = np.minimum(keep, 1)
    chances = (keep + np.bincount(alias.astype(int), 1 - keep, len(weights))) / len(weights)
    assert chances == pytest.approx(np.array(weights) / sum(weights))


@given(st.integers(0, 10), st.integers(0, 6), st.integers(1, 5000))
def test_blocks_tile_the_trials(first, doublings, trials):
    sizes = Sizes(1 << first, 1 << first + doublings)
    lengths = [sizes.size(block, trials) for block in range(sizes.count(trials))]
    assert sum(lengths) == trials and 0 < min(lengths) <= max(lengths) <= sizes.cap
    assert lengths[:-1] == [sizes.size(block, 10**6) for block in range(len(lengths) - 1)]
