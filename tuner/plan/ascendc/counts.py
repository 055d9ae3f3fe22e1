"""A launch as a request to a kernel's program, and the reply as a count.

standin/kernel/answer.cpp is the other end.
"""

import math
from functools import lru_cache
from typing import Any

from tuner.plan.ascendc.calls import packed_values
from tuner.plan.ascendc.dtypes import bytes_of
from tuner.plan.ascendc.records import (
    Call,
    Config,
    Count,
    HostPlan,
    Parameter,
    Tensors,
    Uncounted,
    Violation,
)
from tuner.plan.cpp.batch import line
from tuner.records import Failure, Work

# The first part of a workspace, which is not the kernel's to use.
_SYSTEM_WORKSPACE_BYTES = {"a2": 16 << 20, "950": 16 << 20, "310p": 2 << 20}


def request_for(config: Config, call: Call, plan: HostPlan) -> str:
    platform = call.platform
    ub_bytes = min(dict(plan.settings).get("local_memory_bytes") or math.inf, platform.ub_bytes)
    # A tiling that asks for less than the system's part has left that part out.
    system = _SYSTEM_WORKSPACE_BYTES[platform.family]
    workspace = plan.workspace_bytes - (system if plan.workspace_bytes >= system else 0)
    parameters = config.inputs + config.outputs
    count, largest, arguments = _arguments(parameters, call.inputs + plan.outputs)
    launch = line(plan.block_dim, ub_bytes)
    sizes = line(len(parameters), count, max(largest, workspace))
    return " ".join([launch, sizes, *arguments, line(workspace, f"x{plan.tiling_data}")])


def count_from(reply: Any) -> Count | Uncounted | Failure:
    if isinstance(reply, Failure) and reply.kind == "unsupported":
        # The stand-in gives a sentence about "it", or else what it lacks.
        is_sentence = reply.cause.startswith("it ")
        return Uncounted(
            f"its kernel {reply.cause[3:] if is_sentence else 'needs ' + reply.cause}"
        )
    if isinstance(reply, Failure):
        return reply
    work, violations, written, depths = reply
    found = [Violation(*each) for each in violations]
    return Count(
        Work(**work),
        tuple(each for each in found if each.kind != "result"),
        {name: (size, f"{digest:016x}") for name, size, digest in written},
        tuple(depths),
        tuple(each for each in found if each.kind == "result"),
    )


@lru_cache(maxsize=1024)
def _arguments(
    parameters: tuple[Parameter, ...], arguments: Tensors
) -> tuple[int, int, list[str]]:
    """How many tensors there are, the bytes of the largest, and each parameter's words."""
    words = []
    for parameter, tensors in zip(parameters, arguments, strict=True):
        is_list = parameter.kind == "dynamic"
        words.append(line(is_list, len(tensors)))
        for index, tensor in enumerate(tensors):
            name = f"{parameter.name}[{index}]" if is_list else parameter.name
            described = (
                name,
                tensor.dtype,
                bytes_of(tensor),
                f"x{packed_values(name, tensor).hex()}",
            )
            words.append(line(*described, len(tensor.shape), *tensor.shape))
    sizes = [bytes_of(tensor) for tensors in arguments for tensor in tensors]
    return len(sizes), max(sizes, default=0), words
