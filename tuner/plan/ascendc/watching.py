"""Watch what some expressions hold whenever an operator's tiling reads a constant.

One build of a private copy serves them all: each read first prints its expressions.
"""

import codecs
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.plan.cpp import batch
from tuner.plan.cpp.compiler import BuildError
from tuner.source.cpp.scopes import scopes_of
from tuner.source.cpp.tokens import is_name
from tuner.source.languages import line_at
from tuner.source.literals import splice
from tuner.source.rules.cpp_contexts import first_qualifier
from tuner.source.rules.cpp_spellings import Spelling
from tuner.source.rules.parts import Replacement, replacing

_MAX_BUILDS = 4
_SECONDS = 2

# A number is -1 if it is no integer, or has varied within one request. A loop so prints little.
_PRELUDE = r"""#ifndef TUNER_WATCH
#define TUNER_WATCH
namespace tuner_watch {
template <class T> long long number(const T& value) {
    if constexpr (std::is_integral_v<T> && sizeof(T) >= 4) return value;
    return -1;
}
template <class T> bool is_null(const T& value) {
    if constexpr (std::is_constructible_v<bool, const T&>) return !static_cast<bool>(value);
    return false;
}
template <int place, int count> void see(const long long (&now)[count]) {
    static long long known[count];
    static bool was_seen;
    bool is_new = !was_seen;
    for (int n = 0; n < count; ++n) {
        const long long value = !was_seen || known[n] == now[n] ? now[n] : -1;
        is_new |= value != known[n];
        known[n] = value;
    }
    was_seen = true;
    if (!is_new) return;
    std::string line = std::string(getenv("TUNER_REQUEST")) + " " + std::to_string(place);
    for (const long long value : known) line += " " + std::to_string(value);
    dprintf(atoi(getenv("TUNER_OUTPUT")), "%s\n", line.c_str());
}
}
#endif
#line 1
"""


class Place(NamedTuple):
    """Where a constant's name is read."""

    file: Path
    start: int
    name: str


Watched = Mapping[Place, Sequence[Spelling]]
Seen = dict[Place, list[tuple[int, dict[Spelling, int]]]]
"""For each place that was built: the requests that reached it, each with what it found there."""


def watch(
    link: Callable[[Mapping[Path, bytes]], Path],
    files: Mapping[Path, bytes],
    watched: Watched,
    requests: Sequence[str],
) -> Seen:
    """What does not compile is left out. So is a request that the tiling refuses."""
    own = {place: each for place, each in watched.items() if place.file in files}
    for _ in range(_MAX_BUILDS):
        if not own:
            break
        try:
            return _run(link({**files, **_printing(files, own)}), own, requests)
        except BuildError as error:
            own = _without_cause(own, files, str(error))
    return {}


def _printing(files: Mapping[Path, bytes], watched: Watched) -> dict[Path, bytes]:
    edits: dict[Path, list[Replacement]] = defaultdict(list)
    for number, (place, spellings) in enumerate(watched.items()):
        scopes = scopes_of(data := files[place.file])
        at = first_qualifier(scopes, scopes.tokens.at(place.start))
        while scopes.words[at - 1] in (".", "->") and is_name(scopes.words[at - 2]):
            at -= 2
        start, end = scopes.tokens.start(at), place.start + len(place.name)
        numbers = ", ".join(["0LL", *map(_number, spellings)])
        read = data[start:end].decode(errors="replace")
        text = f"(::tuner_watch::see<{number}>({{{numbers}}}), +{read})"
        edits[place.file].append(replacing(start, end, text))
    for file, own in edits.items():
        start = len(codecs.BOM_UTF8) * files[file].startswith(codecs.BOM_UTF8)
        own.insert(0, replacing(start, start, _PRELUDE))
    return {file: splice(files[file], own) for file, own in edits.items()}


def _number(spelling: Spelling) -> str:
    tests = "".join(f"::tuner_watch::is_null({each}) ? -1LL : " for each in spelling.pointers)
    return f"{tests}::tuner_watch::number({spelling.text})"


def _without_cause(
    watched: Watched, files: Mapping[Path, bytes], error: str
) -> dict[Place, Sequence[Spelling]]:
    """Less the spellings that the compiler names, or else the place nearest to its error."""
    lines = {p: re.match(rf"{re.escape(str(p.file))}:(\d+): ", error) for p in watched}
    distances = {
        place: abs(line_at(files[place.file], place.start) - int(line[1]))
        for place, line in lines.items()
        if line
    }
    if not distances:
        return {}
    nearest = min(distances, key=distances.__getitem__)
    named = {*re.findall(r"(\w+)(?:\(\))?'", error)}
    bad = {each for each in watched[nearest] if named.intersection(re.findall(r"\w+", each.text))}
    if not bad:
        return {place: each for place, each in watched.items() if place != nearest}
    return {
        place: [each for each in own if each not in bad or place not in distances]
        for place, own in watched.items()
    }


def _run(program: Path, watched: Watched, requests: Sequence[str]) -> Seen:
    """Each request is a job, and so starts with no state of the last one's."""
    with tempfile.TemporaryFile() as output:
        jobs = [
            ({"TUNER_REQUEST": number, "TUNER_OUTPUT": output.fileno()}, [request])
            for number, request in enumerate(requests)
        ]
        replies = batch.run(program, jobs, _SECONDS, [output.fileno()])
        output.seek(0)
        lines = output.read().split(b"\n")[:-1]
    places, seen = [*watched], Seen({place: [] for place in watched})
    for request, place, _, *numbers in ([*map(int, line.split())] for line in lines):
        if isinstance(replies[request][0], list):
            found = dict(zip(watched[places[place]], numbers, strict=True))
            seen[places[place]].append((request, found))
    return seen
