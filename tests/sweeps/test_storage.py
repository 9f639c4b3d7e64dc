import json
import resource
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import ROOT, assert_identical, command, final, stored_blocks

import banditsweep
from banditsweep.engine.blocks import KERNEL_VERSION
from banditsweep.journal import sealed, unsealed

GRID = {"experiment": "zero_gap", "policy": "ucb", "rho": [1, 2], "horizon": 2000, "trials": 9000}
STORED = ROOT / "tests/data/format1"


def journal_of(found):
    (path,) = found.path.glob("blocks/*.log")
    return path


@pytest.mark.parametrize(
    "damage",
    [lambda raw: raw[: len(raw) // 2], lambda raw: raw[:900] + b"\0" * 9 + raw[909:], lambda raw: b""],
    ids=["truncated", "overwritten", "emptied"],
)
def test_damaged_blocks_are_redone(damage, sweep):
    found = sweep(**GRID)
    journal_of(found).write_bytes(damage(journal_of(found).read_bytes()))
    assert not banditsweep.load(found.path).finished
    assert_identical(banditsweep.resume(found.path), found)


@pytest.mark.parametrize("name", ["sweep.json", "cells.log", "results.parquet", ".exported"])
def test_damage_to_any_other_file_loses_nothing(name, sweep):
    found = sweep(**GRID)
    blocks, path = stored_blocks(found.path), found.path / name
    path.write_bytes(path.read_bytes()[:100])
    assert_identical(banditsweep.load(found.path), found)
    assert_identical(banditsweep.resume(found.path), found)
    assert stored_blocks(found.path) == blocks


def test_merging_counts_no_block_twice(sweep, tmp_path):
    parts = sweep(**GRID | {"rho": 1}), sweep(**GRID | {"trials": 3000}), sweep(**GRID | {"rho": 2})
    for _ in range(2):
        merged = banditsweep.merge(tmp_path / "merged", *(part.path for part in parts))
        assert_identical(merged, whole := sweep(**GRID))
        assert stored_blocks(merged.path) <= stored_blocks(whole.path) + 2
    assert_identical(banditsweep.resume(merged.path, backend="inline", figures=False), whole)


def test_a_full_disk_stops_cleanly_and_resumes(sweep, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    whole, words = sweep(**GRID), [f"{name}={str(value).strip('[]')}" for name, value in GRID.items()]
    stopped = command("run", *words, "backend=inline", "figures=false", f"out={tmp_path}/a", preexec_fn=limit)
    assert stopped.returncode == 2 and "is full" in stopped.stderr and "Traceback" not in stopped.stderr
    assert_identical(banditsweep.resume(tmp_path / "a"), whole)


def test_other_peoples_files_are_left_alone(sweep, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for out, message in (
        (".", "holds other files"),
        ("thesis.tex", "is a file"),
        ("thesis.tex/a", "cannot write"),
    ):
        with pytest.raises(banditsweep.SweepError, match=message):
            sweep(**GRID, out=tmp_path / out)
    with pytest.raises(banditsweep.SweepError, match="not a sweep"):
        banditsweep.load(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("thesis.tex", "mine")]


def test_a_newer_format_is_refused_by_name(sweep):
    found = sweep(**GRID)
    (found.path / "sweep.json").write_text(json.dumps({"format": 99, "banditsweep": "7.0"}))
    for attempt in (lambda: banditsweep.load(found.path), lambda: sweep(**GRID, out=found.path)):
        with pytest.raises(banditsweep.SweepError, match=r"format 99, written by banditsweep 7\.0"):
            attempt()


def test_blocks_of_another_kernel_version_are_kept_and_recomputed(sweep, capsys):
    found = sweep(**GRID)
    lines = [unsealed(line).split(b" ", 2) for line in journal_of(found).read_bytes().splitlines()]
    journal_of(found).write_bytes(b"".join(sealed(b"%s 0 %s" % (cell, rest)) for cell, _, rest in lines))
    resumed = banditsweep.resume(found.path)
    assert "recomputing 2 cell(s): stored by kernel version 0" in capsys.readouterr().err
    assert_identical(resumed, found)
    assert set(resumed.all_results["kernel"]) == {0, KERNEL_VERSION}


def test_the_csv_and_the_parquet_file_hold_the_results(sweep):
    found = sweep(**GRID)
    assert_frame_equal(pl.read_parquet(found.path / "results.parquet"), found.results)
    assert_frame_equal(pl.read_csv(found.path / "results.csv", schema=found.results.schema), found.results)
    assert final(found, rho=1).n == 2000


def expected_rows(results):
    expected = pl.read_csv(STORED.with_suffix(".csv"), schema_overrides={"cell": pl.String})
    return results.select(expected.columns), expected


def test_a_sweep_stored_in_format_1_opens_whole(tmp_path):
    found = banditsweep.load(shutil.copytree(STORED, tmp_path / "old"))
    assert_frame_equal(*expected_rows(found.results))
    assert found.finished and found.report().stat().st_size > 10_000


def test_the_kernels_still_give_the_stored_numbers(tmp_path):
    """If they no longer do, raise KERNEL_VERSION: blocks of two kinds must not be added together."""
    folder = shutil.copytree(STORED, tmp_path / "old", ignore=shutil.ignore_patterns("blocks"))
    stored_version = banditsweep.load(folder).cells[0].kernel
    found, expected = expected_rows(banditsweep.resume(folder, backend="inline", figures=False).results)
    assert set(found["cell"]) == set(expected["cell"])
    if stored_version == KERNEL_VERSION:
        assert_frame_equal(found, expected)
