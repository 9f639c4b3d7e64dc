"""The process that holds the Ray session: tasks come in on stdin and events go out on stdout, as pickles.

It resubmits what a lost node or worker was running, and ends when stdin closes.
"""

import contextlib
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from typing import Any, BinaryIO

from banditsweep.engine.errors import SweepError
from banditsweep.ray_session import join_cluster, start_embedded

_CRASH_LIMIT = 8
_JOIN_SECONDS = 25
_SOCKET_PATH_ROOM = 30  # A socket's path is limited to 107 bytes, of which Ray needs 64 and the folder 12.


def run_task(payload: bytes, libraries: dict[str, str]) -> Any:
    """Runs on a worker. Pickled by value, so that a node can be refused before it imports the engine."""
    from importlib import metadata

    import ray

    checked = sys.modules.setdefault("banditsweep_checked", type(sys)("banditsweep_checked")).__dict__
    if "versions" not in checked:
        installed = {name: next(iter(metadata.distributions(name=name)), None) for name in libraries}
        checked["versions"] = {name: found.version if found else "none" for name, found in installed.items()}
    if differences := [
        f"{name} {found}, not {libraries[name]}"
        for name, found in checked["versions"].items()
        if found != libraries[name]
    ]:
        return "refused", (ray.get_runtime_context().get_node_id(), " and ".join(differences))
    from banditsweep.engine.worker import run_jobs

    return "done", tuple(run_jobs(pickle.loads(payload)))


@dataclass
class _Task:
    name: str
    payload: bytes
    crashes: int = 0
    nodes_lost: int = 0


class _Relay:
    def __init__(self, replies: BinaryIO, inbox: "queue.SimpleQueue[Any]", libraries: dict[str, str]) -> None:
        import ray

        self._ray, self._replies, self._inbox, self._libraries = ray, replies, inbox, libraries
        self._remote: Any = ray.remote(num_cpus=1, max_retries=0)(run_task)
        self._refused: dict[str, str] = {}
        self._slots, self._nodes_lost = -1, 0

    def serve(self) -> None:
        next_census = 0.0
        while True:
            if time.monotonic() >= next_census:
                self._census()
                next_census = time.monotonic() + 1
            with contextlib.suppress(queue.Empty):
                match self._inbox.get(timeout=1):
                    case None:
                        return
                    case (_Task() as task, future):
                        self._settle(task, future)
                    case (name, payload):
                        self._submit(_Task(name, payload))

    def _census(self) -> None:
        nodes = self._ray.nodes()
        self._nodes_lost = sum(not node["Alive"] for node in nodes)
        usable = [node for node in nodes if node["Alive"] and node["NodeID"] not in self._refused]
        slots = int(sum(node["Resources"].get("CPU", 0) for node in usable))
        if (
            self._refused
            and not slots
            and any(node["Alive"] and node["NodeID"] in self._refused for node in nodes)
        ):
            raise SweepError(
                f"no node has this machine's library versions: one has {next(iter(self._refused.values()))}"
            )
        if slots != self._slots:
            self._slots = slots
            reply(self._replies, "slots", slots)

    def _submit(self, task: _Task) -> None:
        self._remote.remote(task.payload, self._libraries).future().add_done_callback(
            lambda future: self._inbox.put((task, future))
        )

    def _settle(self, task: _Task, future: Any) -> None:
        errors = self._ray.exceptions
        try:
            kind, content = future.result()
        except (errors.RayTaskError, errors.RuntimeEnvSetupError) as error:
            if isinstance(error, errors.RayTaskError):
                raise SweepError(
                    f"a worker failed on {task.name}: {str(error).strip().splitlines()[-1]}"
                ) from None
            self._retry(task, error)
        except errors.RayError as error:
            self._retry(task, error)
        else:
            if kind == "done":
                return reply(self._replies, kind, content)
            self._refuse(*content)
        self._submit(task)

    def _retry(self, task: _Task, error: Exception) -> None:
        """Losing nodes is never a fault of the task; killing worker after worker is."""
        self._census()
        task.crashes, task.nodes_lost = (
            1 + task.crashes * (task.nodes_lost == self._nodes_lost),
            self._nodes_lost,
        )
        if task.crashes >= _CRASH_LIMIT and not isinstance(error, self._ray.exceptions.NodeDiedError):
            raise SweepError(f"workers keep dying on {task.name}: {str(error).strip().splitlines()[0]}")

    def _refuse(self, node: str, difference: str) -> None:
        if node not in self._refused:
            self._refused[node] = difference
            self._census()
            reply(self._replies, "warning", f"not using node {node[:12]}, which has {difference}")
            self._remote = self._remote.options(
                label_selector={"ray.io/node-id": f"!in({','.join(self._refused)})"}
            )


def reply(replies: BinaryIO, kind: str, content: Any) -> None:
    pickle.dump((kind, content), replies)
    replies.flush()


def _forward(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    inbox.put(None)


def _give_up(replies: BinaryIO, address: str) -> None:
    reply(
        replies,
        "failed",
        f"no answer from a Ray cluster at {address} in {_JOIN_SECONDS} s; run the sweep on one of its nodes",
    )
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides, by closing stdin.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    settings = pickle.load(requests)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_forward, args=(requests, inbox), daemon=True).start()
    scratch = tempfile.mkdtemp(
        prefix="bs-", dir=None if len(os.fsencode(tempfile.gettempdir())) <= _SOCKET_PATH_ROOM else "/tmp"
    )
    try:
        if address := settings["address"]:
            deadline = threading.Timer(_JOIN_SECONDS, _give_up, (replies, address))
            deadline.start()
            join_cluster(address, scratch)
            deadline.cancel()
        else:
            start_embedded(settings["workers"], scratch)
        _Relay(replies, inbox, settings["libraries"]).serve()
    except Exception as error:
        with contextlib.suppress(OSError):
            reply(replies, "failed", str(error) if isinstance(error, SweepError) else f"Ray failed: {error}")
    finally:
        if "ray" in sys.modules:
            sys.modules["ray"].shutdown()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    main()
