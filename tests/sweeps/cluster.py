"""A Ray cluster on loopback. It reads `add GIB [CPUS]` and `remove PID` lines and answers each."""

import os
import sys
import tempfile

from orchestrator.cluster.ray_runtime import LOOPBACK, confine_to_loopback

token = os.environ["RAY_AUTH_TOKEN"]
confine_to_loopback()
os.environ["RAY_AUTH_TOKEN"] = token

from ray.cluster_utils import Cluster  # noqa: E402

NODE = {
    "node_ip_address": LOOPBACK,
    "num_gpus": 0,
    "resources": {"TPU": 0},
    "object_store_memory": 80 * 2**20,
}

with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    os.environ["RAY_TMPDIR"] = folder
    head = NODE | {"num_cpus": 1, "memory": 2**30, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    print(cluster.address, flush=True)
    nodes = {}
    for line in sys.stdin:
        command, number, cpus = [*line.split(), 1][:3]
        if command == "add":
            node = cluster.add_node(num_cpus=int(cpus), memory=int(number) * 2**30, **NODE)
            raylet = node.all_processes["raylet"][0].process.pid
            nodes[raylet] = node
        else:
            raylet = int(number)
            cluster.remove_node(nodes[raylet], allow_graceful=False)
        print(raylet, flush=True)
    cluster.shutdown()
