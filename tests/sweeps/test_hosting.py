"""banditsweep as a guest: in threads, in a Hydra app, beside a Ray session and on someone's machine."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import COMMAND, assert_identical, started

import banditsweep

SMALL = {"experiment": "beta", "method": "mc", "delta": 0.3, "trials": 3000}
SMALL_WORDS = [*(f"{name}={value}" for name, value in SMALL.items()), "figures=false"]


def run_script(text):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(text)], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_heavy_library():
    loaded = run_script("import sys, banditsweep, banditsweep.cli; print(*sys.modules)").split()
    assert not {"numpy", "numba", "ray", "polars", "hydra", "matplotlib"} & set(loaded)


def test_threads(sweep):
    keys = {"experiment": "regret", "policy": "ucb", "horizon": 1000, "trials": 3000}
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda backend: sweep(**keys, backend=backend), ["inline"] * 3 + ["ray"])
    for other in others:
        assert_identical(first, other)


def test_inside_a_hydra_app(in_tmp):
    printed = run_script("""
        import banditsweep, hydra
        from hydra.core.global_hydra import GlobalHydra

        with hydra.initialize(version_base="1.2"):
            own = GlobalHydra.instance().hydra
            study = "{experiment:beta,delta:[0.2,0.3],backend:inline,figures:false}"
            config = hydra.compose(overrides=[f"+study={study}"])
            print(len(banditsweep.run(**config.study).cells), GlobalHydra.instance().hydra is own)
    """)
    assert printed == "2 True\n"


def test_the_users_own_ray_is_left_alone(in_tmp):
    printed = run_script(f"""
        import os, shutil, tempfile, banditsweep, polars
        from banditsweep.ray_session import start_embedded

        start_embedded(1, scratch := tempfile.mkdtemp(dir="/tmp"))
        import ray

        os.environ["RAY_ADDRESS"] = ray.get_runtime_context().gcs_address
        before = dict(os.environ)
        sweep = banditsweep.run(**{SMALL}, figures=False, out={str(in_tmp / "a")!r})
        print(sweep.finished, ray.get(ray.remote(lambda: 7).remote()))
        print(len(ray._private.state.jobs()), before == os.environ)
        ray.shutdown()
        shutil.rmtree(scratch)
    """)
    assert printed.split() == ["True", "7", "1", "True"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_embedded_ray_stays_on_loopback(in_tmp):
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=bind,connect,sendto,sendmmsg",
        "-o",
        "trace",
    ]
    subprocess.run([*trace, *COMMAND, "run", *SMALL_WORDS], check=True, capture_output=True, timeout=300)
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', (in_tmp / "trace").read_text()))
    assert "127.0.0.1" in {address.removeprefix("::ffff:") for address in addresses} <= {"127.0.0.1", "::1"}


def test_processes_that_compile_together_leave_a_sound_cache(in_tmp, sweep):
    keys = {"experiment": "zero_gap", "policy": "ucb,ts_gauss", "horizon": 300, "trials": 200}
    words = ["run", *(f"{name}={value}" for name, value in keys.items()), "backend=inline", "figures=false"]
    environment = os.environ | {"BANDITSWEEP_CACHE": str(in_tmp / "cache")}
    with started(*words, "out=a", env=environment) as a, started(*words, "out=b", env=environment) as b:
        assert a.wait() == b.wait() == 0
    damaged, *sound = sorted((in_tmp / "cache").glob("*/*"), key=lambda path: path.stat().st_size)
    damaged.write_bytes(damaged.read_bytes()[:-50])
    written = [path.stat().st_mtime_ns for path in sound]
    with started(*words, "out=c", env=environment) as c:
        assert c.wait() == 0
    assert [path.stat().st_mtime_ns for path in sound] == written
    for folder in "abc":
        assert_identical(banditsweep.load(folder), sweep(**keys))
