"""What a function of Python changes in place, and so may change a rule's size between reads."""

import ast
import re
from collections.abc import Iterator

from tuner.source.rules.parts import Mutation
from tuner.source.rules.python_places import Comprehension, Function, Module

_RESIZING = re.compile(
    r"(?:append|extend|pop)(?:left|item)?|insert|remove|clear|add|discard|update|resize_?"
)


def outermost_function(module: Module, node: ast.AST) -> ast.AST:
    """The caller has seen that there is one."""
    return [scope for scope in module.scopes(node) if isinstance(scope, Function)][-1]


def mutations(module: Module, read: ast.AST) -> Iterator[Mutation]:
    """Those in the function around a read."""
    loops, closure = _loops(module, read), _closure(module, read)
    for node in ast.walk(outermost := outermost_function(module, read)):
        if not (isinstance(node, ast.expr) and (what := _mutated(module, node, read))):
            continue
        start, statement = module.span(node)[0], module.statement(node)
        end = start if hasattr(statement, "body") else module.span(statement)[1]
        start = start if isinstance(node, ast.Call) else end
        # A variable that a loop assigns may be each round's own, which `why_changed` tells.
        is_name, around = isinstance(node, ast.Name), {outer for outer, _ in module.outwards(node)}
        in_loop = not (is_name or loops.isdisjoint(around))
        is_own = is_name and closure and module.owner(node, what) is not outermost
        is_beside = closure is not None and not is_own and start > module.span(closure)[0]
        is_part = isinstance(node, ast.Attribute) or what[-1] in "[]"
        sets = is_part and isinstance(statement, ast.Assign | ast.AnnAssign)
        yield Mutation(what, node.lineno, start, end, in_loop or is_beside, sets)


def _mutated(module: Module, node: ast.expr, read: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()):
            bound = module.bindings(module.owner(read, name)).get(name, [])
            is_meant = module.owner(node, name) is module.owner(read, name)
            return name if is_meant and bound[:1] != [node] else None  # the first declares it
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return module.text(node)
        case ast.Subscript(base, ast.Slice(), ast.Store()) | ast.Subscript(base, _, ast.Del()):
            return module.text(base)
        case ast.Subscript(_, ast.Constant(str()), ast.Store()):
            return module.text(node)
        case ast.Subscript(base, _, ast.Store()):
            return f"{module.text(base)}["
        case ast.Call(ast.Attribute(base, method)) if _RESIZING.fullmatch(method):
            return module.text(base)
    return None


def _loops(module: Module, read: ast.AST) -> set[ast.AST]:
    """What a `for` iterates over is worked out once."""
    loops = {
        outer
        for outer, child in module.outwards(read)
        if isinstance(outer, ast.While) or (isinstance(outer, ast.For) and child is not outer.iter)
    }
    return {*loops, *(scope for scope in module.scopes(read) if isinstance(scope, Comprehension))}


def _closure(module: Module, read: ast.AST) -> ast.AST | None:
    """The nested function or the generator that holds a read, and may run at any later time."""
    outermost = outermost_function(module, read)
    for scope in reversed(module.scopes(read)):
        is_kept = isinstance(scope, ast.GeneratorExp) and not isinstance(
            module.parent[scope], ast.Call
        )
        if is_kept or (isinstance(scope, Function) and scope is not outermost):
            return scope
    return None
