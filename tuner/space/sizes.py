"""What a `[rule]` could go by, and how the source may spell it. Only here is one suggested."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from keyword import iskeyword
from typing import Any, NamedTuple

from tuner.errors import InputError, TunerError
from tuner.space.constraints import with_tuples
from tuner.space.reading import Reading
from tuner.space.rule import RuleOptions
from tuner.space.rule_table import names_of, refusals, spelt_for, varying, with_given
from tuner.space.schema import RuleTable, SpaceFile
from tuner.space.space import Space
from tuner.space.spelling import Speller, Spelt
from tuner.verdict.candidates import SuggestedRule

_MAX_SIZES, _MAX_RANK, _MAX_FACTORS = 40, 4, 4
_A_GUESS = "by its name alone: check that it is that number"


class Size(NamedTuple):
    by: str
    values: Sequence[int]  # for each workload


def sizes_of(space: Space) -> Iterator[Size]:
    """Those that every workload has, the plainest first. No two order the workloads alike."""
    if space.command and not space.sites:  # there is no source to write a rule into
        return
    fields = {
        name: value
        for name, value in with_tuples({**space.defaults, **space.workloads[0].fields}).items()
        if name.isidentifier() and not (iskeyword(name) or name in space.keys)
    }
    numbers = [name for name in fields if _values(name, space)]
    shapes = [path for name, value in fields.items() for path in _shapes(name, value)]
    texts = [*numbers, *(f"prod({path})" for path in shapes)]
    texts += [f"{path}[{n}]" for path in shapes for n in (0, -1, *range(1, _MAX_RANK))]
    factors = numbers[:_MAX_FACTORS]
    texts += [" * ".join(c) for n in (len(factors), 2) if n > 1 for c in combinations(factors, n)]
    seen = set[tuple[int, ...]]()
    for by in islice(texts, _MAX_SIZES):
        if values := _values(by, space):
            ranks = {value: rank for rank, value in enumerate(sorted({*values}))}
            if (order := tuple(map(ranks.__getitem__, values))) not in seen:
                seen.add(order)
                yield Size(by, values)


def suggested_rule(space: Space, by: str) -> SuggestedRule:
    """Lines that the space would load with, or else why there are none."""
    if not space.sites:
        return SuggestedRule(by)
    try:
        return _for_its_source(space, by)
    except TunerError as error:  # a verdict must not be lost over a suggestion
        return SuggestedRule(by, obstacle=str(error))


def _for_its_source(space: Space, by: str) -> SuggestedRule:
    table = SpaceFile.model_validate(tomllib.loads(space.text))
    wanted = varying(with_given(Reading(space.file), table, space.constants, None))
    speller = Speller(space.op, _options(by, space), space.workloads, names_of(wanted))
    spelt = spelt_for(wanted, speller, may_guess=True)
    refused = refusals(wanted, spelt, bool(space.command))
    own = [each for each in wanted if all(each is not other.constant for other in refused)]
    if not own:
        return SuggestedRule(by, obstacle=refused[0].cause)
    found = {c.key: {spelt[s] for s in c.writable_sites if not s.expression} for c in own}
    found = {key: each - {Spelt()} for key, each in found.items()}
    every = [each for group in found.values() for each in group]
    usual = max(every, key=every.count, default=Spelt())
    if len({*every}) > 1 and not any(each.is_guess for each in every):
        usual = Spelt()  # loading finds each its own again
    elif not (own := [each for each in own if found[each.key] <= {usual}]):
        cause = f"{next(iter(found))} and its twins spell `{by}` in different ways"
        return SuggestedRule(by, obstacle=f"{cause}; give each twin its own `expression`")
    keys = tuple(each.key for each in own) if len(own) < len(wanted) else ()
    return SuggestedRule(by, usual.expression, _A_GUESS if usual.is_guess else None, keys)


def _options(by: str, space: Space) -> RuleOptions:
    inputs = space.op.required_inputs if space.op else 0
    return RuleOptions(by, RuleTable(by=by).pieces, space.defaults, inputs=inputs)


def _shapes(path: str, value: Any) -> Iterator[str]:
    """Lists of integers, as `shape` and `inputs[0]['shape']` are."""
    if isinstance(value, Mapping) and "shape" in value:
        yield f"{path}['shape']"
    elif isinstance(value, tuple) and all(type(item) is int for item in value):
        yield path
    elif isinstance(value, tuple):
        for number, item in enumerate(value[:_MAX_RANK]):
            yield from _shapes(f"{path}[{number}]", item)


def _values(by: str, space: Space) -> list[int] | None:
    """None unless a rule would take them, and they differ."""
    try:
        values = [*map(_options(by, space).size_of, space.workloads)]
    except InputError:
        return None
    return values if len({*values}) > 1 else None
