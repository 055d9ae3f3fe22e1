"""Choose the host sources that define an operator, tile it and infer its outputs.

These register themselves, so no unresolved symbol leads to them.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tuner import socs
from tuner.errors import InputError
from tuner.plan.ascendc.architectures import ARCHITECTURES
from tuner.plan.cpp.trees import Target, Trees
from tuner.source.cpp.tokens import code

_HOST_FOLDERS = {"op_host", "op_tiling"}
_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_TILING = re.compile(r"\.\s*(Set)?Tiling\s*\(")
_SHAPE_INFERENCE = re.compile(r"\.\s*(Set)?InferShape\s*\(")
_INFERENCE = re.compile(r"\.\s*(Set)?Infer(Shape|DataType|OutDataType\w+)\s*\(")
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
    own = [file for file in trees.sources if file.is_relative_to(trees.folder)]
    files = [file for file in own if _is_host(file) and _types_in(trees.read(file))]
    if not files:
        raise InputError(
            f"{trees.folder}: no source in op_host/ defines an operator; "
            "one should have a class derived from OpDef, and add it with OP_ADD"
        )
    return files


def host_sources(trees: Trees, type_: str, family: str) -> HostSources:
    """Where two register the same function, the first stands."""
    target = host_target(family)
    files = [file for file in trees.sources if _is_for(trees, file, target, family)]
    own = {f: code(trees.read(f)) for f in files if f.is_relative_to(trees.folder)}
    tiling, inference = [], []
    for file, text in own.items():
        if _is_other_code(text) or _defines_only_others(text, type_):
            continue
        if _is_host(file) and _is_tiling(text):
            tiling.append(file)
        elif _INFERENCE.search(text):
            inference.append(file)
    tiling.sort(key=lambda file: not set(target.architectures) & set(file.parts))
    inference.sort(key=lambda file: not _is_host(file))

    has_tiling = any(_TILING.search(own[file]) for file in tiling)
    has_inference = any(_SHAPE_INFERENCE.search(own[file]) for file in tiling + inference)
    others = [file for file in files if file not in own and _is_host(file)]
    for file, statement in _registrations(others, type_):
        if _TILING.search(statement):
            tiling += [] if has_tiling else [file]
        elif _INFERENCE.search(statement):
            inference += [] if has_inference else [file]
        elif re.match(r"\w*TILING(?!_DATA)", statement):  # a template, or the library's own macro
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


def _registrations(files: Sequence[Path], type_: str) -> Iterator[tuple[Path, str]]:
    """Statements such as `MACRO(Type, ...)...;`, but none of a second operator of that type."""
    statement = re.compile(rf'^[ \t]*([A-Z_0-9]+\s*\(\s*"?{type_}"?\s*[,)][^;]*)'.encode(), re.M)
    found, twins = [], []
    for file in files:
        with suppress(OSError):
            if type_.encode() in (data := file.read_bytes()):
                found += [
                    (file, text.decode(errors="replace")) for text in statement.findall(data)
                ]
                twins += [_operator_of(file)] if type_ in _types_in(data) else []
    return ((file, text) for file, text in found if _operator_of(file) not in twins)


def _types_in(data: bytes) -> list[str]:
    return _DEFINITION.findall(code(data)) if b"OP_ADD" in data else []


def _operator_of(file: Path) -> Path:
    return [folder for folder in file.parents if folder.name in _HOST_FOLDERS][-1].parent


def _is_host(file: Path) -> bool:
    return not _HOST_FOLDERS.isdisjoint(file.parts) and "op_api" not in file.parts


def _is_for(trees: Trees, file: Path, target: Target, family: str) -> bool:
    """A folder for one architecture may be named after a chip."""
    of_chip = socs.socs_of_chip(file.parent.name) if file.parent.name.startswith("ascend") else ()
    if of_chip and socs.platform_of(of_chip[0])["family"] != family:
        return False
    return not (trees.is_other_architectures(file, target) or trees.is_other_sides(file, target))
