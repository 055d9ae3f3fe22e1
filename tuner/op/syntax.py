"""What an op's source shows that it could do, for the short cuts that must go unnoticed."""

import ast
import warnings
from collections.abc import Iterable

# What leads to a class, or into one, without its name. So does any `__special__` attribute.
_REFLECTION = frozenset(
    {"type", "getattr", "setattr", "delattr", "vars", "globals", "locals", "eval", "exec"}
    | {"builtins", "gc", "inspect", "attrgetter", "get_type_hints", "_field_defaults"}
    | {"__annotations__", "__builtins__", "__import__", "_getframe"}
)


def nodes_of(sources: Iterable[bytes]) -> list[ast.AST]:
    """None if a file does not parse. Running that file will report it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [node for data in sources for node in ast.walk(ast.parse(data))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def reflects(nodes: Iterable[ast.AST]) -> bool:
    return any(
        (isinstance(node, ast.Attribute) and node.attr.startswith("__"))
        or not _REFLECTION.isdisjoint(mentions(node))
        for node in nodes
    )


def mentions(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return [name]
        case ast.ImportFrom(module=str(name)):
            return [name]
    return []
