"""Let one constant's `at` hold the value of another, though a write-back changes that value.

The piece is read as if it had `{*}` there. Once the file has other values, the piece is known by
differing from the file only where other constants stand.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, pieces
from tuner.source.pieces import ANY, Match

_Places = Mapping[Site, Sequence[tuple[int, int]]]  # where each value is, or may be


def loosened(sites: Iterable[Site]) -> dict[Site, Site]:
    """For each site whose `at` holds another's value, the site with `{*}` in its place."""
    by_file = defaultdict(list)
    for site in dict.fromkeys(sites):
        by_file[site.file.resolve()].append(site)
    shared = (own for own in by_file.values() if own[1:] and any(site.at for site in own))
    return {old: new for own in shared for old, new in _in_file(own[0].file, own).items()}


def _in_file(file: Path, sites: Sequence[Site]) -> dict[Site, Site]:
    data, places, options = edit.read(file), dict[Site, list[tuple[int, int]]](), {}
    choices = [choice for site in sites for choice in site.choices]
    parts = {site: pieces.split_at_values(site.at, choices) for site in sites if site.at}

    def loose_matches(site: Site) -> list[Match]:
        every = range(len(parts[site]) // 2)
        return pieces.matches(_passing_over(site, parts[site], every), data)

    for site in sites:
        with suppress(InputError):  # reading the site will say why
            places[site] = [edit.locate(site, data)[1][:2]]
    for site in parts:
        with suppress(InputError):
            options[site] = [] if site in places else loose_matches(site)
    lost = [site for site in options if site not in places]
    while True:
        places |= {site: [match.value for match in options[site]] for site in lost}
        kept = {s: [m for m in options[s] if _fits(s, parts[s], m, data, places)] for s in lost}
        if all(kept[site] == options[site] for site in lost):
            break
        options |= kept

    found = {}
    for site in (site for site in options if len(places[site]) == 1):
        [place] = places[site]
        own = options[site] or [m for m in pieces.matches(site, data) if _meet(m.value, place)]
        if held := [
            s for s in _others_in(own[0].whole, site, places) if not _at(s, place, places)
        ]:
            loose = (match for match in loose_matches(site) if _meet(match.value, place))
            found[site] = _loosened(site, parts[site], next(loose, None), held, data, places)
    return found


def _loosened(
    site: Site,
    parts: Sequence[str],
    match: Match | None,
    held: Sequence[Site],
    data: bytes,
    places: _Places,
) -> Site:
    skipped = match.skipped if match else ()
    tuned = [n for n, span in enumerate(skipped) if _others_in(span, site, places)]
    new = _passing_over(site, parts, tuned)
    is_reached = all(any(_at(other, skipped[n], places) for n in tuned) for other in held)
    if is_reached and (new == site or len(pieces.matches(new, data)) == 1):
        return new
    raise InputError(
        f"{site.file}: the `at` of {site.name} holds the value of {held[0].name}, and would not "
        f"find its place once that changes; write {ANY} for that value, and give more of the "
        "text or an `occurrence`"
    )


def _passing_over(site: Site, parts: Sequence[str], values: Iterable[int]) -> Site:
    """Every second part is a value, and `values` counts those."""
    passed = {2 * n + 1 for n in values}
    return site._replace(at="".join(ANY if n in passed else part for n, part in enumerate(parts)))


def _fits(site: Site, parts: Sequence[str], match: Match, data: bytes, places: _Places) -> bool:
    return all(
        spelt == ANY
        or re.sub(rb"\s", b"", data[slice(*span)]) == "".join(spelt.split()).encode()
        or _others_in(span, site, places)
        for spelt, span in zip(parts[1::2], match.skipped, strict=True)
    )


def _others_in(span: tuple[int, int], site: Site, places: _Places) -> list[Site]:
    return [other for other in places if other != site and _at(other, span, places)]


def _at(site: Site, span: tuple[int, int], places: _Places) -> bool:
    return any(_meet(span, place) for place in places[site])


def _meet(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one == other or (one[0] < other[1] and other[0] < one[1])
