"""One sentence on how a kernel's work changed, such as `starts 6 cores rather than 40`."""

from collections.abc import Iterator
from math import log

from tuner.cost.calibration import Calibrated
from tuner.records import Work

# The verb and the noun of each field that can be told. Without a model, the first come first.
_OF_THE_LAUNCH = {
    "cores": ("starts", "core"),
    "blocks": ("runs", "block"),
    "bytes": ("moves", "byte"),
    "atomic_bytes": ("atomically adds", "byte"),
}
_OF_THE_BUSIEST = {
    "transfers": ("makes", "transfer"),
    "single_buffered_bytes": ("moves", "single-buffered byte"),
    "syncs": ("waits at", "core sync"),
    "gm_atomics": ("makes", "global-memory atomic"),
    "ub_atomics": ("makes", "UB atomic"),
    "core_bytes": ("moves", "byte"),
    "vector_calls": ("makes", "vector call"),
    "barriers": ("passes", "pipe barrier"),
    "scalar_reads": ("makes", "scalar read"),
    "scalar_accesses": ("makes", "scalar UB operation"),
    "simt_elements": ("computes", "SIMT element"),
    "heavy_elements": ("computes", "costly vector element"),
    "light_elements": ("computes", "vector element"),
}
_WORDS = _OF_THE_LAUNCH | _OF_THE_BUSIEST
_SAME_SHARE = 0.01


def work_change(before: Work, after: Work, ratio: float, model: Calibrated | None) -> str | None:
    """None if nothing changed. `ratio` is the new time over the old, by the verdict's evidence.

    The counts are facts. That one of them is the cause is only ever the model's word.
    """
    if not (changed := [*_changed(before, after)]):
        return None
    field, by_model = changed[0], ""
    if model and ratio != 1:
        effects = {name: _effect(model, before, after, name) * log(ratio) for name in changed}
        whole = log(_time(model, after) / _time(model, before)) * log(ratio)
        if whole > 0:
            field = max(changed, key=effects.__getitem__)
            by_model = "; by the cost model, that matters most"
        else:
            by_model = f"; the cost model does not explain the {'gain' if ratio < 1 else 'loss'}"
    # A core's share follows from their number, which would be odd to leave out.
    fields = ["cores", field] if field in _OF_THE_BUSIEST and "cores" in changed else [field]
    return ", and ".join(_clause(name, before, after) for name in fields) + by_model


def _changed(before: Work, after: Work) -> Iterator[str]:
    """Less the fields that only follow another."""
    follows = {
        "blocks": all(work.blocks <= work.cores for work in (before, after)),
        "single_buffered_bytes": abs(_single(before) - _single(after)) < _SAME_SHARE,
    }
    for name in _WORDS:
        if getattr(before, name) != getattr(after, name) and not follows.get(name):
            yield name


def _effect(model: Calibrated, before: Work, after: Work, field: str) -> float:
    """On the log of the time: the mean of changing the field first, and of changing it last."""
    first = _time(model, _with(before, after, field)) / _time(model, before)
    last = _time(model, after) / _time(model, _with(after, before, field))
    return log(first * last) / 2


def _with(work: Work, other: Work, field: str) -> Work:
    """`work` with one field of the other's. Its parts keep their share of it."""
    mixed = work._replace(**{field: getattr(other, field)})
    if field == "cores" and work.blocks <= work.cores:
        return mixed._replace(blocks=0)
    if field == "bytes":
        return mixed._replace(written_bytes=other.written_bytes)
    share = _single(other if field == "single_buffered_bytes" else work)
    return mixed._replace(single_buffered_bytes=round(share * mixed.core_bytes))


def _single(work: Work) -> float:
    return work.single_buffered_bytes / max(work.core_bytes, 1)


def _time(model: Calibrated, work: Work) -> float:
    return max(model.time_us(work), 1e-9)


def _clause(field: str, before: Work, after: Work) -> str:
    (verb, noun), old, new = _WORDS[field], getattr(before, field), getattr(after, field)
    where = " on its busiest core" if field in _OF_THE_BUSIEST else ""
    return f"{verb} {new:,.0f} {noun}{'s' * (new != 1)}{where} rather than {old:,.0f}"
