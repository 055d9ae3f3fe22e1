"""Reserve a cluster's NPUs.

Each is held by a placement group of its own, so that a worker that replaces a dead one gets the
same device, and no other job takes it in between.
"""

import time
from collections.abc import Collection
from typing import Any

import ray
from ray.util.placement_group import PlacementGroup, placement_group, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from tuner.pool.remote import result_of
from tuner.pool.seats import Lost
from tuner.records import Node

_PATIENCE_SECONDS = 3  # a free NPU is granted in milliseconds


class Claims:
    def __init__(self) -> None:
        self._held: dict[tuple[Node, str], PlacementGroup] = {}

    def take(self, counts: dict[Node, int]) -> None:
        """All that are free, of so many on each node."""
        asked = [
            (
                node,
                placement_group([{"NPU": 1}], bundle_label_selector=[{"ray.io/node-id": node.id}]),
            )
            for node, count in counts.items()
            for _ in range(count - len(self.on(node)))
        ]
        end, granted = time.monotonic() + _PATIENCE_SECONDS, []
        for node, group in asked:
            if group.wait(max(end - time.monotonic(), 0.1)):
                granted.append((node, group, _ask_id(group)))
            else:
                remove_placement_group(group)
        for node, group, reference in granted:
            try:
                self._held[node, result_of(reference, node)] = group
            except Lost:
                remove_placement_group(group)

    def on(self, node: Node) -> list[str]:
        ids = (id_ for place, id_ in self._held if place == node)
        return sorted(ids, key=lambda id_: (len(id_), id_))

    def options(self, node: Node, id_: str) -> dict[str, Any]:
        """For the actor that owns it."""
        return _within(self._held[node, id_])

    def keep(self, wanted: Collection[tuple[Node | None, str]]) -> None:
        for key in [key for key in self._held if key not in wanted]:
            remove_placement_group(self._held.pop(key))


def _within(group: PlacementGroup) -> dict[str, Any]:
    strategy = PlacementGroupSchedulingStrategy(group, placement_group_bundle_index=0)
    return {"resources": {"NPU": 1}, "scheduling_strategy": strategy}


def _ask_id(group: PlacementGroup) -> Any:
    def own_id() -> str:  # a local function travels whole, so it runs where tuner is missing too
        return str(ray.get_runtime_context().get_accelerator_ids()["NPU"][0])

    return ray.remote(own_id).options(num_cpus=0, **_within(group)).remote()
