"""Where Python reads a constant, and whether an expression has a value there."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from tuner.source import python
from tuner.source.rules.files import Files
from tuner.source.rules.parts import Assignment, Read, Use, Variable, why_changed

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Defining = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_COMPILING = re.compile(r"jit|script|kernel|vectorize|cfunc|prim_func")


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

    def scopes(self, node: ast.AST) -> list[ast.AST]:
        """Those whose names it sees, nearest first."""
        found: list[ast.AST] = []
        for outer, child in self.outwards(node):
            if isinstance(outer, _Comprehension):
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
            if (names := _bound_by(node)) and self._home(node) is scope:
                for name in names:
                    found.setdefault(name, []).append(node)
        return {name: sorted(nodes, key=self.span) for name, nodes in found.items()}

    def _home(self, node: ast.AST) -> ast.AST:
        scopes = self.scopes(node)
        if isinstance(self.parent[node], ast.NamedExpr):
            return next(scope for scope in scopes if not isinstance(scope, _Comprehension))
        return scopes[0]


@lru_cache(maxsize=32)
def module_of(data: bytes) -> Module:
    return Module(data)


def _bound_by(node: ast.AST) -> Sequence[str]:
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


def unfit(data: bytes, name: str, line: int) -> str | None:
    """Why the definition itself can have no rule."""
    if not name.isascii():
        return "its name is not ASCII"
    module = module_of(data)
    target = target_of(module, name, line)
    scope = module.owner(target, name)
    if isinstance(scope, ast.ClassDef):
        return "it is an attribute of a class, which an instance or a subclass may replace"
    stores = (n for n in module.nodes if name in _bound_by(n) and n is not target)
    for other in stores:
        if not isinstance(other, ast.Global | ast.Nonlocal) and module.owner(other, name) is scope:
            return f"it is assigned again on line {getattr(other, 'lineno', line)}"
    statement = next(outer for outer, _ in module.outwards(target) if isinstance(outer, ast.stmt))
    block = module.parent[statement]
    if (
        not isinstance(statement, ast.Assign | ast.AnnAssign)
        or getattr(block, "lineno", 0) == line
    ):
        return "its definition is not a statement with a line of its own"
    return None


def reads(
    file: Path,
    data: bytes,
    home: Path,
    name: str,
    line: int,
    expression: str | None,
    uses: Sequence[Use] = (),
) -> Iterator[Read]:
    """Of the constant that `home` defines on a line. Each of the `uses` is one too."""
    module = module_of(data)
    if file == home:
        scope = module.owner(target_of(module, name, line), name)
        nodes = [*_by_string(module, name)] if scope is module.tree else []
        nodes += ((node, None) for node in _loads(module, name, scope))
    else:
        nodes = [*_imported(module, file, home, name)]
    calls = {use.start for use in uses if use.size is not None}
    for node in module.nodes if calls else ():
        if isinstance(node, ast.Name | ast.Attribute) and _name_start(module, node) in calls:
            nodes.append((node, None))
    for node, obstacle in sorted(nodes, key=lambda pair: module.span(pair[0])):
        scopes = module.scopes(node)
        function = next((getattr(s, "name", "") for s in scopes if isinstance(s, Function)), "")
        cause = obstacle or _why_fixed(module, node)
        if not cause and expression:
            cause = _why_no_value(module, node, expression)
        variables = partial(_variables, module, node)
        yield Read(
            file, getattr(node, "lineno", 1), _name_start(module, node), function, variables, cause
        )


def may_import(file: Path, home: Path, files: Files) -> bool:
    """Of several modules with one name, as each op's `tiling`, a file means the nearest."""
    stem = home.parent.name if home.stem == "__init__" else home.stem
    data, namesake = files.read(file), file.with_name(home.name)
    if file.parent != home.parent:
        if stem.encode() not in data or re.search(rb"from \.%s\b" % stem.encode(), data):
            return False
        parents = re.findall(rb"(\w+)(?:\.| import [\w, ]*?\b)%s\b" % stem.encode(), data)
        is_named = home.parent.name.encode() in parents or home.stem == "__init__"
        if not is_named and (parents or namesake.exists()):
            return False
    with suppress(SyntaxError, ValueError):
        return bool(module_of(data))
    return False


