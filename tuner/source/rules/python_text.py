"""A rule's text in Python: write it, and find its parts again."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path

from tuner.source.literals import Definition
from tuner.source.rules import parts
from tuner.source.rules.names import Names
from tuner.source.rules.parts import Mangled, Read, Replacement, Use, replacing
from tuner.source.rules.python_places import Defining, Module, module_of, target_of
from tuner.source.rules.python_reads import imports_of

_TYPES = {bool: "bool", int: "int", float: "float"}


def block(
    file: Path,
    data: bytes,
    constant: Definition,
    names: Names,
    pieces: Sequence[tuple[int, str]],
    reads: Sequence[Read],
) -> Iterator[Replacement]:
    """Add the named values and thresholds, and the function. A piece has its value's text."""
    module = module_of(data)
    target = target_of(module, constant.name, constant.line)
    statement = module.statement(target)
    start = module.span(statement)[0]
    newline, indent = parts.newline_of(data, start), parts.indent_at(data, start)
    declared = module.text(statement.annotation) if isinstance(statement, ast.AnnAssign) else ""
    own = f": {declared}" if declared else ""
    whole = own and (own.partition("[")[0] if "Final" in own else ": int")
    lines = []
    for n, (up_to, value) in enumerate(pieces):
        lines += [f"{names.value(n)}{own} = {value}", f"{names.threshold(n)}{whole} = {up_to}"]
    function = _function_lines(module, constant, names, len(pieces), parts.indent_unit(file, data))
    is_local = module.owner(target, constant.name) is not module.tree
    lines += ["", *function, ""] if is_local else []
    text = "".join(newline + (line and indent + line) for line in lines)
    end = _end_of_line(file, module, statement)
    if is_local:
        yield replacing(end, end, text)
    elif (place := _place(module, start, [r.start for r in reads if r.file == file])) is not None:
        yield replacing(end, end, text)
        yield replacing(place, place, newline.join([*function, "", "", ""]))
    else:
        last = _end_of_line(file, module, module.tree.body[-1])
        tail = newline.join(["", "", "", *function])
        if last == end:
            yield replacing(end, end, text + tail)
        else:
            yield from (replacing(end, end, text), replacing(last, last, tail))


def calls(
    data: bytes, home: Path, names: Names, reads: Sequence[Read], expression: str
) -> Iterator[Replacement]:
    function, module = names.function("snake"), module_of(data)
    for read in reads:
        end = read.start + len(names.constant)
        yield replacing(read.start, end, f"{function}({expression.strip()})")
    for alias in imports_of(module, home, names.constant):
        yield replacing(*module.span(alias), function)


def uses(data: bytes, names: Names, pieces: int) -> Iterator[Use]:
    module, function = module_of(data), names.function("snake")
    for node in module.nodes:
        match node:
            case ast.Call(ast.Name(id=name) | ast.Attribute(attr=name), [size], []):
                if name == function:
                    start = module.span(node.func)[1] - len(name)
                    yield Use(start, module.span(node)[1], names.constant, module.text(size))
            case ast.alias(name=name, asname=None) if name == function:
                yield Use(*module.span(node), names.constant, None)


def function_removal(file: Path, data: bytes, names: Names, pieces: int) -> Replacement | None:
    module, name = module_of(data), names.function("snake")
    own = (n for n in module.nodes if isinstance(n, ast.FunctionDef) and n.name == name)
    if (node := next(own, None)) is None:
        return None
    start, end = module.span(node)
    body = node.body[bool(ast.get_docstring(node)) :]
    size = next((argument.arg for argument in node.args.args), "")
    expected = ast.parse("\n".join(_body(names, pieces, size or "size", " "))).body
    if node.decorator_list or [*map(ast.dump, body)] != [*map(ast.dump, expected)]:
        raise Mangled(start, f"{name} no longer only compares the size with each threshold")
    first, last, _ = parts.removal(file, data, start, end)[0]
    newline = parts.newline_of(data, start).encode()
    is_last = node is module.tree.body[-1]
    before, after = (1, 1) if node.col_offset else (2, 0) if is_last else (0, 2)  # blank lines
    for _ in range(before):
        first -= len(newline) * data.endswith(newline, 0, first)
    for _ in range(after):
        last += len(newline) * data.startswith(newline * 2, last)
    starts_file = first == start
    return replacing(first, last + len(newline) * starts_file)


def statement_span(file: Path, data: bytes, definition: Definition) -> tuple[int, int]:
    module = module_of(data)
    statement = module.statement(target_of(module, definition.name, definition.line))
    return module.span(statement)


def _end_of_line(file: Path, module: Module, statement: ast.stmt) -> int:
    """Past any statements that share its last line."""
    end = module.span(statement)[1]
    ends = sorted(module.span(node)[1] for node in module.nodes if isinstance(node, ast.stmt))
    later = (at + module.data.startswith(b";", at) for at in ends if at >= end)
    found = (parts.line_end(file, module.data, at) for at in later)
    return next((at for at in found if at is not None), len(module.data))


def _place(module: Module, constant: int, reads: Sequence[int]) -> int | None:
    """Above the next function or class and its comments, or an earlier one that reads it."""
    done = 0
    for statement in module.tree.body:
        start, end = module.span(statement)
        is_next = start > constant and isinstance(statement, Defining)
        if is_next or any(start <= read < end for read in reads):
            first = min(
                module.span(n)[0] for n in (statement, *getattr(statement, "decorator_list", ()))
            )
            place = parts.line_start(module.data, first)
            for line in reversed(module.data[done:place].splitlines(True)[1:] if done else []):
                if not line.startswith(b"#"):
                    break
                place -= len(line)
            return place
        done = end
    return None


def _function_lines(
    module: Module, constant: Definition, names: Names, pieces: int, unit: str
) -> list[str]:
    annotated = any(getattr(node, "returns", None) for node in module.nodes)
    returned = _TYPES.get(type(constant.value)) if annotated else None
    size = "size" if names.constant != "size" else "total"
    signature = f"({size}: int) -> {returned}" if returned else f"({size})"
    body = _body(names, pieces, size, unit)
    return [f"def {names.function('snake')}{signature}:", *(unit + line for line in body)]


def _body(names: Names, pieces: int, size: str, unit: str) -> list[str]:
    lines = []
    for n in range(pieces):
        lines += [f"if {size} <= {names.threshold(n)}:", f"{unit}return {names.value(n)}"]
    return [*lines, f"return {names.constant}"]
