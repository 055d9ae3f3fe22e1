"""Which operators of a library may be built from a file. By text, erring towards too many."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from tuner.ascend.standin import stand_in
from tuner.io.stamps import are_unchanged, content, stamp
from tuner.plan.ascendc.sources import (
    HOST_FOLDERS,
    folded,
    is_host,
    operator_of,
    registrations_in,
    types_in,
)
from tuner.plan.cpp.includes import has_in_order, included_names
from tuner.plan.cpp.index import SOURCES, Index
from tuner.plan.cpp.symbols import Symbols, symbols_in

_ENTRY_FILE = re.compile(rb'"opFile\.value"\s*,\s*"(\w+)"')
_VARIANT = re.compile(r"/(arch\d+|op_host|op_kernel)(?=/)")
_NOT_BUILT = re.compile(r"/(?:op_api|op_kernel_aicpu)/")

_NOT_LINKED = re.compile(r"/(?:op_api|op_graph|op_kernel\w*)/")


class Users:
    """A graph of which file brings in which. An operator's folder brings in its own files."""

    def __init__(self, index: Index, library: Path) -> None:
        self.index, self._library = index, f"{library}/"
        self._files = {file for files in index.by_name.values() for file in files}
        self._stamps: dict[str, Hashable] = {}
        self._includes: dict[str, set[str]] = {}
        self._symbols: dict[str, Symbols] = {}
        self._types: dict[str, set[str]] = defaultdict(set)  # by operator
        self._entries: dict[str, set[str]] = defaultdict(set)  # likewise
        self._homes: dict[str, str | None] = {}
        self._closures: dict[str, set[str]] = {}
        self._needed_by: dict[str, set[str]] = defaultdict(set)

        self._find_operators()
        waiting = [file for file in self._files if not _NOT_BUILT.search(file)]
        while waiting:
            if (file := waiting.pop()) not in self._includes:
                self._read(file)
                waiting += self._includes[file]
        included = ((file, other) for file, own in self._includes.items() for other in own)
        for edges in (included, self._linked(), self._operators_files()):
            for user, used in edges:
                self._needed_by[used].add(user)

    @property
    def is_current(self) -> bool:
        return self.index.is_current and are_unchanged(self._stamps)

    def of(self, file: Path) -> list[Path]:
        found = _reached(str(file.resolve()), self._needed_by)
        return sorted(Path(folder) for folder in found if folder in self._types)

    def _read(self, file: str) -> None:
        self._stamps[file] = stamp(file)
        data = content(file)
        names = (self._meant(os.fsdecode(name), file) for name in included_names(data))
        self._includes[file] = {header for headers in names for header in headers}
        if os.path.islink(file):  # noqa: PTH114
            self._includes[file].add(os.path.realpath(file))
        if not _NOT_LINKED.search(file):
            self._symbols[file] = symbols_in(data)

    def _find_operators(self) -> None:
        """One that is defined in some other way than by OP_ADD is known by its tiling."""
        hosts = [*filter(is_host, self.index.sources_below(*HOST_FOLDERS))]
        for file in hosts:
            if types := types_in(data := content(file)):
                self._types[home := str(operator_of(Path(file)))].update(types)
                self._entries[home].update(
                    map(folded, map(os.fsdecode, _ENTRY_FILE.findall(data)))
                )
        defined = {type_ for types in self._types.values() for type_ in types}
        for file in hosts:
            for type_, statement in registrations_in(file):
                home = str(operator_of(Path(file)))
                is_known = type_ in defined or home not in self.index.operators
                if not is_known and "Tiling(" in statement:
                    self._types[home].add(type_)

    def _meant(self, name: str, includer: str) -> Sequence[str]:
        """All that `Includes` may take, whichever operator, side and architecture it builds."""
        spelling, is_angled = name[1:-1], name[0] == "<"
        if not is_angled:
            beside = os.path.join(includer.rpartition("/")[0], spelling)  # noqa: PTH118
            if (plain := os.path.normpath(beside)) in self._files:
                return [plain]
            if path := next(filter(os.path.isfile, (plain, beside)), None):
                return [os.path.realpath(path)]
        parts = [part for part in spelling.split("/") if part not in ("", ".", "..")]
        named = self.index.by_name.get(parts[-1], ()) if parts else ()
        home, kinds = self._home(includer), defaultdict(list)
        for file in named:
            if file != includer and has_in_order(file.split("/"), parts):
                own = self._home(file)
                kind = "shared" if own is None else "own" if own == home else "other"
                kinds[kind if file.startswith(self._library) else "outside"].append(file)
        others = kinds.pop("other", [])
        if others and not kinds:
            is_foreign = stand_in("host").omits(spelling) and stand_in("kernel").omits(spelling)
            kinds["other"] = [] if is_foreign or (is_angled and len(parts) == 1) else others
        ending = "/".join(["", *parts])
        return [
            file
            for files in kinds.values()
            for file in _nearest([f for f in files if f.endswith(ending)] or files, includer)
        ]

    def _linked(self) -> Iterator[tuple[str, str]]:
        """Each file with the sources that define what it declares."""
        definers = defaultdict(list)
        for source in (file for file in self._symbols if file.endswith(SOURCES)):
            for name in self._symbols[source].defined:
                definers[name].append(source)
        for file, (declared, defined) in self._symbols.items():
            for name in declared - defined:
                sources = definers.get(name, [])
                likely = [source for source in sources if file in self._closure(source)]
                if not (likely or name.endswith("::")):  # a prototype need not be included
                    home = self._home(file)
                    own = [source for source in sources if home and self._home(source) == home]
                    likely = own or _nearest(sources, file)
                yield from ((file, source) for source in likely)
        for source in (file for file in self._includes if file.endswith(SOURCES)):
            headers = self._includes[source] if source in self._symbols else ()
            yield from ((header, source) for header in headers if _stem(header) == _stem(source))

    def _operators_files(self) -> Iterator[tuple[str, str]]:
        """Its own, those that register its type, and a kernel that its definition names."""
        by_type, by_entry = defaultdict(list), defaultdict(list)
        for operator, types in self._types.items():
            for type_ in types:
                by_type[type_].append(operator)
            for entry in self._entries[operator]:
                by_entry[entry].append(operator)
        kernels = self.index.sources_below("op_kernel")
        own_entries = {(self._home(file), folded(_stem(file))) for file in kernels}
        for file in kernels:
            entry = folded(_stem(file))
            yield from ((op, file) for op in by_entry[entry] if (op, entry) not in own_entries)
        for file in self._includes:
            if (home := self._home(file)) and not _NOT_BUILT.search(file):
                yield home, file
            is_linked = file in self._symbols and file.endswith(SOURCES)
            for type_, _ in registrations_in(file) if is_linked else ():
                if type_ not in self._types.get(home or "", ()):
                    yield from ((operator, file) for operator in by_type[type_])

    def _closure(self, source: str) -> set[str]:
        if source not in self._closures:
            self._closures[source] = _reached(source, self._includes)
        return self._closures[source]

    def _home(self, path: str) -> str | None:
        """The folder of the operator that it lies in."""
        if (folder := path.rpartition("/")[0]) not in self._homes:
            is_top = folder in self.index.operators or folder in self._types or not folder
            self._homes[folder] = (folder or None) if is_top else self._home(folder)
        return self._homes[folder]


def _reached(start: str, edges: dict[str, set[str]]) -> set[str]:
    found, waiting = {start}, [start]
    while waiting:
        waiting += (new := edges.get(waiting.pop(), set()) - found)
        found |= new
    return found


def _nearest(files: Iterable[str], origin: str) -> list[str]:
    """For each side and architecture, those that share the most folders with `origin`."""
    variants = defaultdict(list)
    for file in files:
        shared = os.path.commonprefix([file, origin]).count("/")  # noqa: RUF071
        variants[frozenset(_VARIANT.findall(file))].append((shared, file))
    return [file for own in variants.values() for shared, file in own if shared == max(own)[0]]


def _stem(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0]
