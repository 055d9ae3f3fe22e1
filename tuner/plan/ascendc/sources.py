"""Choose the host sources that define an operator, tile it and infer its outputs.

These register themselves, so no unresolved symbol leads to them.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tuner import socs
from tuner.errors import InputError
from tuner.io.stamps import content, until_changed
from tuner.plan.cpp.trees import Target, Trees
from tuner.source.architectures import ARCHITECTURES
from tuner.source.cpp.tokens import code

HOST_FOLDERS = ("op_host", "op_tiling")
_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_TILING = re.compile(r"\.\s*(Set)?Tiling\s*\(")
_SHAPE_INFERENCE = re.compile(r"\.\s*(Set)?InferShape\s*\(")
_INFERENCE = re.compile(r"\.\s*(Set)?Infer(Shape|DataType|OutDataType\w+)\s*\(")
_STATEMENT = re.compile(rb'\n[ \t]*+(?=([A-Z_0-9]++\s*\(\s*"?(\w+)"?\s*[,)][^;]*))')
_TEMPLATE = re.compile(r"\w*TILING(?!_DATA)")  # or a macro of the library's own
_MENTION = re.compile(r"Tiling|TILING")
_NEVER_PLANS = re.compile(
    r"\b(aclOpExecutor|aclTensor|OpExecuteContext|TEST_F|IMPLEMT_\w+|int\s+main)\b"
)


class HostSources(NamedTuple):
    tiling: tuple[Path, ...]
    inference: tuple[Path, ...]  # plans can do without these


def host_target(family: str) -> Target:
    return Target("host", ARCHITECTURES[family], ("-O0",))


def definition_sources(trees: Trees) -> list[Path]:
    files = [f for f in trees.own_sources if is_host(str(f)) and types_in(trees.read(f))]
    if not files:
        raise InputError(
            f"{trees.folder}: no source in op_host/ defines an operator; "
            "one should have a class derived from OpDef, and add it with OP_ADD"
        )
    return files


def host_sources(trees: Trees, type_: str, family: str) -> HostSources:
    """Where two register the same function, the first stands."""
    target = host_target(family)
    own = {f: code(trees.read(f)) for f in trees.own_sources if is_for(trees, f, target, family)}
    tiling, inference = [], []
    for file, text in own.items():
        if _is_other_code(text) or _defines_only_others(text, type_):
            continue
        if is_host(str(file)) and _is_tiling(text):
            tiling.append(file)
        elif _INFERENCE.search(text):
            inference.append(file)
    tiling.sort(key=lambda file: not set(target.architectures) & set(file.parts))
    inference.sort(key=lambda file: not is_host(str(file)))

    has_tiling = any(_TILING.search(own[file]) for file in tiling)
    has_inference = any(_SHAPE_INFERENCE.search(own[file]) for file in tiling + inference)
    for file, statement in _registrations(trees, type_):
        if not is_for(trees, file, target, family):
            continue
        if _TILING.search(statement):
            tiling += [] if has_tiling else [file]
        elif _INFERENCE.search(statement):
            inference += [] if has_inference else [file]
        else:
            tiling.append(file)
    return HostSources(tuple(dict.fromkeys(tiling)), tuple(dict.fromkeys(inference)))


def _is_tiling(text: str) -> bool:
    """Libraries register templates in their own ways, so any file that mentions tiling counts."""
    if _DEFINITION.search(text) or _INFERENCE.search(text):
        return bool(_TILING.search(text))
    return bool(_MENTION.search(text))


def _is_other_code(text: str) -> bool:
    """An API wrapper, a test, or inference for the graph engine of old."""
    return bool(_NEVER_PLANS.search(text)) and not _TILING.search(text)


def _defines_only_others(text: str, type_: str) -> bool:
    """A custom operator project has a host file for each of its operators."""
    types = _DEFINITION.findall(text)
    return bool(types) and type_ not in types


def _registrations(trees: Trees, type_: str) -> Iterator[tuple[Path, str]]:
    """Those in other folders, but none of a second operator of that type."""
    hosts = [*filter(is_host, trees.sources_below(*HOST_FOLDERS))]
    for name in hosts:
        for registered, statement in registrations_in(name):
            if registered == type_ and not (file := Path(name)).is_relative_to(trees.folder):
                home = f"{operator_of(file)}/"
                beside = (other for other in hosts if other.startswith(home))
                if not any(type_ in types_in(content(other)) for other in beside):
                    yield file, statement


@until_changed
def registrations_in(data: bytes) -> tuple[tuple[str, str], ...]:
    """Each statement such as `MACRO(Type, ...)...;` that concerns plans, after its type."""
    statements = (
        (type_.decode(), text.decode(errors="replace"))
        for text, type_ in _STATEMENT.findall(b"\n" + data)
        if b"Tiling" in text or b"Infer" in text or b"TILING" in text
    )
    return tuple(
        (type_, text)
        for type_, text in statements
        if _TILING.search(text) or _INFERENCE.search(text) or _TEMPLATE.match(text)
    )


def types_in(data: bytes) -> list[str]:
    """Of the operators that a source defines."""
    return _DEFINITION.findall(code(data)) if b"OP_ADD" in data else []


def operator_of(file: Path) -> Path:
    return [folder for folder in file.parents if folder.name in HOST_FOLDERS][-1].parent


def is_host(file: str) -> bool:
    return ("/op_host/" in file or "/op_tiling/" in file) and "/op_api/" not in file


def is_for(trees: Trees, file: Path, target: Target, family: str) -> bool:
    """A folder for one architecture may be named after a chip."""
    of_chip = socs.socs_of_chip(file.parent.name) if file.parent.name.startswith("ascend") else ()
    if of_chip and socs.platform_of(of_chip[0])["family"] != family:
        return False
    return not (trees.is_other_architectures(file, target) or trees.is_other_sides(file, target))


def folded(name: str) -> str:
    """Libraries differ in where the snake case of a type has its underscores."""
    return name.replace("_", "").lower()
