"""A compiled operator's workloads in a profile, weighted by the time spent in them."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from tuner.ascend import names
from tuner.ascend.launch import Launch
from tuner.io.header import fold
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.records import Fields
from tuner.timings.importing.profile import spent_us

USUAL_TOP = 16
_TRIED_PER_KEPT = 4
# What follows an operator's name in its kernel's. Any other word makes it another operator's.
_SUFFIX = re.compile(
    r"_(?:nd|nz|n[cdhw]{2,4}|b?fp?\d+|u?int\d+|b?float\d*|half|kernel|high|\d)", re.I
)

_log = logging.getLogger(__name__)


def profiled_workloads(
    launches: Sequence[Launch], op: CompiledPlanner, soc: str, top: int = USUAL_TOP
) -> list[Fields]:
    """The costliest that its tiling takes on `soc`, each with its microseconds as `weight`.

    Empty if the model does not run it. That is no cause for a warning, as a library has many such.
    """
    groups = defaultdict(list)
    for launch in _launches_of(op.kernel_key, launches):
        if launch.timed and launch.inputs:
            groups[launch.inputs, launch.outputs].append(launch)
    found: dict[str, tuple[Fields, list[Launch]]] = {}
    refused: list[Launch] = []
    for group in sorted(groups.values(), key=lambda own: -spent_us(own))[: _TRIED_PER_KEPT * top]:
        if len(found) == top:
            break
        if fields := op.generator.completed(group[0], soc, {}):
            found.setdefault(repr(fields), (fields, []))[1].extend(group)
        else:
            refused += group
    if refused:
        share = spent_us(refused) / sum(map(spent_us, groups.values()))
        shapes = ";".join(",".join(map(str, tensor.shape)) for tensor in refused[0].inputs)
        cause = f"{share:.0%} of its profiled time is left out, as on {soc} its tiling refuses"
        _log.warning("%s: %s inputs such as %s", op.folder, cause, shapes)
    weighted = [{**fields, "weight": spent_us(own)} for fields, own in found.values()]
    return sorted(weighted, key=lambda fields: -fields["weight"])


def _launches_of(kernel: str, launches: Sequence[Launch]) -> list[Launch]:
    """Stricter than `--kernel`, since nobody looks: `Gelu` must not take `gelu_grad`."""

    prefix = f"{kernel.lower()}_"

    def is_own(operator: str) -> bool:
        is_longer = operator.lower().startswith(prefix) and fold(operator) != fold(kernel)
        return not is_longer or bool(_SUFFIX.match(operator, len(kernel)))

    own = [e for e in launches if e.core != "AI_CPU" and is_own(names.operator_of(e))]
    with suppress(names.Ambiguous):
        return names.pick(kernel, own)
    return [launch for launch in own if names.operator_of(launch).lower().startswith(prefix)]
