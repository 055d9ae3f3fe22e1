"""Choose the nodes of a cluster for tasks that read and write the driver's own files."""

import logging
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path

import ray

from tuner.io import files
from tuner.measure.ray import node as on_node
from tuner.measure.ray.actors import result_of, start_on
from tuner.measure.ray.cluster import NODE_ERRORS, cause_of, counts_of
from tuner.records import Node

_log = logging.getLogger(__name__)


def own_node() -> Node:
    return Node(ray.get_runtime_context().get_node_id(), "this machine")


def places(count: int | None, written: Path, read: Sequence[Path]) -> list[Node]:
    """A node for each of `count` actors, or with None for each core. Empty if none can serve.

    A node must see the folders that the tasks write and read, at the same paths.
    """
    cores = counts_of("CPU")
    serving = _sharing([*cores], written.absolute(), [Path.cwd(), *map(Path.absolute, read)])
    in_turn = chain.from_iterable(zip_longest(*([node] * cores[node] for node in serving)))
    every = [node for node in in_turn if node]
    return every if count is None else [*islice(cycle(every), count)]


def _sharing(nodes: Sequence[Node], written: Path, read: Sequence[Path]) -> list[Node]:
    # A copy of the folder would not do, so the nodes look for a file that is new.
    files.replace({(mark := written / f".tuner-{secrets.token_hex(8)}"): b""})
    names, home, serving = dict[Path, list[str]](), own_node().id, []
    for folder in read:
        with suppress(OSError):  # its tasks will say so
            names[folder] = [n for n in os.listdir(folder) if n[0] != "."][:20]  # noqa: PTH208
    try:
        asked = on_node.check_sharing, on_node.code_digest(), {**names, written: [mark.name]}
        replies = {node: start_on(node, *asked) for node in nodes if node.id != home}
        for node in nodes:
            try:
                if node in replies:
                    result_of(replies[node], node)
                serving.append(node)
            except NODE_ERRORS as error:
                _log.warning("a node is skipped: %s: %s", node.name, cause_of(error))
    finally:
        files.discard([mark])
    return serving
