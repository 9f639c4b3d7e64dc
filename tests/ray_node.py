"""Runs one Ray node until stdin closes, without Ray's search for its own address or for a cloud.

usage: python ray_node.py ITS_IP CPUS TEMP_FOLDER [HEAD_IP:PORT]
"""

import os
import signal
import sys

from ray._private import services
from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    ip, cpus, folder, *head = sys.argv[1:]
    services.get_node_ip_address = lambda *_: ip
    Node.start_api_server = lambda *_, **__: None
    settings = {"num_cpus": int(cpus), "num_gpus": 0, "object_store_memory": 100 << 20, "temp_dir": folder}
    joining = {"gcs_address": head[0]} if head else {"no_monitor": True}
    node = Node(RayParams(node_ip_address=ip, include_dashboard=False, **settings, **joining), head=not head)
    print(node.gcs_address, flush=True)
    sys.stdin.read()
    node.kill_all_processes(check_alive=False)
    os.killpg(0, signal.SIGKILL)
