"""Valid inputs to start from: case files, the calls of tiling tests, or else guesses."""

import json
from collections.abc import Callable, Iterable, Sequence
from math import prod
from pathlib import Path

from tuner.plan.ascendc.generated import forms
from tuner.plan.ascendc.generated.case_files import atk_cases, kit_cases
from tuner.plan.ascendc.generated.current import Accepted, Current
from tuner.plan.ascendc.generated.guesses import guesses
from tuner.records import Fields

_MAX_VALUES = 64  # a space is read by people
_MAX_GUESSES = 4


def find_seeds(
    current: Current, folder: Path, tested: Callable[[], Sequence[Fields]]
) -> list[Accepted]:
    """From the surest source that has any. `tested` costs a compilation."""
    definition, config = current.definition, current.config
    if not config.inputs:
        return []
    if found := accepted(current, kit_cases(folder, definition, config)):
        return found
    # With one input and only numbers for options, tests know nothing that a guess does not.
    kinds = [each.kind for each in config.inputs + config.outputs]
    is_plain = kinds == ["required"] * 2 and all(e.type == "float" for e in definition.attributes)
    return (
        (_guessed(current) if is_plain else [])
        or accepted(current, tested())
        or accepted(current, atk_cases(folder, definition, config))
        or _guessed(current)
    )


def accepted(current: Current, cases: Iterable[Fields]) -> list[Accepted]:
    """Those that the tiling takes, simplified. Dtypes that this chip lacks are replaced."""
    config, usable = current.config, {}
    for fields in filter(None, map(current.checked, cases)):
        call = current.call(fields)
        if not (call and forms.has_defined_dtypes(call, config)):
            dtype = (call and forms.dtype_of(call, config)) or ""
            known = forms.dtypes_of(config) or [dtype]
            fields = forms.in_dtype(fields, config, dtype if dtype in known else known[0])
        if _is_finite(fields):
            usable[repr(fields)] = fields
    planned = [each for each in current.plans([*usable.values()]) if each and _is_usual(each)]
    return forms.simplified(current, planned)


def _guessed(current: Current) -> list[Accepted]:
    rounds = (accepted(current, own) for own in guesses(current.definition, current.config))
    return next(filter(None, rounds), [])[:_MAX_GUESSES]


def _is_finite(fields: Fields) -> bool:
    try:
        json.dumps(fields, allow_nan=False)
    except ValueError:
        return False
    return True


def _is_usual(seed: Accepted) -> bool:
    """Tests also try empty tensors, which no scaling fills."""
    tensors = [tensor for own in seed.call.inputs for tensor in own]
    return all(prod(t.shape) > 0 and len(t.values or ()) <= _MAX_VALUES for t in tensors)
