"""A call as a request to the host's program, and the reply as a plan.

standin/host/call.cpp reads the one, and standin/host/answer.cpp writes the other.
"""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from tuner.errors import InputError
from tuner.plan.ascendc.records import Call, Definition, HostPlan, Parameter, Tensor, Tensors
from tuner.plan.ascendc.structures import CODES
from tuner.plan.cpp.batch import line
from tuner.records import Failure

_Words = Iterator[int | float | str]


def request_for(definition: Definition, call: Call) -> str:
    return line("plan", definition.type, *_words(definition, call))


def plan_from(reply: Any, call: Call) -> HostPlan | Failure:
    if isinstance(reply, Failure):
        return reply
    if isinstance(reply, str):
        return Failure("refused", reply)
    block_dim, key, workspace, data, outputs, settings, structure = reply
    outputs = _outputs(outputs, call.outputs) if call.infers_outputs else call.outputs
    return HostPlan(block_dim, key, workspace, data, outputs, _settings(settings), structure)


def _words(definition: Definition, call: Call) -> _Words:
    platform, config = call.platform, definition.configs[call.platform.chip]
    yield from (platform.chip, platform.family, _as_cann_spells(platform.soc))
    yield from (platform.vector_cores, platform.cube_cores, platform.ub_bytes, platform.l2_bytes)
    yield from _arguments(config.inputs, call.inputs)
    yield from _arguments(config.outputs, call.outputs)
    yield len(call.attributes)
    for attribute, value in zip(definition.attributes, call.attributes, strict=True):
        yield attribute.type
        yield from _value(value)
    yield call.infers_outputs


def _as_cann_spells(soc: str) -> str:
    """Such as Ascend910B1, Ascend950PR_957b and Ascend950DT_95A1."""
    series, separator, part = soc.partition("_")
    return series.upper().replace("ASCEND", "Ascend") + separator + part.replace("95a", "95A")


def _arguments(parameters: Sequence[Parameter], arguments: Tensors) -> _Words:
    yield len(parameters)
    for parameter, tensors in zip(parameters, arguments, strict=True):
        yield from (parameter.name, len(tensors))
        for tensor in tensors:
            yield from (tensor.dtype, tensor.format)
            yield from _value(tensor.shape)
            yield from _value(tuple(packed_values(parameter.name, tensor)))


def _value(value: Any) -> _Words:
    """A list is its length, and then its items."""
    if isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _value(item)
    else:
        yield value


def packed_values(name: str, tensor: Tensor) -> bytes:
    """The bytes that the tensor would hold; none if it has no `values`."""
    if not tensor.values:
        return b""
    if tensor.dtype not in (*CODES, "bfloat16"):
        raise InputError(f"{name}: a tensor of {tensor.dtype} cannot have `values`")
    try:
        if tensor.dtype == "bfloat16":
            return b"".join(map(_bfloat16, tensor.values))
        return struct.pack(f"<{len(tensor.values)}{CODES[tensor.dtype]}", *tensor.values)
    except (struct.error, OverflowError):
        raise InputError(f"{name}: its `values` do not all fit {tensor.dtype}") from None


def _bfloat16(value: float) -> bytes:
    """The upper half of a float32, rounded to even."""
    [bits] = struct.unpack("<I", struct.pack("<f", value))
    return struct.pack("<H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


@lru_cache(maxsize=4096)
def _outputs(text: str, given: Tensors) -> Tensors:
    described = map(str.split, text.split(","))

    def inferred(tensor: Tensor) -> Tensor:
        dtype, *dims = next(described)
        return tensor._replace(shape=tuple(map(int, dims)), dtype=dtype)

    return tuple(tuple(map(inferred, tensors)) for tensors in given)


@lru_cache(maxsize=4096)
def _settings(text: str) -> tuple[tuple[str, int], ...]:
    words = text.split()
    return tuple(zip(words[::2], map(int, words[1::2]), strict=True))
