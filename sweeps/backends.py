"""Where tasks run: a thread of this process, or Ray through a process of its own."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from typing import Any

import cloudpickle

from banditsweep.analysis.cells import Cell
from banditsweep.engine.errors import SweepError
from banditsweep.engine.jit.fingerprint import is_users
from banditsweep.engine.worker import Done, Job, library_versions, run_jobs
from banditsweep.progress import say

_pickling = threading.Lock()


class Backend(ABC):
    slots = 0
    """Cores at work now; it may change during a sweep."""

    def __init__(self) -> None:
        self._events: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()

    @property
    def capacity(self) -> int:
        """How many tasks may be in flight."""
        return self.slots

    @abstractmethod
    def submit(self, jobs: list[Job]) -> None: ...

    def stop(self) -> None:  # noqa: B027
        """Abandon the tasks in flight, and begin to shut down."""

    def join(self) -> None:  # noqa: B027
        """Wait until nothing that the backend started is left."""

    def finished(self, timeout: float) -> list[Done]:
        """The tasks that have ended, waiting up to `timeout` for the first news."""
        done: list[Done] = []
        with contextlib.suppress(queue.Empty):
            while True:
                kind, content = self._events.get(timeout=timeout)
                timeout = 0
                if kind == "done":
                    done.append(Done(*content))
                elif kind == "slots":
                    self.slots = content
                elif kind == "warning":
                    say(f"warning: {content}")
                elif done:  # What has ended is stored before the failure is raised.
                    self._events.put((kind, content))
                    break
                else:
                    raise SweepError(content)
        return done


class Inline(Backend):
    """Kernels release the GIL, so a thread leaves this one free to answer Ctrl-C."""

    slots = 1

    def submit(self, jobs: list[Job]) -> None:
        threading.Thread(target=lambda: self._events.put(("done", run_jobs(jobs))), daemon=True).start()


class Ray(Backend):
    """Ray is configured through the environment and allows one session to a process.

    A process of its own leaves the user's session, variables and signal handlers alone, and shuts Ray down
    when this one dies in any way.
    """

    def __init__(self, address: str | None, workers: int | None, ships_users_code: bool) -> None:
        super().__init__()
        self._limit, self._ships_users_code = workers if address else None, ships_users_code
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", "-m", "banditsweep.ray_driver"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        self._send({"address": address, "workers": workers, "libraries": library_versions()})
        threading.Thread(target=self._listen, daemon=True).start()
        self._ready = False

    @property
    def capacity(self) -> int:
        """A second task for each core hides the round trip, and shows an autoscaler that there is demand."""
        return (self._limit or max(2, 2 * self.slots)) if self._ready else 0

    def _send(self, message: Any) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # The listener reports why.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, self._log as log:
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                while True:
                    event = pickle.load(replies)
                    self._ready |= event[0] == "slots"
                    self._events.put(event)
            log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
            last_words = log.read().decode(errors="replace").strip().splitlines()[-1:]
        self._events.put(("failed", f"Ray stopped unexpectedly. {''.join(last_words)}".strip()))

    def submit(self, jobs: list[Job]) -> None:
        payload = _by_value(jobs) if self._ships_users_code else pickle.dumps(jobs)
        self._send((Cell.describe(jobs[0].keys), payload))

    def stop(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def join(self) -> None:
        try:
            self._process.wait(3.5)
        except subprocess.TimeoutExpired:  # Ray's own processes end with their parent.
            self._process.kill()
            self._process.wait()


def _by_value(jobs: list[Job]) -> bytes:
    """Pickle with the code of the user's modules, which workers do not have."""
    with _pickling:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [
            module
            for name, module in list(sys.modules.items())
            if getattr(module, "__name__", None) == name
            and name not in registered
            and vars(module).get("__file__")
            and is_users(name)
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(jobs))
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
