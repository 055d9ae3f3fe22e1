"""A real Ray cluster on loopback, in a process of its own. It takes one order a line."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tuner.measure.ray.startup import SETTINGS, environment


class Nodes:
    def __init__(self, process, variables):
        self._process, self.variables = process, variables
        self.address = self._ask()

    def add(self, npus, cores=0, **variables):
        """The node's number. `variables` are those of its `ray start`."""
        texts = {name: str(value) for name, value in variables.items()}
        return self._ask("add", npus, texts, cores)

    def lose(self, number):
        self._ask("lose", number)

    def clear(self):
        self._ask("clear")

    def _ask(self, *order):
        if order:
            print(json.dumps(order), file=self._process.stdin, flush=True)
        lines = (line for line in self._process.stdout if line.startswith("answer "))
        return json.loads(next(lines).removeprefix("answer "))


@contextmanager
def running():
    variables = {name: value for name, value in SETTINGS.items() if value}
    with tempfile.TemporaryDirectory(prefix="nodes-", dir="/tmp") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        kept = {name: value for name, value in os.environ.items() if name not in SETTINGS}
        with subprocess.Popen(
            [sys.executable, __file__],
            cwd=home,
            env=kept | variables | {"HOME": home, "RAY_TMPDIR": home},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            yield Nodes(process, variables)


def _serve():
    from ray.cluster_utils import Cluster

    def answer(value):
        print("answer", json.dumps(value), flush=True)

    small = {"num_cpus": 0, "num_gpus": 0, "object_store_memory": 100 * 2**20}
    prompt = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    head = small | {"include_dashboard": False, "_system_config": prompt}
    cluster, nodes = Cluster(initialize_head=True, head_node_args=head), []
    try:
        answer(cluster.address)
        for order, *arguments in map(json.loads, sys.stdin):
            if order == "add":
                with environment(arguments[1]):
                    own = {"resources": {"NPU": arguments[0]}, "num_cpus": arguments[2]}
                    nodes.append(cluster.add_node(**small | own))
            elif order == "lose":
                cluster.remove_node(nodes[arguments[0]], allow_graceful=False)
            else:
                for node in list(cluster.worker_nodes):
                    cluster.remove_node(node)
            answer(len(nodes) - 1)
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    _serve()
