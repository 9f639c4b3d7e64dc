"""Users' policies, families, scores, thresholds and algorithms."""

import math
import shutil
import textwrap

import nbclient
import nbformat
import pytest
from support import ROOT, TOLERANCE, assert_identical, command, errors_apart, errors_from_plain, final

import banditsweep

POLICY = """
    import banditsweep
    from helper import width

    class Mine(banditsweep.Policy):
        c: float = 2.0

        def index(self, arm, n, rng):
            return {}
"""
WORKING = "arm.total / arm.pulls + width(self.c, n, arm.pulls)"
SMALL = {"experiment": "finite", "horizon": 500, "trials": 500}


@pytest.fixture
def examples(in_tmp):
    shutil.copytree(ROOT / "examples", in_tmp, dirs_exist_ok=True)
    return in_tmp


@pytest.fixture
def write(in_tmp):
    def write(index=WORKING, power=0.5):
        (in_tmp / "mine.py").write_text(textwrap.dedent(POLICY.format(index)))
        helper = f"import math\n\ndef width(c, n, t):\n    return (c * math.log(n) / t) ** {power}\n"
        (in_tmp / "helper.py").write_text(helper)

    return write


def test_the_example_policy_runs_beside_ucb1_on_ray(examples, sweep):
    assert len((examples / "ucb_v.py").read_text().splitlines()) <= 20
    words = [
        "experiment=regret,zero_gap,finite",
        "policy=ucb,ucb_v.UCBV",
        "zeta=0.5,1",
        "horizon=1000",
        "trials=300",
    ]
    assert (done := command("run", *words, "algorithm=alg", "out=a")).returncode == 0, done.stderr
    found = banditsweep.load("a")
    assert len(found.cells) == 9 and final(found, experiment="finite", **{"policy.zeta": 0.5}).estimate > 0
    assert_identical(found, sweep(**dict(word.split("=") for word in words), algorithm="alg"))


def test_the_example_study(examples, sweep):
    found = sweep("study.yaml")
    assert len(found.cells) == 6 and found.finished


def test_a_users_ucb1_is_ucb1_and_leaps(examples, sweep):
    for keys in (
        {"experiment": "zero_gap", "trials": 3000},
        {"experiment": "finite", "horizon": 10**12, "trials": 50},
    ):
        found = sweep(**keys, policy=["ucb", "ucb1.UCB1"])
        ours = final(found, policy="ucb")
        assert errors_apart(final(found, policy="ucb1.UCB1"), ours.estimate, ours.stderr) < TOLERANCE
    with pytest.raises(banditsweep.SweepError, match="largest feasible horizon"):
        sweep(experiment="finite", horizon=10**12, policy="ucb_v.UCBV")


@pytest.mark.parametrize("method", ["mc", "rare"])
def test_the_example_family(method, examples):
    """P(X ≤ x) = xᵃ is Beta(a, 1)."""
    types = [{"family": "beta", "mean": mean, "concentration": 1 / (1 - mean)} for mean in (0.6, 0.4)]
    keys = {"m0": 500, "method": method}
    built_in = banditsweep.beta(types=types, **keys)
    assert errors_apart(banditsweep.beta(0.2, family="power.Power", **keys), *built_in[:2]) < TOLERANCE


@pytest.mark.parametrize("preset", ["pareto", "uniform"])
def test_the_example_score(preset, examples, sweep):
    keys = {"experiment": preset, "horizon": 10**5, "trials": 1000}
    mine, median = sweep(**keys, score="quantile.Quantile", q=0.5), sweep(**keys, score="median")
    assert errors_apart(final(mine), final(median).estimate, final(median).stderr) < TOLERANCE
    assert final(mine, "asymptotic_rate").estimate == pytest.approx(final(median, "asymptotic_rate").estimate)


def test_the_example_threshold(examples):
    keys = {"delta": 0.3, "threshold": "power_law.PowerLaw", "power": 0.55}
    assert errors_apart(banditsweep.beta(**keys, method="mc"), banditsweep.beta(**keys).estimate) < TOLERANCE


