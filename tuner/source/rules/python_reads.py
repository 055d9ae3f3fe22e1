"""Where Python reads a constant, and why a read cannot go through a rule."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tuner.source.rules.files import Files
from tuner.source.rules.parts import Read, Use, why_unsteady
from tuner.source.rules.python_mutations import mutations, outermost_function
from tuner.source.rules.python_places import (
    Function,
    Module,
    bound_by,
    module_of,
    target_of,
    variables,
    why_no_value,
)

_COMPILING = re.compile(r"jit|script|kernel|vectorize|cfunc|prim_func")


def unfit(data: bytes, name: str, line: int) -> str | None:
    """Why the definition itself can have no rule."""
    if not name.isascii():
        return "its name is not ASCII"
    module = module_of(data)
    target = target_of(module, name, line)
    scope = module.owner(target, name)
    if isinstance(scope, ast.ClassDef):
        return "it is an attribute of a class, which an instance or a subclass may replace"
    stores = (n for n in module.nodes if name in bound_by(n) and n is not target)
    for other in stores:
        if not isinstance(other, ast.Global | ast.Nonlocal) and module.owner(other, name) is scope:
            return f"it is assigned again on line {getattr(other, 'lineno', line)}"
    statement = module.statement(target)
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
    firsts: dict[ast.AST, int] = {}  # by function
    for node, obstacle in sorted(nodes, key=lambda pair: module.span(pair[0])):
        scopes = module.scopes(node)
        function = next((getattr(s, "name", "") for s in scopes if isinstance(s, Function)), "")
        cause = obstacle or _why_fixed(module, node)
        if not cause and expression:
            start = module.span(node)[0]
            first = firsts.setdefault(outermost_function(module, node), start)
            cause = why_no_value(module, node, expression) or why_unsteady(
                expression, mutations(module, node), first, start
            )
        known = partial(variables, module, node)
        yield Read(
            file, getattr(node, "lineno", 1), _name_start(module, node), function, known, cause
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
        match node:
            case ast.Name(id=read, ctx=ast.Load()) if read == name:
                if module.owner(node, name) is scope:
                    yield node


def _by_string(module: Module, name: str) -> Iterator[tuple[ast.AST, str | None]]:
    for node in module.nodes:
        if isinstance(node, ast.Constant) and node.value == name:
            around = module.parent[node]
            if re.match(r"(?:[gs]etattr|globals|vars)\(|.*__dict__", module.text(around)):
                yield node, "it is looked up by a string"
            elif module.text(module.statement(node)).startswith("__all__"):
                yield node, "`__all__` lists it for other modules to read"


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
    for shown in (outer.value for outer in around if isinstance(outer, ast.FormattedValue)):
        if re.match(rb"\s*=", module.data[module.span(shown)[1] :]):
            return "an f-string prints its name"
    functions = [scope for scope in module.scopes(node) if isinstance(scope, Function)]
    if not functions:
        return "it is read outside any function, once as the module loads"
    for decorator in (
        d for function in functions for d in getattr(function, "decorator_list", ())
    ):
        if _COMPILING.search(text := module.text(decorator).partition("(")[0]):
            return f"it is read in a function that @{text} compiles"
    return None
