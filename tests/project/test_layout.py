import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT

PACKAGES = ("sweeps", "engine", "analysis", "conf")
NOT_FOR_ENGINE = ("ray", "hydra", "omegaconf", "polars", "matplotlib")


def imports_of(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "own", "forbidden"),
    [
        ("engine", ("engine",), NOT_FOR_ENGINE),
        (
            "analysis",
            ("analysis", "engine.blocks", "engine.encoding"),
            ("ray", "hydra", "omegaconf", "numba"),
        ),
    ],
)
def test_import_directions(folder, own, forbidden):
    names = set(imports_of(folder))
    assert not {name.partition(".")[0] for name in names} & set(forbidden)
    ours = {name.removeprefix("banditsweep.") for name in names if name.startswith("banditsweep.")}
    assert ours and not [name for name in ours if not name.startswith(own)]


def test_sweeps_know_no_single_experiment():
    experiments = {name.split(".")[3] for name in imports_of("sweeps") if ".experiments." in name}
    assert experiments == {"base", "catalogue"}


def test_the_wheel_is_whole_and_runs_beside_a_users_files(tmp_path):
    source, site, study = (tmp_path / name for name in ("source", "site", "study"))
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if name.startswith("banditsweep/")}
        wheel.extractall(site)
    assert packed == {f"banditsweep/{name.removeprefix('sweeps/')}" for name in expected}

    (study / "conf").mkdir(parents=True)
    for name in ("analysis.py", "engine.py", "conf/config.yaml"):
        (study / name).write_text("raise SystemExit('this is not banditsweep')")
    script = f"import banditsweep.cli as cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", script, "run"], cwd=study, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert len(list(study.glob("runs/figure1-*/figures/beta_vs_delta.*"))) == 2
