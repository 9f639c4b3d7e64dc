"""What users type and save."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_identical, final

import banditsweep
from banditsweep.cli import execute
from banditsweep.grammar import read_arguments
from banditsweep.request import make_request

CLEAN = "experiment: beta\nmethod: mc\ndelta: [0.25, 0.5]\nm0: 1000\ntrials: 2000\n"


def axes(*words):
    return make_request(read_arguments(words)).grids[0].axes


def test_the_grammar():
    assert axes("delta=range(0.1,0.4,0.1)")["delta"] == [0.1, 0.2, 0.3]
    assert axes("m0=11,4e3,11.0")["m0"] == [11, 4000]
    assert axes("policy=glob(ts*)")["policy"] == ["ts_beta", "ts_gauss"]
    assert axes("arms=[0.1,0.2]")["arms"] == [[0.1, 0.2]]
    assert axes("arms=[0.1,0.2],[{mean:0,sd:1},0.5]")["arms"] == [[0.1, 0.2], [{"mean": 0, "sd": 1}, 0.5]]


@given(st.integers(0, 50), st.integers(1, 50), st.integers(1, 20))
def test_ranges_are_decimal(start, length, step):
    words = f"delta=range({start / 100},{(start + length) / 100},{step / 100})"
    assert axes(words)["delta"] == [value / 100 for value in range(start, start + length, step)]


def test_the_stated_command_repeats_the_request():
    words = [
        "experiment=finite",
        "arms=[{family:normal,mean:1e-7},0.5],[0.1,0.2]",
        "policy=ucb,moss",
        "trials=1e3",
    ]
    request = make_request(read_arguments(words))
    assert make_request(read_arguments(shlex.split(request.command)[2:])).grids == request.grids


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("delat=0.1", "did you mean delta"),
        ("family=bernouli", "one of bernoulli"),
        ("experiment=nope", "one of beta"),
        ("delta=nan", "from 0 to 1"),
        ("delta=-0.1", "from 0 to 1"),
        ("delta=0.4 mid=0.9", "mean"),
        ("m0=0", "m0 must be"),
        ("trials=0", "whole number"),
        ("trials=1.5", "whole number"),
        ("trials=10,20", "cannot be swept"),
        ("delta=range(0.5,0.1,0.1)", "empty"),
        ("delta=range(0,1,1e-9)", "limit"),
        ("delta=range(0,1,1e-4) m0=range(11,4000,1)", "limit"),
        ("experiment=regret horizon=1e16", "horizon must be"),
        ("delta=[0.1", "cannot read delta"),
        ("delta=", "delta"),
        ("policy=glob(zz*)", "no values"),
        ("delta=0.1 delta=0.2", "twice"),
        ("missing.yaml", "cannot read missing.yaml"),
        ("experiment=regret types=[{share:0.5,mean:0.7},{share:0.2,mean:0.4}]", "add up"),
        ("experiment=finite arms=[0.5]", "2 to 10000"),
        ("experiment=finite arms=[{mean:nan},0.5]", "finite"),
        ("backend=inline address=auto", "cannot go with"),
    ],
)
def test_refusals_are_one_message_and_leave_nothing(words, message, in_tmp, capsys):
    assert execute(["run", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not list(in_tmp.iterdir())


def test_an_undefined_cell_gets_a_row_and_the_rest_run(in_tmp, capsys):
    words = "run -m experiment=beta delta=0.1,0.4 mid=0.85 backend=inline figures=false out=a"
    assert execute(words.split()) == 0 and "invalid" in capsys.readouterr().out
    found = banditsweep.load("a")
    assert "mean" in final(found, status="invalid").note and final(found, delta=0.1).status == "done"


def test_idle_keys_are_empty_and_run_once(sweep):
    keys = {"experiment": "zero_gap", "horizon": 50, "trials": 10, "rho": [1, 2]}
    with pytest.warns(UserWarning, match="alpha affects no cell"):
        found = sweep(**keys, policy=["ucb", "ts_beta"], alpha=[0.1, 0.2])
    assert len(found.cells) == 3 and final(found, policy="ts_beta").rho is final(found, rho=1).alpha is None


def test_a_dry_run_computes_nothing(in_tmp, capsys):
    assert execute(["run", "experiment=regret", "alpha=0.1,0.5", "--dry-run"]) == 0
    assert "8 cells, estimated cost" in capsys.readouterr().out and not list(in_tmp.iterdir())


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("2000", "2e3").replace("1000", "01000").encode(),
        CLEAN.replace("[0.25, 0.5]", "\n  - .25  # Δ\n  - '0.50'").encode(),
        CLEAN.replace("[0.25, 0.5]", "range(0.25,0.75,0.25)").encode(),
    ],
)
def test_files_as_users_save_them(saved, sweep, tmp_path):
    (folder := tmp_path / "études [1] 数据").mkdir()
    (folder / "study.yaml").write_bytes(saved)
    (tmp_path / "clean.yaml").write_text(CLEAN)
    sweep(folder / "study.yaml", out=folder / "résultats")
    assert_identical(banditsweep.load(folder / "résultats"), sweep(tmp_path / "clean.yaml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("delta: 0,25", "decimal comma"),
        ("delta: [0,25, 0,5]", "decimal comma"),
        ("delta:\n  - 0,25", "decimal comma"),
        ("arms: [{mean: 0,5}, 0.2]", "decimal comma"),
        ("delta:\n\t- 0.25", "line 2: a tab"),
        ("delta:\xa00.25\nm0: 11", "non-breaking space"),
        ("delta: [0.25", "line 1"),
        ("delta: 0.1\ndelta: 0.2", "twice"),
        ("- 0.1", "key: value"),
        ("label: \udce9t\udce9", "UTF-8"),
    ],
)
def test_ambiguous_files_name_the_cause(text, message, sweep, tmp_path):
    (tmp_path / "study.yaml").write_text(text, errors="surrogateescape")
    with pytest.raises(banditsweep.SweepError, match=message):
        sweep(tmp_path / "study.yaml")
