"""Name lookup in C++: whether a token with a constant's name means it, or a namesake.

Where that takes a compiler, the answer is None, as a wrong guess would change what the code does.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.source.cpp.scopes import Declared, Scope, Scopes, scopes_of
from tuner.source.rules import cpp_contexts
from tuner.source.rules.cpp_places import Place
from tuner.source.rules.files import Files

_USED = re.compile(r"using\s+namespace\s+[\w:]*?(\w+)\s*;")


class _Depth(NamedTuple):
    """Of the scope around a read in which a name is found: surely, and at most. -1 if in none."""

    least: float
    most: float


def namesakes(data: bytes, name: str) -> list[Declared]:
    scopes = scopes_of(data) if name.encode() in data else None
    return [each for each in scopes.shared if scopes.words[each.at] == name] if scopes else []


def is_meant(
    own: Declared, scope: Scope, home: Path, file: Path, at: int, files: Files
) -> bool | None:
    """Whether a token of `file` means what `home` declares as `own`, for all of `scope`."""
    place, is_home = Place(file, files, at), file == home
    scopes, words = place.scopes, place.scopes.words
    nearer = () if words[at - 1] in (".", "->", "::") else scopes.locals_at(at)
    if local := next((each for each in nearer if words[each.at] == words[at]), None):
        return is_home and local == own
    is_member = scope.kind == "class"
    if scope.function or _is_declaration(scopes, at):
        return False
    if is_home and at < own.at and not is_member:
        return False
    if words[at + 1] == "=" and scopes.around[at].kind == "[":
        return None  # a lambda's capture, which hides it
    others = [
        each.scope
        for header in (file, *files.included(file))
        for each in namesakes(files.read(header), words[at])
        if (header, each.at) != (home, own.at)
        # Its own file would not compile with a second in its scope, so that one is inactive.
        and not (is_home and header != home and each.scope.path == scope.path)
    ]
    if words[at - 1] in (".", "->"):
        return (None if others else True) if is_member else False
    if words[at - 1] == "::":
        return _is_qualified(scope, [o.path for o in others if not o.function], place, at)
    if not others:
        return True
    mine, *theirs = _depths([scope, *others], place, at)
    if all(mine.least > other.most for other in theirs):
        return True
    return False if any(other.least > mine.most for other in theirs) else None


def _is_declaration(scopes: Scopes, at: int) -> bool:
    """Of a namesake, of a parameter, or of a static member outside its class."""
    scope = scopes.around[at]
    is_call = scope.kind == "(" and scope.function
    return not is_call and any(each.at == at for each in scopes.declared(scope))


def _is_qualified(
    scope: Scope, others: Sequence[tuple[str, ...]], place: Place, at: int
) -> bool | None:
    before = cpp_contexts.qualifier(place.scopes, at)
    last = () if before is None else (place.scopes.words[before],)
    is_mine, is_theirs = scope.path[-1:] == last, any(other[-1:] == last for other in others)
    if not last or any(last[0] in path for path in (scope.path, *others)):
        # If neither has it, `using namespace` or `decltype(x)::` may still lead to either.
        return None if is_mine == is_theirs else is_mine
    text, name = _text(place), re.escape(last[0])
    is_alias = re.search(rf"namespace\s+{name}\s*=|inline\s+namespace\s+{name}\b", text)
    if scope.kind == "class" or is_alias:
        return None if others else True
    is_namespace = re.search(rf"namespace\s+[\w:]*\b{name}\s*{{", text)
    return None if is_namespace and set(_USED.findall(text)) & set(scope.path) else False


def _depths(homes: Sequence[Scope], place: Place, at: int) -> list[_Depth]:
    around, classes = place.scopes.around[at], [scope for _, scope in place.classes]
    here, used = around.path, _USED.findall(_text(place))
    if all(scope.path != here for scope in classes):  # a `using` may have brought its class in
        here = next((scope.path for scope in classes if scope.names == here[-1:]), here)
    derives = any(scope.bases for scope in (*classes, *around.outwards()))

    def depth(home: Scope) -> _Depth:
        path = home.path
        shared = max(n for n in range(len(path) + 1) if path[:n] == here[:n])
        if shared == len(path):
            return _Depth(shared, shared)
        if derives and any(scope.kind == "class" for scope in home.outwards()):
            # Any class may be a base, by an alias. One that depends on a template is not searched.
            return _Depth(-1, len(here) - 0.5)
        return _Depth(-1, shared if path[-1] in used else -1)

    return [*map(depth, homes)]


def _text(place: Place) -> str:
    return b"\n".join(place.texts()).decode("latin-1")
