"""Calls through Ray that never wait for a node that is gone."""

from collections.abc import Callable
from typing import Any

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from tuner.errors import TunerError
from tuner.pool.seats import Lost
from tuner.records import Node

DEATHS = (
    exceptions.RayActorError,
    exceptions.ActorUnschedulableError,
    exceptions.ActorPlacementGroupRemoved,
    exceptions.TaskUnschedulableError,
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.ObjectLostError,
    exceptions.OutOfMemoryError,
)
_LOOK_SECONDS = 2


def living_nodes() -> list[dict[str, Any]]:
    return [each for each in ray.nodes() if each["Alive"]]  # type: ignore[no-untyped-call]


def is_alive(node: Node | None) -> bool:
    return node is None or any(each["NodeID"] == node.id for each in living_nodes())


def pinned_to(node: Node | None) -> dict[str, Any]:
    if node is None:
        return {}
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False)}


def start_on(node: Node, function: Callable[..., Any], *arguments: object) -> Any:
    return ray.remote(function).options(num_cpus=0, **pinned_to(node)).remote(*arguments)


def result_of(reference: Any, node: Node | None = None) -> Any:
    """Ray would wait for ever for a lost node to come back."""
    while node and not ray.wait([reference], timeout=_LOOK_SECONDS)[0]:
        if not is_alive(node):
            raise Lost
    try:
        return ray.get(reference)
    except DEATHS:
        raise Lost from None
    except exceptions.RayTaskError as error:
        if isinstance(error.cause, TunerError | OSError):
            raise error.cause from None
        raise
