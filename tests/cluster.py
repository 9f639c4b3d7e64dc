"""A Ray cluster on one machine: each node in a network namespace of its own if possible, else on loopback."""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil

from banditsweep.ray_session import KEEP_ALIVE


class ClusterNode(NamedTuple):
    name: str
    process: subprocess.Popen


def _ip(words):
    subprocess.run(["ip", *words.split()], check=True, capture_output=True)


class Cluster(contextlib.ExitStack):
    """The head has no cores. The namespaces are joined by a bridge in the head's, and have no route out."""

    def __enter__(self):
        super().__enter__()
        self._name, self._count = f"bs{secrets.token_hex(3)}", 1
        self._folder = tempfile.mkdtemp(prefix="bs-", dir="/tmp")
        self.callback(shutil.rmtree, self._folder, ignore_errors=True)
        try:
            self._add_namespace(self._name)
            _ip(f"-n {self._name} link add bridge0 type bridge")
            self._raise_link(self._name, "bridge0")
            self.isolated = True
        except OSError, subprocess.CalledProcessError:
            self.isolated = False
        self.environment = (
            os.environ | KEEP_ALIVE | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token"}
        )
        self.environment |= {
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        self.on_head = self._inside(self._name)
        self.address = self._start(self._name, self.on_head, ["0", self._folder], {})[1]
        return self

    def _add_namespace(self, name):
        _ip(f"netns add {name}")
        self.callback(_ip, f"netns delete {name}")
        _ip(f"-n {name} link set lo up")

    def _raise_link(self, name, device):
        _ip(f"-n {name} address add 10.77.0.{self._count}/24 dev {device}")
        _ip(f"-n {name} link set {device} up")

    def _inside(self, name):
        return ["ip", "netns", "exec", name] if self.isolated else []

    def _start(self, name, prefix, arguments, variables):
        ip = f"10.77.0.{self._count}" if self.isolated else "127.0.0.1"
        line = [*prefix, sys.executable, "-P", Path(__file__).with_name("ray_node.py"), ip, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(
            line, env=self.environment | variables, cwd=self._folder, start_new_session=True, **pipes
        )
        self.enter_context(process)
        self.callback(self.kill, node := ClusterNode(name, process))
        address = process.stdout.readline().strip()
        assert address, "the node did not start"
        return node, address

    def add_worker(self, hidden=(), **variables):
        """A node with one core. If it is isolated, it cannot see into the `hidden` folders."""
        self._count += 1
        name = f"{self._name}-{self._count}"
        if self.isolated:
            self._add_namespace(name)
            _ip(f"-n {self._name} link add {name} type veth peer name eth0 netns {name}")
            _ip(f"-n {self._name} link set {name} master bridge0 up")
            self._raise_link(name, "eth0")
        prefix = self._inside(name)
        for folder in hidden if self.isolated else ():
            prefix += ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(folder)]
        return self._start(name, prefix, ["1", self._folder, self.address], variables)[0]

    def kill(self, node):
        if node.process.poll() is None:
            root = psutil.Process(node.process.pid)
            for process in [*root.children(recursive=True), root]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

    def cut_link(self, node):
        """Packets vanish, and neither side is told."""
        _ip(f"-n {self._name} link set {node.name} nomaster")
