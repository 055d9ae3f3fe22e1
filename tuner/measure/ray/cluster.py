"""Use a Ray cluster that was joined: reserve its NPUs, and set up workers on their nodes."""

import logging
import tarfile
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.placement_group import (
    PlacementGroup,
    placement_group,
    placement_group_table,
    remove_placement_group,
)
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from tuner.backends.protocol import Backend, Host
from tuner.errors import TunerError
from tuner.measure.discovery import DiscoveredDevice
from tuner.measure.ray import node as on_node
from tuner.measure.ray.actors import actor_machine, living_nodes, result_of, start_on
from tuner.measure.ray.startup import is_at_least
from tuner.measure.scratch import scratch_folder
from tuner.measure.worker import Machine, Worker, WorkerLost, by_machine
from tuner.records import Device, Node

_CHUNK_BYTES = 16 * 2**20
_GRANT_SECONDS = 3  # a free NPU is granted in milliseconds
_CLEANUP_SECONDS = 10
NODE_ERRORS = (TunerError, OSError, WorkerLost, RayError)

_log = logging.getLogger(__name__)


class Cluster:
    """Finds a cluster's NPUs, and sends each node the files that its workers need."""

    def __init__(self, address: str) -> None:
        self._address, self._reservations = address, DeviceReservations()

    def discover(self, need_smi: bool) -> list[DiscoveredDevice]:
        """Without `need_smi`, a node that has no npu-smi is taken at Ray's word."""
        if not (counts := counts_of("NPU")):
            raise TunerError(
                f"{self._address}: the cluster has no NPU resource; start its nodes where "
                "CANN is set up, or with --resources='{\"NPU\": 8}'"
            )
        self._reservations.take(counts)
        replies = {
            n: start_on(n, on_node.discover, n, on_node.code_digest(), need_smi) for n in counts
        }
        return [npu for n in counts for npu in self._devices_on(n, counts[n], replies[n])]

    def toolchain(self, backend: Backend[Any]) -> dict[str, str]:
        """The nodes' toolchains, merged so that equal nodes may come and go."""
        nodes, seen = {*map(_node_of, backend.devices())}, dict[str, set[str]]()
        replies = {n: start_on(n, on_node.toolchain, backend, backend.variables()) for n in nodes}
        for node, reply in replies.items():
            with suppress(*NODE_ERRORS):  # it will be skipped, with its cause
                for name, text in result_of(reply, node).items():
                    seen.setdefault(name, set()).add(text)
        return {name: " and ".join(sorted(texts)) for name, texts in seen.items()}

    @contextmanager
    def machines(self, backend: Backend[Any], packed: Path) -> Iterator[list[Machine]]:
        """A node that cannot serve is left out, unless it is the last."""
        self._reservations.keep([(device.node, device.id) for device in backend.devices()])
        groups = by_machine(backend.devices())
        with ExitStack() as stack:
            with scratch_folder() as folder:
                with tarfile.open(archive := folder / "packed.tar", "w") as writer:
                    writer.add(packed, ".")

                def ready(devices: Sequence[Device]) -> Machine | str:
                    try:
                        return stack.enter_context(self._machine(backend, devices, archive))
                    except NODE_ERRORS as error:
                        return f"{_node_of(devices[0]).name}: {cause_of(error)}"

                with ThreadPoolExecutor(len(groups)) as threads:
                    results = list(threads.map(ready, groups))
            machines = [result for result in results if isinstance(result, Machine)]
            causes = [result for result in results if isinstance(result, str)]
            if not machines:
                raise TunerError("; ".join(causes))
            for cause in causes:
                _log.warning("a node is skipped: %s", cause)
            yield machines

    def _devices_on(self, node: Node, count: int, reply: Any) -> list[DiscoveredDevice]:
        ids = self._reservations.on(node)
        try:
            seen = result_of(reply, node)
        except NODE_ERRORS as error:
            return [DiscoveredDevice(Device(id_, None, node), cause_of(error)) for id_ in ids]
        if seen is None:
            found = [DiscoveredDevice(Device(id_, None, node)) for id_ in ids]
        else:
            known = {npu.device.id: npu for npu in seen}
            unlisted = "Ray has it, but npu-smi does not list it"
            found = [
                known.get(id_) or DiscoveredDevice(Device(id_, None, node), unlisted)
                for id_ in ids
            ]
        if taken := count - len(ids):
            found.append(
                DiscoveredDevice(
                    Device("*", None, node), f"other Ray jobs hold {taken} of {count}"
                )
            )
        return found

    @contextmanager
    def _machine(
        self, backend: Backend[Any], devices: Sequence[Device], archive: Path
    ) -> Iterator[Machine]:
        node = _node_of(devices[0])
        host: Host = result_of(start_on(node, on_node.new_host, backend.variables()), node)
        try:
            with archive.open("rb") as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    offset = stream.tell() - len(chunk)
                    result_of(start_on(node, on_node.receive, host.folder, offset, chunk), node)
            result_of(start_on(node, on_node.unpack, host.folder, time.time()), node)
            with actor_machine(
                backend, host, devices, lambda device: self._reservations.options(node, device.id)
            ) as machine:
                machine.builder.call(Worker.ping)  # it raises if the node lacks something
                yield machine
        finally:
            with suppress(RayError):
                ray.wait([start_on(node, on_node.remove, host.folder)], timeout=_CLEANUP_SECONDS)


