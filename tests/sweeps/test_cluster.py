import socket
import time

import pytest
import yaml
from cluster import Cluster
from support import ROOT, assert_identical, command, started, stored_blocks, wait_for_blocks

import banditsweep
from banditsweep.ray_session import KEEP_ALIVE

KEYS = {"experiment": "zero_gap", "policy": "ucb1.UCB1", "horizon": 100_000, "trials": 150_000}


@pytest.fixture
def study(in_tmp):
    (in_tmp / "ucb1.py").write_bytes((ROOT / "examples/ucb1.py").read_bytes())
    return in_tmp


def driver(cluster, *words):
    joining = (f"address={cluster.address}", "figures=false")
    return started(*words, *joining, prefix=cluster.on_head, env=cluster.environment)


def run_on(cluster, keys):
    return driver(cluster, "run", *(f"{name}={value}" for name, value in keys.items()), "out=a")


def test_losing_a_worker_and_the_driver_changes_nothing(study, sweep):
    hidden = [study, *banditsweep.__path__]
    with Cluster() as cluster:
        first, second = cluster.add_worker(hidden), cluster.add_worker(hidden)
        with run_on(cluster, KEYS) as process:
            wait_for_blocks("a", 5, process)
            cluster.kill(first)
            wait_for_blocks("a", stored_blocks("a") + 2, process)
            cluster.kill(second)
            cluster.add_worker(hidden)
            wait_for_blocks("a", stored_blocks("a") + 2, process)
        assert not banditsweep.load("a").finished
        with driver(cluster, "resume", "a") as process:
            assert process.wait(300) == 0, process.stderr.read()
    assert_identical(banditsweep.load("a"), sweep(**KEYS))


def test_a_silently_cut_link_does_not_hang_the_sweep(study):
    with Cluster() as cluster:
        if not cluster.isolated:
            pytest.skip("needs network namespaces")
        first = cluster.add_worker()
        with run_on(cluster, KEYS | {"trials": 60_000}) as process:
            wait_for_blocks("a", 2, process)
            cluster.cut_link(first)
            cut = time.monotonic()
            cluster.add_worker()
            assert process.wait(90 - (time.monotonic() - cut)) == 0, process.stderr.read()


def test_a_node_with_other_library_versions_is_refused(study):
    (disguise := study / "site/numba-0.1.dist-info").mkdir(parents=True)
    (disguise / "METADATA").write_text("Metadata-Version: 2.1\nName: numba\nVersion: 0.1\n")
    keys = KEYS | {"trials": 20_000}
    with Cluster() as cluster:
        cluster.add_worker(PYTHONPATH=str(disguise.parent))
        with run_on(cluster, keys) as process:
            assert process.wait(120) == 2 and "numba 0.1, not" in process.stderr.read()
        assert not stored_blocks("a")
        cluster.add_worker()
        with run_on(cluster, keys) as process:
            assert process.wait(120) == 0 and "not using node" in process.stderr.read()
        cluster.environment["RAY_AUTH_TOKEN"] = "wrong"
        with run_on(cluster, keys | {"seed": 1}) as process:
            assert process.wait(120) == 2 and "token" in process.stderr.read()


def test_a_dead_address_fails_and_computes_nothing(in_tmp):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        done = command("run", f"address=127.0.0.1:{unserved.getsockname()[1]}", "out=a")
    assert done.returncode == 2 and "cannot reach a Ray cluster" in done.stderr and not stored_blocks("a")


def test_cluster_yaml_is_a_safe_autoscaler_config():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    validate_config(config)
    assert (
        config["available_node_types"]["worker"]["node_config"]["InstanceMarketOptions"]["MarketType"]
        == "spot"
    )
    assert "--include-dashboard=false" in config["head_start_ray_commands"][-1]
    set_up = " ".join(config["head_setup_commands"])
    assert all(
        f"{name}={value}" in set_up for name, value in (KEEP_ALIVE | {"RAY_AUTH_MODE": "token"}).items()
    )
    assert all(f"{library}==" in set_up for library in ("ray", "numba", "numpy", "scipy"))
