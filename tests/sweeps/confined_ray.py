"""The `ray` command, for nodes that are small and stay on loopback."""

import sys
from types import SimpleNamespace

import ray

from orchestrator.cluster.ray_runtime import LOOPBACK, confine_to_loopback

confine_to_loopback()  # with Ray imported, it leaves the token alone

from ray.scripts import scripts  # noqa: E402

# The command refuses a second node on loopback.
constants = vars(ray._private.ray_constants) | {"ENABLE_RAY_CLUSTER": True}
scripts.ray_constants = SimpleNamespace(**constants)
sys.argv += [f"--node-ip-address={LOOPBACK}", "--num-cpus=1", "--num-gpus=0"]
sys.argv += ['--resources={"TPU": 0}', f"--object-store-memory={80 * 2**20}"]
sys.argv += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
scripts.main()