class DeviceReservations:
    """Holds NPUs through placement groups, so that no other Ray job takes them."""

    def __init__(self) -> None:
        self._held: dict[tuple[Node, str], PlacementGroup] = {}

    def take(self, counts: dict[Node, int]) -> None:
        """Reserve every free NPU. `counts` are the nodes' totals."""
        asked = [
            _group_on(node)
            for node, count in counts.items()
            for _ in range(count - len(self.on(node)))
        ]
        end, granted = time.monotonic() + _GRANT_SECONDS, []
        nodes = {node.id: node for node in counts}
        for group in asked:
            if group.wait(max(end - time.monotonic(), 0.1)) and (node := nodes.get(_place(group))):
                granted.append((node, group, _ask_id(group)))
            else:
                remove_placement_group(group)
        for node, group, reference in granted:
            try:
                self._held[node, result_of(reference, node)] = group
            except WorkerLost:
                remove_placement_group(group)

    def on(self, node: Node) -> list[str]:
        ids = (id_ for owner, id_ in self._held if owner == node)
        return sorted(ids, key=lambda id_: (len(id_), id_))

    def options(self, node: Node, id_: str) -> dict[str, Any]:
        """Ray's options for the actor that owns a reserved NPU."""
        return _within(self._held[node, id_])

    def keep(self, wanted: Collection[tuple[Node | None, str]]) -> None:
        for key in [key for key in self._held if key not in wanted]:
            remove_placement_group(self._held.pop(key))


def counts_of(resource: str) -> dict[Node, int]:
    """For each node that has any."""
    nodes = [node for node in living_nodes() if node["Resources"].get(resource, 0) >= 1]
    hosts = Counter(node["NodeManagerHostname"] for node in nodes)
    counts = {}
    for listed in nodes:
        id_, host = listed["NodeID"], listed["NodeManagerHostname"]
        name = host if hosts[host] == 1 else f"{host}-{id_[:6]}"
        counts[Node(id_, name)] = int(listed["Resources"][resource])
    return dict(sorted(counts.items(), key=lambda pair: pair[0].name))


def _node_of(device: Device) -> Node:
    assert device.node is not None
    return device.node


def cause_of(error: Exception) -> str:
    if isinstance(error, WorkerLost):
        return "its node is lost"
    if isinstance(error, RayError):
        said = str(error).strip().splitlines()[-1]
        return f"tuner does not run on its node; is it installed there? Ray says: {said:.200}"
    return str(error)


def _group_on(node: Node) -> PlacementGroup:
    """An older Ray cannot be told the node, and takes any that has a free NPU."""
    labels = {"bundle_label_selector": [{"ray.io/node-id": node.id}]}
    told = is_at_least(ray.__version__, (2, 50))
    group: PlacementGroup = placement_group([{"NPU": 1}], **(labels if told else {}))
    return group


def _place(group: PlacementGroup) -> str:
    return str(placement_group_table(group)["bundles_to_node_id"][0])


def _within(group: PlacementGroup) -> dict[str, Any]:
    strategy = PlacementGroupSchedulingStrategy(group, placement_group_bundle_index=0)
    return {"resources": {"NPU": 1}, "scheduling_strategy": strategy}


def _ask_id(group: PlacementGroup) -> Any:
    def own_id() -> str:  # a local function travels whole, so it runs where tuner is missing too
        return str(ray.get_runtime_context().get_accelerator_ids()["NPU"][0])

    return ray.remote(own_id).options(num_cpus=0, **_within(group)).remote()
