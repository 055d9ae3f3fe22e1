"""Let candidates share a NamedTuple class where none of them could tell.

Making one takes longer than all the rest of a module. Each candidate still runs the class's body,
and gets an earlier class only if that body gave the same and the op has no way to change a class.
"""

import ast
import builtins
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from operator import is_
from typing import Any, NamedTuple

_PLAIN = (type(None), bool, int, float, str, bytes)

# What leads to a class, or into one, without its name. So does any `__special__` attribute.
_REFLECTION = frozenset(
    {"type", "getattr", "setattr", "delattr", "vars", "globals", "locals", "eval", "exec"}
    | {"builtins", "gc", "inspect", "attrgetter", "get_type_hints", "_field_defaults"}
    | {"__annotations__", "__builtins__", "__import__", "_getframe"}
)


class _CachedClass(NamedTuple):
    """A class, and what its body gave."""

    record: type
    names: list[str]
    values: list[object]
    annotations: list[tuple[str, object]]


class ClassCache:
    """Keeps the last class that each class statement of one op made."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = frozenset(names)
        self._last: dict[tuple[str, int], _CachedClass] = {}

    def build(self, body: Callable[..., Any], name: str, /, *bases: Any, **keywords: Any) -> Any:
        """Stands in for `__build_class__`."""
        if name in self._names and bases == (NamedTuple,) and not keywords:
            place = body.__code__.co_filename, body.__code__.co_firstlineno
            keywords = {"metaclass": partial(self._make, place)}
        return builtins.__build_class__(body, name, *bases, **keywords)

    def _make(
        self, place: tuple[str, int], name: str, bases: tuple[type], members: dict[str, Any]
    ) -> type:
        own = members.copy()
        del own["__orig_bases__"]
        annotations = [*own.pop("__annotations__", {}).items()]
        names, values, last = [*own], [*own.values()], self._last.get(place)
        # The very same values, since 1, 1.0 and True are equal.
        same = last and last.names == names and all(map(is_, last.values, values))
        if last and same and last.annotations == annotations:
            return last.record
        metaclass: Any = type(bases[0])
        record: type = metaclass(name, bases, members)
        if all(map(_is_plain, values)):  # so it has no method, and no default that can change
            self._last[place] = _CachedClass(record, names, values, annotations)
        return record


@lru_cache(maxsize=64)
def class_cache(sources: tuple[bytes, ...]) -> ClassCache:
    nodes = _syntax_nodes(sources)
    return ClassCache(() if _uses_reflection(nodes) else _untouched(nodes))


def _untouched(nodes: list[ast.AST]) -> set[str]:
    """The classes whose names the op only calls, imports, annotates with or tests for."""
    harmless = {id(use) for node in nodes for use in _harmless_uses(node)}
    names, touched = set[str](), set[str]()
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            (touched if node.decorator_list else names).add(node.name)
        elif id(node) not in harmless:
            touched.update(_mentions(node))
    return names - touched


def _harmless_uses(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, kind]):
            yield kind
        case ast.Call(func=called):
            yield called
        case ast.alias(asname=None):
            yield node
        case ast.arg(annotation=ast.expr() as hint) | ast.FunctionDef(returns=ast.expr() as hint):
            yield from _types_in(hint)
        case ast.AnnAssign(annotation=hint):
            yield from _types_in(hint)


def _types_in(hint: ast.expr) -> Iterator[ast.AST]:
    yield hint
    match hint:
        case ast.Subscript(slice=inner):
            yield from _types_in(inner)
        case ast.BinOp(left=left, right=right):
            yield from (*_types_in(left), *_types_in(right))
        case ast.Tuple(elts=parts):
            yield from (kind for part in parts for kind in _types_in(part))


def _is_plain(value: object) -> bool:
    return type(value) in _PLAIN or (type(value) is tuple and all(map(_is_plain, value)))


def _syntax_nodes(sources: Iterable[bytes]) -> list[ast.AST]:
    """None if a file does not parse. Running that file will report it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [node for data in sources for node in ast.walk(ast.parse(data))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _uses_reflection(nodes: Iterable[ast.AST]) -> bool:
    return any(
        (isinstance(node, ast.Attribute) and node.attr.startswith("__"))
        or not _REFLECTION.isdisjoint(_mentions(node))
        for node in nodes
    )


def _mentions(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return [name]
        case ast.ImportFrom(module=str(name)):
            return [name]
    return []
