"""Complete a profiled launch, which has shapes and dtypes but no attributes, formats or values."""

from collections.abc import Callable, Iterator, Sequence
from math import log2, prod
from typing import Any

from tuner.ascend import launch as profiled
from tuner.plan.ascendc.defaults import grouped
from tuner.plan.ascendc.generated import forms
from tuner.plan.ascendc.generated.current import Accepted, Current
from tuner.plan.ascendc.generated.guesses import required_attributes
from tuner.plan.ascendc.generated.lengths import Path, lengths_in, replaced, tensors_of
from tuner.plan.ascendc.records import Config, Parameter
from tuner.records import Fields

_MAX_SEEDS = 24


def entries_of(
    tensors: Sequence[profiled.Tensor], parameters: Sequence[Parameter]
) -> tuple[Any, ...]:
    def entry(given: profiled.Tensor) -> Fields:
        fields = {"shape": given.shape} | ({"dtype": given.dtype} if given.dtype else {})
        return {} if given.dtype == "undefined" else fields

    return tuple(grouped([*map(entry, tensors)], parameters))


def completed(
    current: Current,
    launch: profiled.Launch,
    given: Fields,
    seeds: Callable[[], Sequence[Accepted]],
) -> Fields | None:
    """With the definition's defaults if they fit, and else with what the nearest seed has.

    They fit if the tiling takes them, and inference gives outputs of the recorded sizes.
    """
    config = current.config
    bare = {"inputs": entries_of(launch.inputs, config.inputs)}
    recorded = entries_of(launch.outputs, config.outputs)
    sizes = [prod(tensor.shape) for tensor in launch.outputs if tensor.dtype != "undefined"]

    def fits(each: Accepted) -> bool:
        outputs = (tensor for own in each.plan.outputs for tensor in own)
        return all(prod(t.shape) == size for t, size in zip(outputs, sizes, strict=False))

    def taken(candidates: Sequence[Fields]) -> list[Accepted]:
        every = [
            {**c, **given, "attrs": {**c.get("attrs", {}), **given.get("attrs", {})}}
            for c in candidates
        ]
        return [*filter(None, current.plans([*filter(None, map(current.checked, every))]))]

    if not (found := [*filter(fits, taken([bare]))]):
        candidates = [bare, *_borrowed(current, {**bare, "outputs": recorded}, seeds())]
        inferred = taken(candidates)
        # Outputs that inference contradicts show a wrong attribute, and could be overrun.
        infers = any(forms.has_inferred(each) for each in inferred)
        listed = [{**each, "outputs": recorded} for each in candidates if sizes and not infers]
        found = [*filter(fits, inferred)] or taken(listed) or inferred
    return forms.shortest(current, found[0].fields) if found else None


def _borrowed(current: Current, launch: Fields, seeds: Sequence[Accepted]) -> Iterator[Fields]:
    config, bare = current.config, {"inputs": launch["inputs"]}
    shapes = {path: tensor["shape"] for path, _, tensor in tensors_of(launch, config)}

    def distance(seed: Accepted) -> tuple[int, float]:
        own = _shapes_of(seed, config)
        ranks = [
            {(p, len(s)) for p, s in side.items() if p[0] == "inputs"} for side in (shapes, own)
        ]
        pairs = (pair for p in own if p in shapes for pair in zip(own[p], shapes[p], strict=False))
        return len(ranks[0] ^ ranks[1]), sum(abs(log2(max(a, 1) / max(b, 1))) for a, b in pairs)

    for seed in sorted(seeds, key=distance)[:_MAX_SEEDS]:
        changes: dict[Path, Any] = {}
        own = _resized(seed, shapes, config)
        for path, _, tensor in tensors_of({"inputs": own.get("inputs")}, config):
            if path in shapes and "format" in tensor:
                changes[*path, "format"] = tensor["format"]
            if path in shapes and len(tensor.get("values", ())) == prod(shapes[path]) > 0:
                changes[*path, "values"] = tensor["values"]
        if "format" in own:
            changes |= {(*p, "format"): own["format"] for p in shapes if p[0] == "inputs"}
        yield {**replaced(bare, changes), "attrs": own.get("attrs", {})}
    rank = max(map(len, shapes.values()), default=1)
    yield from ({**bare, "attrs": own} for own in required_attributes(current.definition, rank))


def _shapes_of(seed: Accepted, config: Config) -> dict[Path, tuple[int, ...]]:
    sides = (
        ("inputs", config.inputs, seed.call.inputs),
        ("outputs", config.outputs, seed.plan.outputs),
    )
    return {
        (key, at, number) if each.kind == "dynamic" else (key, at): tensor.shape
        for key, parameters, tensors in sides
        for at, (each, own) in enumerate(zip(parameters, tensors, strict=True))
        for number, tensor in enumerate(own)
    }


def _resized(seed: Accepted, shapes: dict[Path, Any], config: Config) -> Fields:
    """Sizes that repeat a run of the seed's lengths get the launch's, an output's first."""
    own = _shapes_of(seed, config)
    pairs = [
        (own[p], shapes[p]) for p in reversed(own) if len(shapes.get(p, ())) == len(own[p]) > 0
    ]
    changes: dict[Path, Any] = {}
    for each in (each for each in lengths_in(seed.fields, config) if each.kind == "sizes"):
        count = len(each.numbers)
        runs = (
            new[start : start + count]
            for old, new in pairs
            for start in range(len(old) - count, -1, -1)
            if old[start : start + count] == each.numbers
        )
        changes |= {each.place(at): length for at, length in enumerate(next(runs, ()))}
    return replaced(seed.fields, changes)
