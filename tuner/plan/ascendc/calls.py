"""A call as a request to the host's program, and the reply as a plan.

standin/host/call.cpp reads the one, and standin/host/answer.cpp writes the other.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from tuner.errors import InputError
from tuner.plan.ascendc.records import (
    Attribute,
    Call,
    Definition,
    HostPlan,
    Platform,
    Tensor,
    Tensors,
)
from tuner.plan.cpp.batch import line
from tuner.records import Failure

_LETTERS = {  # of the `struct` module
    "bool": "?",
    **{f"int{8 * struct.calcsize(letter)}": letter for letter in "bhiq"},
    **{f"uint{8 * struct.calcsize(letter)}": letter for letter in "BHIQ"},
    **{f"float{8 * struct.calcsize(letter)}": letter for letter in "efd"},
}


def request_for(definition: Definition, call: Call) -> str:
    config = definition.configs[call.platform.chip]
    words = [_heading(definition.type, call.platform)]
    for parameters, arguments in ((config.inputs, call.inputs), (config.outputs, call.outputs)):
        words.append(str(len(parameters)))
        for parameter, tensors in zip(parameters, arguments, strict=True):
            words.append(f"{_word(parameter.name)} {len(tensors)}")
            words += [_tensor(parameter.name, t) if t.values else _bare(t) for t in tensors]
    words.append(_attributes(definition.attributes, call.attributes))
    words.append("1" if call.infers_outputs else "0")
    return " ".join(words)


def plan_from(reply: Any, call: Call) -> HostPlan | Failure:
    if isinstance(reply, Failure):
        return reply
    if isinstance(reply, str):
        return Failure("refused", reply)
    block_dim, key, workspace, data, outputs, settings, structure = reply
    outputs = _outputs(outputs, call.outputs) if outputs else call.outputs
    return HostPlan(block_dim, key, workspace, data, outputs, _settings(settings), structure)


_word = lru_cache(maxsize=4096)(line)


@lru_cache(maxsize=4096)
def _heading(type_: str, platform: Platform) -> str:
    return f"{line('plan', type_)} {platform_words(platform)}"


def platform_words(platform: Platform) -> str:
    names = platform.chip, platform.family, _as_cann_spells(platform.soc)
    counts = platform.vector_cores, platform.cube_cores, platform.ub_bytes, platform.l2_bytes
    return line(*names, *counts)


def _as_cann_spells(soc: str) -> str:
    """Such as Ascend910B1, Ascend950PR_957b and Ascend950DT_95A1."""
    series, separator, part = soc.partition("_")
    return series.upper().replace("ASCEND", "Ascend") + separator + part.replace("95a", "95A")


def _tensor(name: str, tensor: Tensor) -> str:
    numbers = " ".join(map(str, (len(tensor.shape), *tensor.shape)))
    data = packed_values(name, tensor).hex()
    return f"{_word(tensor.dtype)} {_word(tensor.format)} {numbers} {data}"


@lru_cache(maxsize=4096)
def _bare(tensor: Tensor) -> str:
    """A tensor with no values. A call's tensors are often alike."""
    return _tensor("", tensor)


@lru_cache(maxsize=4096)
def _attributes(attributes: tuple[Attribute, ...], values: tuple[Any, ...]) -> str:
    typed = ((each.type, *_flat(value)) for each, value in zip(attributes, values, strict=True))
    return line(len(values), *chain.from_iterable(typed))


def _flat(value: Any) -> Iterator[int | float | str]:
    """A list is its length, and then its items."""
    if isinstance(value, tuple):
        yield len(value)
        yield from chain.from_iterable(map(_flat, value))
    else:
        yield value


def packed_values(name: str, tensor: Tensor) -> bytes:
    """The bytes that the tensor would hold; none if it has no `values`."""
    if not tensor.values:
        return b""
    if tensor.dtype not in (*_LETTERS, "bfloat16"):
        raise InputError(f"{name}: a tensor of {tensor.dtype} cannot have `values`")
    try:
        if tensor.dtype == "bfloat16":
            return b"".join(map(_bfloat16, tensor.values))
        return struct.pack(f"<{len(tensor.values)}{_LETTERS[tensor.dtype]}", *tensor.values)
    except (struct.error, OverflowError):
        raise InputError(f"{name}: its `values` do not all fit {tensor.dtype}") from None


def unpacked_values(dtype: str, data: bytes) -> tuple[float, ...]:
    """Empty for a dtype that cannot have `values`."""
    if dtype == "bfloat16":
        widened = b"".join(b"\0\0" + data[i : i + 2] for i in range(0, len(data), 2))
        return unpacked_values("float32", widened)
    if dtype not in _LETTERS:
        return ()
    return tuple(value + 0 for [value] in struct.iter_unpack(f"<{_LETTERS[dtype]}", data))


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