def test_the_example_algorithm(examples, sweep):
    found = sweep(
        experiment="regret", algorithm="subsample.Subsample", size=[1, 4], horizon=1000, trials=2000
    )
    assert errors_apart(final(found, **{"algorithm.size": 1}), 0.5 * 0.4 * 1000) < TOLERANCE
    assert errors_apart(final(found, "holds_best", **{"algorithm.size": 4}), 1 - 0.5**4) < TOLERANCE


def test_the_example_notebook(examples):
    notebook = nbformat.read("notebook.ipynb", 4)
    manager = nbclient.NotebookClient(notebook, timeout=300)
    manager.execute()
    assert "Optimist" in str(notebook.cells[3].outputs) and banditsweep.load("runs/notebook").finished


def test_an_edit_never_reuses_results(write, sweep, capsys):
    write()
    first = final(sweep(**SMALL, policy="mine.Mine", out="a"))
    assert errors_from_plain(first, SMALL | {"arms": [0.6, 0.5, 0.3]}, 500) < TOLERANCE
    assert final(sweep(**SMALL, policy="mine.Mine", out="a")) == first
    write(power=2.5)
    assert errors_apart(final(sweep(**SMALL, policy="mine.Mine", out="a")), first.estimate) > TOLERANCE
    assert "your code has changed" in capsys.readouterr().err
    write(WORKING + " * 9")
    assert errors_apart(final(sweep(**SMALL, policy="mine.Mine", out="a")), first.estimate) > TOLERANCE
    assert banditsweep.load("a").all_results["cell"].n_unique() == 3


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("arm.totl", r"mine\.py, line 9: .*totl"),
        ("1 +", r"mine\.py, line 9: invalid syntax"),
        ("undefined(n)", r"mine\.py, line 9: .*undefined"),
        ("float(len(open(__file__).name))", r"mine\.py, line 9: cannot be compiled"),
        ("rng.laplace()", r"mine\.py, line 9: cannot be compiled.*laplace"),
        ("width(-1.0 if n > 99 else 1.0, n, 1.0)", r"returns NaN\n.*policy=mine\.Mine"),
    ],
)
def test_a_mistake_points_at_the_users_line(index, message, write, sweep):
    write(index)
    with pytest.raises(banditsweep.SweepError, match=message) as caught:
        sweep(**SMALL, policy="mine.Mine")
    assert len(str(caught.value)) < 600


def test_a_kernels_error_stops_a_sweep_on_ray(write):
    write("width(-1.0 if n > 99 else 1.0, n, 1.0)")
    done = command("run", "experiment=finite", "policy=mine.Mine", "trials=1e9")
    assert (
        done.returncode == 2
        and "in the cell experiment=finite" in done.stderr
        and "Traceback" not in done.stderr
    )


class Unbounded(banditsweep.Family):
    mean: float

    def draw(self, rng):
        return self.mean + 0.3 * rng.standard_normal()


class Overflowing(Unbounded):
    bounds = (0.0, 1.0)


class Undeclared(banditsweep.Threshold):
    def theta(self, m):
        return 0.5 * math.sqrt(m)


@pytest.mark.parametrize("keys", [{"family": Unbounded}, {"threshold": Undeclared}])
def test_no_certificate_without_the_declarations(keys):
    found = banditsweep.beta(0.3, trials=500, **keys)
    assert found.estimate is None and found.ci_low == 0 < found.ci_high < 1 and "upper bound" in found.note


def test_false_bounds_are_caught():
    with pytest.raises(banditsweep.SweepError, match="declares bounds"):
        banditsweep.beta(0.3, family=Overflowing)


class Careless(banditsweep.Algorithm):
    slip: int = 0

    def run(self, bandit, rng):
        arm = bandit.draw()
        if self.slip == 1:
            bandit.discard(arm)
        for _ in range(bandit.horizon + (self.slip == 2) - (self.slip == 3)):
            bandit.play(arm)


@pytest.mark.parametrize(
    ("slip", "message"), [(1, "does not hold"), (2, "past the horizon"), (3, "plays left")]
)
def test_an_algorithm_must_keep_the_rules(slip, message, sweep):
    with pytest.raises(banditsweep.SweepError, match=message):
        sweep(experiment="regret", algorithm=Careless(slip), horizon=10, trials=2)
