"""Find a kernel's entry, and make it and its tests of the tiling key fit to be compiled here."""

import re
from pathlib import Path
from typing import NamedTuple

from tuner.plan.ascendc.records import Config
from tuner.plan.ascendc.sources import folded
from tuner.plan.cpp.trees import Target, Trees
from tuner.source.cpp.tokens import code

NAME = "standin_kernel"  # an entry's own name may also be the C library's, such as `index`

_ENTRY = re.compile(
    r"(?:\btemplate\s*<(?P<parameters>[^;{}]*?)>[^;{}<>()]*?)?"
    r"\b__global__\b[^;{}]*?\bvoid\s+(?P<name>\w+)\s*\("
)
_PARAMETER = re.compile(r"\s*(?P<declared>[^,=]*\w)(?P<default>\s*=[^,]*)?")
_LAUNCH = re.compile(r"\b[\w:]+\s*(?:<[^;{}()<]*>\s*)?<<<[^;]*")
_KEY_TEST = r"[\s(]*TILING_KEY_IS\s*\([\w\s]+\)[\s)]*"
_KEY_BRANCH = re.compile(rf"\bif(?=\s*\((?:{_KEY_TEST}\|\|)*{_KEY_TEST}\)(?!\s*[&|)]))".encode())
_LATE_DEFAULT = re.compile(
    rb"\bGET_TILING_DATA\s*\((?=[^{}]*?\bREGISTER_TILING_DEFAULT\s*\(([^()\n]+)\))"
)


class Entry(NamedTuple):
    file: Path
    function: str

    def with_parameters_spelled_out(self, data: bytes, included: str) -> bytes:
        """A macro of the `included` code may stand for several template parameters."""
        for match in reversed([*_ENTRY.finditer(code(data))] if b"__global__" in data else ()):
            words = _PARAMETER.finditer(match.string, *match.span("parameters"))
            for word in reversed([*words] if match["name"] == self.function else ()):
                definition = rf"#\s*define\s+{re.escape(word['declared'])}\s((?:\\\n|.)*)"
                if word["declared"].isidentifier() and (macro := re.search(definition, included)):
                    start, end = word.span("declared")
                    data = data[:start] + macro[1].replace("\\\n", " ").encode() + data[end:]
        return data

    def callable_in(self, data: bytes) -> bytes:
        """With the entry under `NAME`, and defaults that decode its template arguments."""
        if b"__global__" not in data:
            return data
        edits = []
        for match in _ENTRY.finditer(code(data)):
            if match["name"] != self.function:
                continue
            parameters = _PARAMETER.finditer(match.string, *match.span("parameters"))
            for index, parameter in enumerate(parameters):
                is_type = parameter["declared"].startswith(("typename", "class"))
                default = f" = STANDIN_{'TYPE' if is_type else 'VALUE'}({index})"
                default += "\n" * (parameter["default"] or "").count("\n")
                edits.append((parameter.end("declared"), parameter.end(), default))
            edits.append((*match.span("name"), NAME))
        for start, end, text in reversed(edits):
            data = data[:start] + text.encode() + data[end:]
        return data


def entry_of(trees: Trees, type_: str, config: Config, target: Target) -> Entry | None:
    """The file and the function that the definition names, or else those named like the type."""
    stem = folded(config.options.get("opFile.value", type_))
    names = [folded(config.options.get("opInterface.value", type_)), folded(type_), stem]
    ranks = {}
    kernels = trees.sources_below("op_kernel") if "opFile.value" in config.options else ()
    named = (Path(f) for f in kernels if folded(f[f.rfind("/") + 1 : f.rfind(".")]) == stem)
    for file in sorted({*trees.own_sources, *named}, key=str):
        is_named, is_own = folded(file.stem) == stem, file.is_relative_to(trees.folder)
        if "op_kernel" not in file.parts or trees.is_other_architectures(file, target):
            continue
        is_common = set(target.architectures).isdisjoint(file.parts)
        functions = [match["name"] for match in _ENTRY.finditer(code(trees.read(file)))]
        # A file that only includes its entry is taken at the definition's word.
        for function in functions or [config.options.get("opInterface.value", file.stem)]:
            rank = [*names, folded(function)].index(folded(function))
            if is_named or (functions and rank < len(names)):
                ranks[Entry(file, function)] = (not is_own, not is_named, is_common, rank)
    return min(ranks, key=ranks.__getitem__, default=None)


def with_constant_branches(data: bytes) -> bytes:
    """So that the templates in the branches for other tiling keys are not instantiated."""
    return _KEY_BRANCH.sub(b"if constexpr", data)


def with_default_tiling_first(data: bytes) -> bytes:
    """CANN's build reads REGISTER_TILING_DEFAULT beforehand, so it may follow its use."""
    return _LATE_DEFAULT.sub(rb"GET_TILING_DATA_WITH_STRUCT(\1,", data)


def without_launches(data: bytes) -> bytes:
    """A kernel's file may also have host code that starts it with <<<...>>>."""
    for launch in [*_LAUNCH.finditer(code(data))] if b"<<<" in data else ():
        blank = re.sub(rb"[^\n]", b" ", data[launch.start() : launch.end()])
        data = data[: launch.start()] + blank + data[launch.end() :]
    return data
