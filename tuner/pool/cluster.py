"""A cluster that was joined: its NPUs, and a machine for each node that has some."""

import logging
import tarfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError

from tuner.backends.protocol import Backend, Host
from tuner.errors import TunerError
from tuner.pool import node as there
from tuner.pool.actors import staffed
from tuner.pool.claims import Claims
from tuner.pool.found import Found
from tuner.pool.remote import living_nodes, result_of, start_on
from tuner.pool.scratch import scratch_folder
from tuner.pool.seats import Lost, Machine, by_machine
from tuner.records import Device, Node

_CHUNK_BYTES = 16 * 2**20
_FAREWELL_SECONDS = 10
_TROUBLES = (TunerError, OSError, Lost, RayError)

_log = logging.getLogger(__name__)


class Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._claims = address, Claims()

    def find(self, surveyed: bool) -> list[Found]:
        """Without `surveyed`, a node that has no npu-smi is taken at Ray's word."""
        if not (counts := _npu_counts()):
            raise TunerError(
                f"{self._address}: the cluster has no NPU resource; start its nodes where "
                "CANN is set up, or with --resources='{\"NPU\": 8}'"
            )
        self._claims.take(counts)
        looks = {n: start_on(n, there.look, n, there.code_digest(), surveyed) for n in counts}
        return [each for n in counts for each in self._found_on(n, counts[n], looks[n])]

    def toolchain(self, backend: Backend[Any]) -> dict[str, str]:
        """Nodes that are alike may come and go."""
        nodes, seen = {*map(_node_of, backend.devices())}, dict[str, set[str]]()
        looks = {n: start_on(n, there.toolchain, backend, backend.variables()) for n in nodes}
        for node, look in looks.items():
            with suppress(*_TROUBLES):  # it will be skipped, with its cause
                for name, text in result_of(look, node).items():
                    seen.setdefault(name, set()).add(text)
        return {name: " and ".join(sorted(texts)) for name, texts in seen.items()}

    @contextmanager
    def machines(self, backend: Backend[Any], packed: Path) -> Iterator[list[Machine]]:
        """A node that cannot serve is left out, unless it is the last."""
        self._claims.keep([(each.node, each.id) for each in backend.devices()])
        groups = by_machine(backend.devices())
        with ExitStack() as stack:
            with scratch_folder() as folder:
                with tarfile.open(archive := folder / "packed.tar", "w") as writer:
                    writer.add(packed, ".")

                def ready(devices: Sequence[Device]) -> Machine | str:
                    try:
                        return stack.enter_context(self._machine(backend, devices, archive))
                    except _TROUBLES as error:
                        return f"{_node_of(devices[0]).name}: {_cause(error)}"

                with ThreadPoolExecutor(len(groups)) as threads:
                    results = list(threads.map(ready, groups))
            machines = [each for each in results if isinstance(each, Machine)]
            causes = [each for each in results if isinstance(each, str)]
            if not machines:
                raise TunerError("; ".join(causes))
            for cause in causes:
                _log.warning("a node is skipped: %s", cause)
            yield machines

    def _found_on(self, node: Node, count: int, look: Any) -> list[Found]:
        ids = self._claims.on(node)
        try:
            seen = result_of(look, node)
        except _TROUBLES as error:
            return [Found(Device(id_, None, node), _cause(error)) for id_ in ids]
        if seen is None:
            found = [Found(Device(id_, None, node)) for id_ in ids]
        else:
            known = {each.device.id: each for each in seen}
            unlisted = "Ray has it, but npu-smi does not list it"
            found = [known.get(id_) or Found(Device(id_, None, node), unlisted) for id_ in ids]
        if taken := count - len(ids):
            found.append(Found(Device("*", None, node), f"other Ray jobs hold {taken} of {count}"))
        return found

    @contextmanager
    def _machine(
        self, backend: Backend[Any], devices: Sequence[Device], archive: Path
    ) -> Iterator[Machine]:
        node = _node_of(devices[0])
        place: Host = result_of(start_on(node, there.new_place, backend.variables()), node)
        try:
            with archive.open("rb") as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    offset = stream.tell() - len(chunk)
                    result_of(start_on(node, there.receive, place.folder, offset, chunk), node)
            result_of(start_on(node, there.unpack, place.folder, time.time()), node)
            with staffed(
                backend, place, devices, lambda each: self._claims.options(node, each.id)
            ) as machine:
                machine.builder.call("plan", [])  # it raises if the node lacks something
                yield machine
        finally:
            with suppress(RayError):
                ray.wait([start_on(node, there.remove, place.folder)], timeout=_FAREWELL_SECONDS)


def _npu_counts() -> dict[Node, int]:
    nodes = [each for each in living_nodes() if each["Resources"].get("NPU", 0) >= 1]
    hosts = Counter(each["NodeManagerHostname"] for each in nodes)
    counts = {}
    for each in nodes:
        id_, host = each["NodeID"], each["NodeManagerHostname"]
        name = host if hosts[host] == 1 else f"{host}-{id_[:6]}"
        counts[Node(id_, name)] = int(each["Resources"]["NPU"])
    return dict(sorted(counts.items(), key=lambda pair: pair[0].name))


def _node_of(device: Device) -> Node:
    assert device.node is not None
    return device.node


def _cause(error: Exception) -> str:
    if isinstance(error, Lost):
        return "its node is lost"
    if isinstance(error, RayError):
        said = str(error).strip().splitlines()[-1]
        return f"tuner does not run on its node; is it installed there? Ray says: {said:.200}"
    return str(error)
