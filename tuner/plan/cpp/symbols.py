"""The functions, classes and variables that a file declares or defines for others, by text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tuner.source.cpp.tokens import code

_DIRECTIVE = re.compile(r"\n[ \t]*#[^\n]*")
_MARK, _BRACE = re.compile(r"[{};]"), re.compile(r"[{}]")
_TRANSPARENT = re.compile(r'(?:\bnamespace\b[\w\s:]*|\bextern\s*"\s*)\Z')
_ARGUMENTS = re.compile(r"<[^<>]*>")
_CALLED = re.compile(r"(?<![\w.])(?:(\w++)\s*+::\s*+)?(~?\w++)\s*+\(")
_CLASS = re.compile(r"\b(?:class|struct)\s+(?:\w+\s+)*?(\w+)\s*(?:final\s*)?(?::[^(]*)?\Z")
_VARIABLE = re.compile(r"\b(?:(\w++)\s*+::\s*+)?(\w++)\s*+(?:\[[^\]]*\]\s*)*\Z")
_CHAINED = re.compile(r"\) ?\.")  # as a registration is
_LOCAL = re.compile(r"\b(?:static|inline|using|typedef|enum|constexpr)\b")


class Symbols(NamedTuple):
    """A member goes by its class, as `Name::`."""

    declared: frozenset[str]
    defined: frozenset[str]


def symbols_in(data: bytes) -> Symbols:
    declared, defined = set[str](), set[str]()
    for head, has_body in _outermost(_DIRECTIVE.sub("\n", "\n" + code(data))):
        head, equals, _ = " ".join(head.split()).replace("operator=", "operator").partition("=")
        if _CHAINED.search(head):
            continue
        while (shorter := _ARGUMENTS.sub("", head)) != head:
            head = shorter
        if has_body and (found := _CLASS.search(head)):
            declared.add(f"{found[1]}::")
            continue
        # What is in capitals is a macro, which may stand before a function with no semicolon.
        function = next((c for c in _CALLED.finditer(head) if not c[2].isupper()), None)
        if not (found := function or _VARIABLE.search(head)) or _LOCAL.search(head):
            continue
        is_default = function and head.count("(") > head.count(")")  # of a parameter
        if not has_body and (is_default or not equals) and (function or "extern" in head):
            declared.add(found[2])
        else:
            # A scope in lower case is likely a namespace.
            defined.update([f"{found[1]}::"] if found[1] else [])
            defined.update([found[2]] if (found[1] or "a").islower() else [])
    return Symbols(frozenset(declared), frozenset(defined))


def _outermost(text: str) -> Iterator[tuple[str, bool]]:
    """Each statement outside classes and functions up to any body, and whether it has one."""
    at = 0
    while mark := _MARK.search(text, at):
        head, at = text[at : mark.start()], mark.end()
        if mark[0] == "}" or (mark[0] == "{" and _TRANSPARENT.search(head)):
            continue
        yield head, mark[0] == "{"
        depth = int(mark[0] == "{")
        for brace in _BRACE.finditer(text, at) if depth else ():
            depth, at = depth + (1 if brace[0] == "{" else -1), brace.end()
            if not depth:
                break
