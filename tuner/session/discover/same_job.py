"""Signs that a value changes what a kernel computes, though its plans are safe."""

from collections.abc import Sequence

import numpy as np

from tuner.plan.ascendc.defaults import tensors_in
from tuner.plan.ascendc.dtypes import DTYPES, bytes_of
from tuner.plan.ascendc.records import Tensor
from tuner.plan.planner import Tiling
from tuner.records import Failure, Fields, Work, Workload

_LARGE_BYTES, _SAME_ARITHMETIC = 4 << 20, 0.8
_FORM = "tiling_key", "block_dim"


def other_job(pairs: Sequence[tuple[Workload, Tiling, Tiling | Failure]]) -> str | None:
    """A kernel can write every byte and yet skip input, or take fewer steps of an iteration."""
    ratios, moves_alike = [], True
    for workload, old, new in pairs:
        if not (old.work and isinstance(new, Tiling) and new.work) or new.unsafe:
            continue
        if _read(new.work) < largest_input(workload.fields) <= _read(old.work):
            return "its kernel leaves part of an input unread"
        same_kernel = all(old.fields[key] == new.fields[key] for key in _FORM)
        if same_kernel and old.work.bytes >= _LARGE_BYTES and new.work != old.work:
            before = _arithmetic(old.work)
            ratios.append(_arithmetic(new.work) / before if before else 1)
            moves_alike &= _moves(old.work) == _moves(new.work)
    # Another split would have changed the copies too.
    if ratios and (max(ratios) < _SAME_ARITHMETIC or (moves_alike and 1 not in ratios)):
        return "its kernel does other arithmetic on every large input, so its result may differ"
    return None


def _read(work: Work) -> int:
    return work.bytes - work.written_bytes


def _moves(work: Work) -> tuple[int, ...]:
    return work.bytes, work.core_bytes, work.transfers


def _arithmetic(work: Work) -> float:
    """For each byte that the busiest core moves."""
    return (work.light_elements + work.heavy_elements) / max(work.core_bytes, 1)


def largest_input(fields: Fields) -> int:
    """In bytes, of those whose dtype the workload gives."""
    tensors = [t for entry in fields.get("inputs") or [fields] for t in tensors_in(entry)]
    typed = (Tensor(t["shape"], t["dtype"]) for t in tensors if t.get("dtype") in DTYPES)
    return max(map(bytes_of, typed), default=0)


def powers_of_two(tiling_data: Sequence[str]) -> set[int]:
    """The 32-bit words that are zero or a power of two in all these plans."""
    length = min(map(len, tiling_data)) // 8 * 8
    data = bytes.fromhex("".join(text[:length] for text in tiling_data))
    words = np.frombuffer(data, np.uint32).reshape(len(tiling_data), length // 8)
    return {*np.flatnonzero(~(words & (words - 1)).any(axis=0)).tolist()}
