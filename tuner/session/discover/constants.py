"""The numbers in an operator's host code that may be worth an experiment, with their twins."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.session.discover.screening import Usage, fact_by_name, fact_by_use, is_queue_depth
from tuner.source import edit, languages
from tuner.source.cpp.declarations import enumerations
from tuner.source.cpp.expressions import evaluate
from tuner.source.cpp.operands import function_bodies, number_spans, subject_of
from tuner.source.cpp.tokens import Tokens, decoded, is_name
from tuner.source.knobs import stem_of
from tuner.source.literals import Definition
from tuner.source.pieces import ANY
from tuner.source.rules.written import without_rules
from tuner.space import hazards

_MIN_LITERAL = 16
_MAX_CONTEXT = 8  # tokens of a piece, on each side of its value
_BREAK = re.compile(r"[\r\n]|//|/\*|\*/")  # a piece stays in one line of code
_NUMBER = re.compile(r"\b\d[\w'.]*")  # another one in a piece may be tuned too


@dataclass(frozen=True)
class SourceConstant:
    """A number and its copies. They change together."""

    sites: tuple[Site, ...]  # the host's come first
    current: int
    in_kernel: bool = False
    is_built: bool = False  # whether each of its values may take a build
    fact: str | None = None  # what its uses show it to be, if that rules it out

    @property
    def name(self) -> str:
        return self.sites[0].name

    def holds(self, value: int) -> bool:
        return not any(hazards.definition_at(site).misfit(value) for site in self.sites)


def source_constants(
    host: Mapping[Path, bytes], kernel: Mapping[Path, bytes]
) -> list[SourceConstant]:
    """Of one architecture's files. Those that the host never reads are left out."""
    usage, plain = Usage(host), without_rules(host)
    named = [*_named(plain, without_rules(kernel), usage if plain == host else Usage(plain))]
    return named + [each for file, data in host.items() for each in _bare(file, data, usage)]


def _named(
    host: Mapping[Path, bytes], kernel: Mapping[Path, bytes], usage: Usage
) -> Iterator[SourceConstant]:
    copies: dict[tuple[str, int], list[Site]] = defaultdict(list)
    enumerators = set()
    for file, data in {**host, **kernel}.items():
        for site, found in _integers(file, data, usage if file in host else None):
            copies[key := (stem_of(site.name), int(found.value or 0))].append(site)
            if found.kind == "enumerator":
                enumerators.add(key)
    for (stem, value), sites in copies.items():
        name, in_kernel = sites[0].name, any(site.file in kernel for site in sites)
        is_depth = in_kernel and is_queue_depth(name, value)
        if sites[0].file not in host or not (is_depth or value > 1):
            continue
        if not (roles := usage.roles(name)) or (not is_depth and fact_by_name(name, value)):
            continue
        fact = None if is_depth else fact_by_use(roles, value, name)
        if not fact and hazards.pinned(sites):
            fact = "pinned by a static_assert"
        is_built = in_kernel or (stem, value) in enumerators
        yield SourceConstant(tuple(sites), value, in_kernel, is_built, fact)


def _integers(file: Path, data: bytes, usage: Usage | None) -> Iterator[tuple[Site, Definition]]:
    """With a `usage`, also the variables outside its functions, such as a member's default."""
    definitions = _definitions(file, data)
    counts, seen = Counter(each.name for each in definitions), Counter[str]()
    kinds = {each.name for each in definitions if each.kind == "enumerator"}
    if kinds:  # the members of an enum with a name are kinds, not amounts
        unnamed = (enum for enum in enumerations(data) if not is_name(enum.name))
        kinds -= {member for enum in unnamed for member in enum.members}
    for each in definitions:
        seen[each.name] += 1
        if not (each.literal and type(each.value) is int) or each.name in kinds:
            continue
        if each.kind != "variable" or (usage and not usage.is_local(file, each.literal.start)):
            occurrence = seen[each.name] if counts[each.name] > 1 else None
            yield Site(file, each.name, occurrence, kind="int"), each


def _definitions(file: Path, data: bytes) -> Sequence[Definition]:
    with suppress(InputError):  # it compiles, but it is beyond our reader
        return edit.definitions(file, data) if languages.is_cpp(file) else ()
    return ()


def _bare(file: Path, data: bytes, usage: Usage) -> Iterator[SourceConstant]:
    """Equal literals in one function are taken to mean the same."""
    tokens, definitions = usage.tokens(file), _definitions(file, data)
    named = [d.span for d in definitions if d.span and d.literal and d.kind in ("const", "macro")]
    bodies = [*function_bodies(tokens)]
    alike: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for first, stop in number_spans(tokens):
        number = evaluate(tokens, first, stop, {}, {})
        if not number or number.value < _MIN_LITERAL or _is_unit(tokens, first, stop):
            continue
        body = next((body for body in bodies if first in body), None)
        if body and not any(start <= tokens.start(first) < end for start, end in named):
            alike[body.start, number.value].append((first, stop))
    for (body_start, value), spans in alike.items():
        if (body_start, value - 1) in alike:  # as in `(n + 1023) / 1024`, where both must change
            continue
        used = {span: usage.roles_at(file, *span) for span in spans}
        spans = [span for span in spans if used[span] != {"message"}]
        if not spans or fact_by_use({role for span in spans for role in used[span]}, value):
            continue
        subject, is_compared = subject_of(tokens, *spans[0])
        if fact_by_name(name := decoded(subject).strip("_") or "size", value):
            continue
        name += "_threshold" * is_compared
        sites = [_site(Site(file, name, kind="int"), data, tokens, *span) for span in spans]
        if all(sites):
            yield SourceConstant(tuple(filter(None, sites)), value)


def _is_unit(tokens: Tokens, first: int, stop: int) -> bool:
    """As in `KIB * 1024`, or `1 << bits`."""
    around = {tokens.words[first - 1], tokens.words[stop]}
    is_kilo = tokens.words[first].startswith(("1024", "1000")) and stop == first + 1
    return "<<" in around or "&" in around or (is_kilo and "*" in around)


def _site(site: Site, data: bytes, tokens: Tokens, first: int, stop: int) -> Site | None:
    """With enough of the text around the literal to find it again."""
    start, end = tokens.start(first), tokens.end(stop - 1)
    suffix = re.search(rb"[uUlL]*\Z", data[start:end]) if stop == first + 1 else None
    hole = "{}" + (suffix[0].decode() if suffix else "")
    for count in range(2, _MAX_CONTEXT):
        left = data[tokens.start(max(first - count, 0)) : start].decode("latin-1")
        right = data[end : tokens.end(min(stop + count - 2, tokens.count - 1))].decode("latin-1")
        sides = _BREAK.split(left)[-1], _BREAK.split(right)[0]
        piece = hole.join(_NUMBER.sub(ANY, side) for side in sides).strip()
        if piece.isascii() and _finds(site := site._replace(at=piece), data, start):
            return site
    numbered = (site._replace(occurrence=number) for number in range(1, _MAX_CONTEXT))
    return next((each for each in numbered if site.at and _finds(each, data, start)), None)


def _finds(site: Site, data: bytes, start: int) -> bool:
    try:
        return edit.locate(site, data)[1].overlaps(start, start + 1)
    except InputError:
        return False
