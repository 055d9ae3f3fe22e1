"""An edit as the lines that it replaces, so that it can be stored."""

import difflib
from collections.abc import Iterable

from tuner.store.tested import Replacement


def replacements(before: bytes, after: bytes) -> tuple[Replacement, ...]:
    old, new = before.splitlines(True), after.splitlines(True)
    if len(old) == len(new):  # tests repeat themselves so much that a diff may pair other lines
        spans = [(n, n + 1, n, n + 1) for n in range(len(old)) if old[n] != new[n]]
    else:
        codes = difflib.SequenceMatcher(None, old, new).get_opcodes()
        spans = [code[1:] for code in codes if code[0] != "equal"]
    return tuple(Replacement(a, b, b"".join(new[c:d]).decode("latin-1")) for a, b, c, d in spans)


def replaced(before: bytes, changes: Iterable[Replacement]) -> bytes:
    lines = before.splitlines(True)
    for change in sorted(changes, key=lambda each: each.start, reverse=True):
        lines[change.start : change.stop] = [change.text.encode("latin-1")]
    return b"".join(lines)
