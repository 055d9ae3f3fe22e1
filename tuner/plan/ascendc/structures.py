"""Find the members of tiling data that is a plain structure.

The source text only suggests names. The compiler tells which are members, and where they lie.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.source.cpp.tokens import code

_ATTRIBUTE = re.compile(r"\balignas\s*\([^;{]*?\)|\b__attribute__\s*\(\([^;{]*?\)\)+|\[\[.*?\]\]")
_BRACE = re.compile(
    r"(?:\b(namespace|struct|class|union)\s+([\w:]+)\s*(?:<[^;{}()]*>\s*)?(?::[^;{}()]*)?)?\{|\}"
)
_TEMPLATE = re.compile(r"\btemplate\s*<[^;{}]*>\s*$")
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
            is_template = bool(_TEMPLATE.search(text, 0, opening.start()))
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
