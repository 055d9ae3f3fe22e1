"""What is in scope at a node of Python, and whether an expression has a value there."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from tuner.source import python
from tuner.source.rules.parts import Assignment, Variable, why_changed

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Defining = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Module:
    def __init__(self, data: bytes) -> None:
        self.data, self.tree, self.span = data, python.parsed(data), python.spans(data)
        self.nodes = [*ast.walk(self.tree)]
        self.parent = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.bindings = cache(self._bindings)

    def text(self, node: ast.AST) -> str:
        return self.data[slice(*self.span(node))].decode(errors="replace")

    def outwards(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node around it, with the child that holds it."""
        while node in self.parent:
            yield self.parent[node], node
            node = self.parent[node]

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer, _ in self.outwards(node) if isinstance(outer, ast.stmt))

    def scopes(self, node: ast.AST) -> list[ast.AST]:
        """Those whose names it sees, nearest first."""
        found: list[ast.AST] = []
        for outer, child in self.outwards(node):
            if isinstance(outer, Comprehension):
                first = outer.generators[0].iter
                if not any(first is inner for _, inner in self.outwards(node)):
                    found.append(outer)
            elif isinstance(outer, ast.Lambda):
                found += [outer] if child is outer.body else []
            elif isinstance(outer, Defining | ast.Module) and isinstance(child, ast.stmt):
                found += [] if found and isinstance(outer, ast.ClassDef) else [outer]
        return found

    def owner(self, node: ast.AST, name: str) -> ast.AST:
        """The scope in which a name is looked up from a node."""
        for scope in self.scopes(node):
            bound = self.bindings(scope).get(name, ())
            if any(isinstance(each, ast.Global) for each in bound):
                break
            if bound and not any(isinstance(each, ast.Nonlocal) for each in bound):
                return scope
        return self.tree

    def _bindings(self, scope: ast.AST) -> dict[str, list[ast.AST]]:
        found: dict[str, list[ast.AST]] = {}
        if isinstance(scope, Function):
            for node in ast.iter_child_nodes(scope.args):
                if isinstance(node, ast.arg):
                    found[node.arg] = [node]
        for node in ast.walk(scope):
            if (names := bound_by(node)) and self._home(node) is scope:
                for name in names:
                    found.setdefault(name, []).append(node)
        return {name: sorted(nodes, key=self.span) for name, nodes in found.items()}

    def _home(self, node: ast.AST) -> ast.AST:
        scopes = self.scopes(node)
        if isinstance(self.parent[node], ast.NamedExpr):
            return next(scope for scope in scopes if not isinstance(scope, Comprehension))
        return scopes[0]


@lru_cache(maxsize=32)
def module_of(data: bytes) -> Module:
    return Module(data)


def bound_by(node: ast.AST) -> Sequence[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return [name]
        case ast.alias(name=name, asname=alias):
            return [alias or name.partition(".")[0]]
        case ast.Global(names) | ast.Nonlocal(names):
            return names
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
            return [node.name]
    return ()


def target_of(module: Module, name: str, line: int) -> ast.Name:
    stores = (n for n in module.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return next(node for node in stores if node.lineno == line and module.text(node) == name)


def variables(module: Module, node: ast.AST) -> tuple[Variable, ...]:
    return (*_each_variable(module, node),)


def _each_variable(module: Module, node: ast.AST) -> Iterator[Variable]:
    start, seen = module.span(node)[0], set()
    for scope in module.scopes(node):
        for name, (first, *_) in reversed(module.bindings(scope).items()):
            if name in seen:
                continue
            seen.add(name)
            if isinstance(first, ast.arg):
                yield Variable(
                    name, "parameter", module.text(first.annotation) if first.annotation else ""
                )
            elif scope is module.tree:
                yield Variable(name, "global")
            elif isinstance(scope, Comprehension) or _bound_at(module, first) <= start:
                yield Variable(name, "local")


def _bound_at(module: Module, node: ast.AST) -> int:
    """An assignment takes effect after its value is worked out."""
    for outer, _ in module.outwards(node):
        if isinstance(outer, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.NamedExpr):
            return module.span(outer)[1]
        if isinstance(outer, ast.For):
            return module.span(outer.iter)[1]
        if isinstance(outer, ast.stmt):
            break
    return module.span(node)[0]


def size_names(expression: str) -> list[str] | None:
    """The variables that an expression reads. None if it is not one expression."""
    try:
        nodes = [*ast.walk(ast.parse(expression.strip(), mode="eval"))]
    except (SyntaxError, ValueError, RecursionError):
        return None
    own = {name for node in nodes for name in bound_by(node)}
    is_one = not isinstance(nodes[1], ast.Tuple) and not python.comments(expression.encode())
    return [n.id for n in nodes if isinstance(n, ast.Name) and n.id not in own] if is_one else None


def why_no_value(module: Module, node: ast.AST, expression: str) -> str | None:
    known = {variable.name: variable for variable in variables(module, node)}
    loops = [o for o, _ in module.outwards(node) if isinstance(o, ast.For | ast.While)]
    in_text = any(isinstance(outer, ast.JoinedStr) for outer, _ in module.outwards(node))
    if in_text and re.search(r"""["'\\\n]""", expression):
        return f"it is read in an f-string, which cannot hold `{expression}`"
    for name in size_names(expression) or ():
        scope = module.owner(node, name)
        bound = module.bindings(scope).get(name, [])
        outer = module.scopes(node)[:-1]
        if hidden := [own[0] for s in outer if (own := _own_bindings(module, s, name))][1:]:
            return f"{name} here hides the {name} of line {getattr(hidden[0], 'lineno', 1)}"
        if name not in known:
            if bound:
                return f"{name} gets its value only on line {getattr(bound[0], 'lineno', 1)}"
            if not hasattr(builtins, name) and "*" not in known:
                return f"{name} is not in scope"
        elif isinstance(scope, Function):
            first, *later = bound
            value = getattr(module.parent[first], "value", None)
            branches = any(isinstance(o, ast.If | ast.Try) for o, _ in module.outwards(first))
            changes = [
                Assignment(
                    _bound_at(module, each),
                    getattr(each, "lineno", 1),
                    any(outer in loops for outer, _ in module.outwards(each)),
                )
                for each in later
            ]
            if not later and (line := _skippable(module, first, node)):
                return f"{name} has no value unless the `if` of line {line} sets it"
            empty = isinstance(value, ast.Constant) or (branches and isinstance(first, ast.Name))
            if cause := why_changed(known[name], empty, changes, module.span(node)[0]):
                return cause
    return None


def _own_bindings(module: Module, scope: ast.AST, name: str) -> Sequence[ast.AST]:
    bound = module.bindings(scope).get(name, ())
    return () if any(isinstance(each, ast.Global | ast.Nonlocal) for each in bound) else bound


def _skippable(module: Module, binding: ast.AST, node: ast.AST) -> int | None:
    """The line of an `if` that holds a binding, and that the node may be reached without."""
    around = {outer for outer, _ in module.outwards(node)}
    for outer, child in module.outwards(binding):
        if isinstance(outer, ast.If) and outer not in around and child is not outer.test:
            other = outer.orelse if child in outer.body else outer.body
            if not (other and isinstance(other[-1], ast.Return | ast.Raise | ast.Continue)):
                return outer.lineno
    return None