def imports_of(module: Module, home: Path, name: str) -> Iterator[ast.alias]:
    """Each `from home import name`."""
    for node in module.nodes:
        if isinstance(node, ast.ImportFrom) and _is_home(node.module or "__init__", home):
            yield from (alias for alias in node.names if alias.name == name)


def _is_home(dotted: str, home: Path) -> bool:
    own = (home.stem, home.resolve().parent.name) if home.stem == "__init__" else (home.stem,)
    return dotted.rpartition(".")[2] in own


def _name_start(module: Module, node: ast.AST) -> int:
    start, end = module.span(node)
    return end - len(node.attr) if isinstance(node, ast.Attribute) else start


def _loads(module: Module, name: str, scope: ast.AST) -> Iterator[ast.Name]:
    for node in module.nodes:
        is_load = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Name) and is_load and node.id == name:
            yield from [node] if module.owner(node, name) is scope else []


def _by_string(module: Module, name: str) -> Iterator[tuple[ast.AST, str | None]]:
    for node in module.nodes:
        if isinstance(node, ast.Constant) and node.value == name:
            around = module.parent[node]
            if re.match(r"(?:[gs]etattr|globals|vars)\(|.*__dict__", module.text(around)):
                yield node, "it is looked up by a string"


def _imported(
    module: Module, file: Path, home: Path, name: str
) -> Iterator[tuple[ast.AST, str | None]]:
    for alias in (*imports_of(module, home, name), *imports_of(module, home, "*")):
        scope = module.owner(alias, alias.asname or alias.name)
        loads, bound = [*_loads(module, name, scope)], module.bindings(scope).get(name, ())
        if alias.asname:
            yield alias, f"it is imported as {alias.asname}"
        elif file.stem == "__init__" or (alias.name == name and not loads):
            yield alias, "it is imported for other modules to read"
        elif loads and any(each is not alias for each in bound):
            yield alias, "it is imported, and also assigned"
        else:
            yield from ((node, None) for node in loads)
    aliases = (node for node in module.nodes if isinstance(node, ast.alias))
    modules = {a.asname or a.name for a in aliases if _is_home(a.name, home)}
    for node in module.nodes if modules else ():
        match node:
            case ast.Attribute(base, attr) if attr == name and module.text(base) in modules:
                yield node, None if isinstance(node.ctx, ast.Load) else "it is assigned"
    yield from _by_string(module, name) if modules else ()


def _why_fixed(module: Module, node: ast.AST) -> str | None:
    around = [outer for outer, _ in module.outwards(node)]
    if any(isinstance(outer, ast.arguments) for outer in around):
        return "it is in a default argument or an annotation, which is worked out only once"
    if any(isinstance(outer, ast.pattern) for outer in around):
        return "it is in the pattern of a `case`"
    functions = [scope for scope in module.scopes(node) if isinstance(scope, Function)]
    if not functions:
        return "it is read outside any function, once as the module loads"
    for decorator in (
        d for function in functions for d in getattr(function, "decorator_list", ())
    ):
        if _COMPILING.search(text := module.text(decorator).partition("(")[0]):
            return f"it is read in a function that @{text} compiles"
    return None


def _variables(module: Module, node: ast.AST) -> tuple[Variable, ...]:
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
            elif isinstance(scope, _Comprehension) or _bound_at(module, first) <= start:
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
    own = {name for node in nodes for name in _bound_by(node)}
    is_one = not isinstance(nodes[1], ast.Tuple) and not python.comments(expression.encode())
    return [n.id for n in nodes if isinstance(n, ast.Name) and n.id not in own] if is_one else None


def _why_no_value(module: Module, node: ast.AST, expression: str) -> str | None:
    known = {variable.name: variable for variable in _variables(module, node)}
    loops = [o for o, _ in module.outwards(node) if isinstance(o, ast.For | ast.While)]
    in_text = any(isinstance(outer, ast.JoinedStr) for outer, _ in module.outwards(node))
    if in_text and re.search(r"""["'\\\n]""", expression):
        return f"it is read in an f-string, which cannot hold `{expression}`"
    for name in size_names(expression) or ():
        scope = module.owner(node, name)
        bound = module.bindings(scope).get(name, [])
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
            empty = isinstance(value, ast.Constant) or (branches and isinstance(first, ast.Name))
            if cause := why_changed(known[name], empty, changes, module.span(node)[0]):
                return cause
    return None
