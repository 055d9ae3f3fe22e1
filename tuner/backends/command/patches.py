"""The bytes that a candidate gives the files of a tree."""

from collections.abc import Mapping
from pathlib import Path

from tuner.backends.command.layout import label, padding
from tuner.backends.command.readers import Readers
from tuner.backends.protocol import BuildRequest
from tuner.piecewise import is_rule, pieces_of
from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.literals import Span
from tuner.source.runtime_constants import RuntimeConstant, read_at_runtime
from tuner.space.space import Constant, Space

SPOILT = "@tunerprobe"  # no compiler takes it, even in an `#if`
_SPOILT_IN_PYTHON = "__import__('os')._exit(1)"  # no `except` hides it


def variable_of(space: Space, key: str) -> str:
    return f"TUNER_VALUE_{key if key.isascii() else space.keys.index(key)}"


def sites_in_tree(space: Space) -> dict[str, list[Site]]:
    """Each constant's sites, with their paths from the tree's top."""
    assert space.tree is not None
    return {
        constant.key: [
            site._replace(file=relative)
            for site in constant.writable_sites
            if (relative := space.tree.relative_path(site.file))
        ]
        for constant in space.constants
    }


class Patches:
    def __init__(
        self,
        space: Space,
        sites: dict[str, list[Site]],
        snapshot: Path,
        settings: Mapping[str, str],
    ) -> None:
        self._space, self._sites, self._snapshot = space, sites, snapshot
        self.files = {site.file for own in sites.values() for site in own}
        self.readers = Readers(snapshot, self.files, settings)
        self._rewritten: set[Path] = set()  # they have to be put back for a later build

    def contents(self, request: BuildRequest) -> dict[Path, bytes]:
        """The patched files. As in `apply`, only a value that changes is rewritten."""
        top, values = self._snapshot, self._space.named(request.candidate)
        # A rule is code, and so is built. A value that is read at start-up takes any rule's place.
        runtime = [key for key in request.runtime_constants if not is_rule(values[key])]
        # Not `space.current`, which may be a reference that the source does not hold.
        current = {constant.key: constant.current for constant in self._space.constants}
        values = {**values, **{key: pieces_of(current[key])[-1].value for key in runtime}}
        changes = (
            (site._replace(file=top / site.file, trees=(top.resolve(),)), value)
            for key, value in values.items()
            if value != current[key]
            for site in self._sites[key]
        )
        edited = {
            file.relative_to(top if file.is_relative_to(top) else top.resolve()): after
            for file, after in edit.contents(edit.prepare(changes)).items()
        }
        self._rewritten = self._rewritten | edited.keys()
        contents = {file: edit.read(top / file) for file in self.files | self._rewritten} | edited
        if request.probe:
            return contents | self._spoilt(request.probe, contents)
        if not runtime:
            return contents

        at_runtime = [
            RuntimeConstant(site, variable_of(self._space, constant.key), _ends(constant))
            for constant in self._space.constants
            if constant.key in runtime
            for site in self._sites[constant.key]
        ]
        readers = {
            reader
            for constant in at_runtime
            for reader in self.readers.includers[constant.site.file]
        }
        changed = read_at_runtime(
            {relative: edit.read(top / relative) for relative in readers} | contents, at_runtime
        )
        self._rewritten = self._rewritten | changed.keys()
        return contents | changed

    def padded(
        self, contents: Mapping[Path, bytes], layout: int, generated: set[Path]
    ) -> dict[Path, bytes]:
        """The files that give the layout. With no unit in the tree, they are the constants'."""
        # A file with no extension may be a script, unless a constant is found there by name.
        sites = (site for own in self._sites.values() for site in own)
        own = {s.file for s in sites if languages.is_cpp(s.file) and (s.file.suffix or not s.at)}
        labelled = {file: contents[file] + label(layout) for file in own}
        return labelled | {
            file: (contents.get(file) or (self._snapshot / file).read_bytes()) + padding(layout)
            for file in self.readers.host_units - generated or own
        }

    def _spoilt(self, key: str, contents: Mapping[Path, bytes]) -> dict[Path, bytes]:
        pieces: dict[Path, set[tuple[Span, str]]] = {}
        for site in self._sites[key]:
            text = _SPOILT_IN_PYTHON if languages.is_python(site.file) else SPOILT
            pieces.setdefault(site.file, set()).add(
                (edit.locate(site, contents[site.file])[1], text)
            )
        return {file: edit.splice(contents[file], own) for file, own in pieces.items()}


def _ends(constant: Constant) -> tuple[int, int]:
    """Of an integer's range. No other kind is read at start-up."""
    ends = (constant.values[0], constant.values[-1], pieces_of(constant.current)[-1].value)
    integers = [end for end in ends if isinstance(end, int)]
    return min(integers, default=0), max(integers, default=0)
