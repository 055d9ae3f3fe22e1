"""What a `[rule]` could go by, and how the source may spell it. Only here is one suggested."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from keyword import iskeyword
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.plan.load import is_compiled
from tuner.records import Fields
from tuner.source.rules.reads import refusal
from tuner.space.constraints import with_tuples
from tuner.space.expressions import names_in, tree_of
from tuner.space.rule import RuleOptions
from tuner.space.space import Space
from tuner.verdict import SuggestedRule

_MAX_SIZES, _MAX_RANK, _MAX_FACTORS = 40, 4, 4
_A_GUESS = "a guess: check that it is the same number"
_REFUSED = "change this, or the source: "
_NO_PROD = "the port needs `from math import prod`"
_TWINS = "give a twin its own `expression`, if it spells that number otherwise"


class Size(NamedTuple):
    by: str
    values: Sequence[int]  # for each workload


def sizes_of(space: Space) -> Iterator[Size]:
    """Those that every workload has, the plainest first. No two order the workloads alike."""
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


def suggested_rule(
    space: Space, size: Size, plans: Sequence[Fields | None]
) -> SuggestedRule | None:
    """None if no constant can take a rule. `plans` has one for each workload, or none at all."""
    if not (sites := [c.site for c in space.constants if c.site and len(c.values) > 1]):
        return None if space.command else SuggestedRule(size.by)
    # One that nothing reads may be a copy, and the comment will say so.
    if (fit := next((site for site in sites if not refusal(site, is_twin=True)), None)) is None:
        return None
    if space.op and not is_compiled(space.op.folder):
        spellings = [_in_a_port(space, size.by)]
    else:
        spellings = [(guess, _A_GUESS) for guess in _guesses(size, plans)]
    for expression, comment in spellings:
        if any(not refusal(site._replace(expression=expression)) for site in sites):
            has_twins = any(t.value is not None for c in space.constants for t in c.twins)
            return SuggestedRule(size.by, expression, comment or (_TWINS if has_twins else None))
    expression, comment = spellings[0]
    cause = str(refusal(fit._replace(expression=expression))).removeprefix(
        f"{fit.file.resolve().parent}/"
    )
    return SuggestedRule(
        size.by, expression, comment if comment == _NO_PROD else _REFUSED + " ".join(cause.split())
    )


def _in_a_port(space: Space, by: str) -> tuple[str, str | None]:
    """A port's `plan` has the fields in `workload`."""
    assert space.op is not None
    names = "|".join(names_in(tree_of(by)))
    text = re.sub(rf"\b(?:{names})\b", r"workload.\g<0>", by)
    if not (product := re.fullmatch(r"prod\((\w+)\)", by)):
        return text, None
    sources = [space.op.sources[site.file].decode(errors="replace") for site in space.op_sites]
    for pattern, module in ((r"^from math import .*\bprod\b", ""), (r"^import math\s", "math.")):
        if all(re.search(pattern, source, re.MULTILINE) for source in sources):
            return module + text, None
    ranks = {len({**space.defaults, **w.fields}[product[1]]) for w in space.workloads}
    if len(ranks) == 1:
        return " * ".join(f"workload.{product[1]}[{n}]" for n in range(ranks.pop())), None
    return text, _NO_PROD


def _guesses(size: Size, plans: Sequence[Fields | None]) -> Iterator[str]:
    """A field of the plan that always holds the size is likely named as a variable is."""
    for name in (plans[0] or {}) if len(plans) == len(size.values) else ():
        if [(plan or {}).get(name) for plan in plans] == size.values:
            yield name
    yield size.by if re.fullmatch(r"[\w *]+", size.by) else "size"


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
        values = [*map(RuleOptions(by, 1, space.defaults).size_of, space.workloads)]
    except InputError:
        return None
    return values if len({*values}) > 1 else None
