"""The fields of tiling data by name.

The source text only suggests names. The compiler tells which are members, and where they lie.
"""

import math
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tuner.plan.ascendc.records import Layouts, Member, Structure
from tuner.records import Fields
from tuner.source.cpp.tokens import code

CODES = {
    "bool": "?",
    **{f"int{8 * struct.calcsize(letter)}": letter for letter in "bhiq"},
    **{f"uint{8 * struct.calcsize(letter)}": letter for letter in "BHIQ"},
    **{f"float{8 * struct.calcsize(letter)}": letter for letter in "efd"},
}
"""The `struct` module's letter for each dtype."""
_CODES = {f"{dtype}_t": CODES[dtype] for dtype in CODES} | {
    "bool": "?",
    "float": "f",
    "double": "d",
}
_ATTRIBUTE = re.compile(r"\balignas\s*\([^;{]*?\)|\b__attribute__\s*\(\([^;{]*?\)\)+|\[\[.*?\]\]")
_BRACE = re.compile(
    r"(?:\b(namespace|struct|class|union)\s+([\w:]+)\s*(?:<[^;{}()]*>\s*)?(?::[^;{}()]*)?)?\{|\}"
)
_DECLARED = re.compile(r"[\w>*,]\s*\b([A-Za-z_]\w*)\s*(?=[;=\[,{])")
_KEYWORDS = frozenset(
    "auto bool break char const continue do double else enum false float int long noexcept "  # noqa: SIM905
    "nullptr operator return short signed struct this true try union unsigned void".split()
)


class Class(NamedTuple):
    """A struct, a class or a union, as a source has it."""

    name: str  # with its namespaces
    file: Path
    text: str
    is_template: bool


def classes_in(files: Mapping[Path, bytes]) -> list[Class]:
    return [each for file, data in files.items() for each in _classes(file, code(data))]


def _classes(file: Path, text: str) -> Iterator[Class]:
    text, scopes = _ATTRIBUTE.sub(" ", text), list[re.Match[str]]()
    for brace in _BRACE.finditer(text):
        if brace[0] != "}":
            scopes.append(brace)
        elif scopes and (opening := scopes.pop())[1] not in (None, "namespace"):
            name = "::".join(scope[2] for scope in (*scopes, opening) if scope[2])
            is_template = text[: opening.start()].rstrip().endswith(">")
            yield Class(name, file, text[opening.start() : brace.end()], is_template)


def likely_types(name: str, classes: Sequence[Class], operator: Path) -> dict[str, Path]:
    """The type of that name and its file. Data with no name has a type that the kernel shares."""
    if name := name.replace("(anonymous namespace)::", ""):
        files = [each.file for each in classes if each.name == name.partition("<")[0]]
        return {name: files[0]} if files else {}
    return {
        each.name: each.file
        for each in classes
        if each.file.is_relative_to(operator / "op_kernel")
        and "tiling" in each.name.rpartition("::")[2].lower()
        and not each.is_template
    }


def describing_source(types: Mapping[str, Path], classes: Sequence[Class]) -> bytes:
    """C++ that adds the layout of each type, which that file defines, to the `layouts` reply."""
    texts, words = list(types), set[str]()
    for text in texts:
        new = set(re.findall(r"\w+", text)) - words
        words |= new
        texts += [each.text for each in classes if each.name.rpartition("::")[2] in new]
    names = sorted({name for text in texts for name in _DECLARED.findall(text)} - _KEYWORDS)
    finder = f"standin::MemberFinder<{', '.join(f'standin_member_{name}' for name in names)}>"
    lines = [f'#include "{file}"' for file in dict.fromkeys(types.values())]
    lines += [f"#undef {name}\nSTANDIN_MEMBER_NAME({name})" for name in names]
    lines += [
        f"static const char* standin_described_{number} = {finder}::describe<{name}>();"
        for number, name in enumerate(types)
    ]
    return "\n".join(lines).encode(errors="surrogateescape")


def layouts_from(reply: Mapping[str, Any]) -> Layouts:
    structures = {
        name: Structure(each["size"], tuple(Member(**member) for member in each["members"]))
        for name, each in reply["structures"].items()
    }
    return Layouts(structures, reply["registered"])


def decoded(data: bytes, name: str, structures: Mapping[str, Structure]) -> Fields:
    """A structure becomes a table, and an array a list. What lies beyond the data is left out."""

    def size_of(type_: str) -> int:
        return struct.calcsize(_CODES[type_]) if type_ in _CODES else structures[type_].size

    def element(type_: str, offset: int) -> Any:
        if type_ not in _CODES:
            return decoded(data[offset:], type_, structures)
        [value] = struct.unpack_from(f"<{_CODES[type_]}", data, offset)
        return value if math.isfinite(value) else str(value)  # JSON has no such numbers

    fields = {}
    for member, type_, offset, length in structures[name].members:
        size = size_of(type_)
        end = offset + size * (1 if length is None else length)
        if end <= len(data):
            values = [element(type_, at) for at in range(offset, end, size or 1)]
            fields[member] = values[0] if length is None and values else values
    return fields
