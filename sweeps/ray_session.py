"""Starting a private Ray, or joining a cluster. Only the driver's own process imports this."""

import os
import secrets
import shutil
import socket
from importlib import import_module
from pathlib import Path

from banditsweep.engine.errors import SweepError

KEEP_ALIVE = {"RAY_grpc_client_keepalive_time_ms": "10000", "RAY_grpc_client_keepalive_timeout_ms": "10000"}
"""Without these, a task on a node whose link is silently cut hangs for minutes."""

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Also on Linux, this keeps a Ray that starts here on loopback, and stops it looking for a route to the
    # internet to learn its own address. A driver that joins a cluster takes the address of its node.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def start_embedded(workers: int | None, scratch: str) -> None:
    """A Ray that listens on loopback only, behind a token of its own, and contacts no other host."""
    os.environ |= _QUIET | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    os.environ.pop("RAY_ADDRESS", None)
    os.chdir(scratch)  # Workers import from the current folder, where a user's file could shadow a library.
    import ray
    from ray._private.node import Node

    # Even without a dashboard, this starts a process that probes the clouds' metadata addresses.
    if not hasattr(Node, "start_api_server"):
        raise SweepError(
            f"Ray {ray.__version__} cannot be kept off the network; install ray<2.62, or use backend=inline"
        )
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    ray.init(
        address="local",
        num_cpus=workers,
        num_gpus=0,
        include_dashboard=False,
        log_to_driver=False,
        object_store_memory=256 << 20,
        _temp_dir=scratch,
    )


def join_cluster(address: str, scratch: str) -> None:
    """Join from one of the cluster's nodes, and ship this package's code to the others."""
    os.environ |= _QUIET | KEEP_ALIVE
    if address != "auto":
        _reach(address)
    import ray

    try:
        ray.init(address=address, log_to_driver=False, runtime_env={"py_modules": [_staged_package(scratch)]})
    except Exception as error:
        raise SweepError(
            f"cannot join the Ray cluster at {address}: {str(error).strip().splitlines()[0]}"
        ) from None


def _reach(address: str) -> None:
    """Ray alone would retry a dead address for minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdigit() and int(port) < 65536) or "/" in host:
        raise SweepError(
            f"address={address} is not allowed: address must be HOST:PORT of a Ray head, or auto"
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError as error:
        raise SweepError(f"cannot reach a Ray cluster at {address}: {error.strerror or error}") from None


def _staged_package(scratch: str) -> str:
    """What workers need, in one folder: an editable install keeps the sub-packages apart."""
    staged = Path(scratch, "banditsweep")
    engine = import_module("banditsweep.engine").__path__[0]
    shutil.copytree(
        engine, staged / "engine", ignore=shutil.ignore_patterns("__pycache__"), ignore_dangling_symlinks=True
    )
    shutil.copy(Path(__file__).with_name("__init__.py"), staged)
    return str(staged)
