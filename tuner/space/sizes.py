"""What a `[rule]` could go by, and how the source may spell it. Only here is one suggested."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from keyword import iskeyword
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.plan.load import is_compiled
from tuner.records import Fields
from tuner.space.constraints import with_tuples
from tuner.space.expressions import names_in, tree_of
from tuner.space.rule import RuleOptions
from tuner.space.space import Space
from tuner.verdict import SuggestedRule

_MAX_SIZES, _MAX_RANK, _MAX_FACTORS = 40, 4, 4
_A_GUESS = "a guess: spell that number as the source does where the constants are read"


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


def suggested_rule(space: Space, size: Size, plans: Sequence[Fields | None]) -> SuggestedRule:
    """`plans` has one for each workload, or none at all."""
    if not space.sites:
        return SuggestedRule(size.by)
    if space.op and not is_compiled(space.op.folder):
        expression, comment = _in_a_port(space, size.by)
    else:
        expression, comment = _guess(size, plans), _A_GUESS
    if not comment and any(twin.value is not None for c in space.constants for twin in c.twins):
        comment = "give a twin its own `expression`, if it spells that number otherwise"
    return SuggestedRule(size.by, expression, comment)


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
    return text, "the port needs `from math import prod`"


def _guess(size: Size, plans: Sequence[Fields | None]) -> str:
    """A field of the plan that always holds the size is likely named as a variable is."""
    for name in (plans[0] or {}) if len(plans) == len(size.values) else ():
        if [(plan or {}).get(name) for plan in plans] == size.values:
            return name
    return size.by if re.fullmatch(r"[\w *]+", size.by) else "size"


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
