"""Name the code that has changed since a run. What other files do, only a new timing can show."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from tuner.backends.registry import capabilities_of
from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, git, languages
from tuner.source.outline import digest, file_digest, outline
from tuner.space.dictionary import source_of
from tuner.space.fingerprint import changes, fingerprint
from tuner.space.index import SpaceIndex
from tuner.space.load import read_space_file
from tuner.space.reading import Reading, shortened
from tuner.space.schema import SpaceFile
from tuner.space.space import Space
from tuner.store.environment import Environment, Fact
from tuner.store.runs import RunFolder, RunInfo

_OTHER_CODE = re.compile(
    r"(GNUm|M|m)akefile(\..*)?|CMakeLists\.txt|meson\.build|BUILD|SCons(truct|cript)|Cargo\.toml"
    r"|.*\.(mk|mak|cmake|ninja|bazel|bzl|ac|am|sh|bash|pl|lua|ld|def|[sS]|asm|ptx|ispc|metal|mm?"
    r"|cppm|ixx|txx|pyx|pxd|[fF](90|95|03|08)?|rs|go|zig|jl|java|js|ts|(h|hpp|c|cpp)\.in)"
)
_CODE_WITHOUT_SUFFIX = re.compile(rb"\A#!|(?m:^[ \t]*#[ \t]*(include|define|ifndef|pragma)\b)")
_OBJECTS = (".o", ".obj", ".d", ".gch", ".pch")


def changed_code(
    space: Space, run: RunFolder, written: Sequence[Site], index: SpaceIndex
) -> Iterator[str]:
    """What differs in the code, the commands or the table that the run's times are of."""
    info, old = run.info(), run.environment()
    kind, op = capabilities_of(info.subject.backend), space.op
    if then := info.fingerprint:
        files = then.files
        if kind.analytic:  # the model is asked about its op again, but it cannot vouch for a twin
            twins = {space.spellings[s.file] for s in written if not (op and op.own(s))}
            files = {label: files[label] for label in files if label in twins}
        now = fingerprint(space, index)
        yield from changes(space, replace(then, space=now.space, files=files), now, index)
    if kind.builds:
        ran, has = (
            _commands(read_space_file(f)[1]) for f in (run.path / "space.toml", source_of(space))
        )
        yield from (f"{space.file}: {key} changed" for key in ran if ran[key] != has.get(key))
    if old:
        yield from _changed_table(space, info, old)
        yield from _changed_files(space, old, index)


def tuned_by_others(space: Space, names: Iterable[str], index: SpaceIndex) -> dict[str, str]:
    """For each file of the tree that other spaces tune, a digest that no write-back changes."""
    found = {}
    for name in names:
        assert space.tree is not None
        file = space.tree.root / name
        if sites := [site for _, site in index.others_in(space, file)]:
            with suppress(InputError):  # that space will say what is wrong with it
                found[name] = digest(asdict(outline(file, edit.read(file), sites)))
    return found


def is_build_product(file: Path) -> bool:
    """An object or a program. A library may well be an input of the build."""
    return file.suffix in _OBJECTS or (not file.suffix and _head(file).startswith(b"\x7fELF"))


def _commands(table: SpaceFile) -> dict[str, object]:
    """The keys that say what is built and how it is judged. Limits and ranges may change."""
    keys = "build", "run", "test", "tolerance", "output", "pattern"
    commands = {f"command.{key}": getattr(table.command, key, None) for key in keys}
    places = {
        f"constants.{k}": (c.name or k, c.occurrence, c.at) for k, c in table.constants.items()
    }
    return {**commands, **places, "npu": table.npu}


def _changed_table(space: Space, info: RunInfo, old: Environment) -> Iterator[str]:
    """A table that is not here, as beside a run that was copied, says nothing against it."""
    if then := old.facts.get(Fact.REPLAY_TABLE):
        with suppress(InputError):
            given = info.settings.get("replay")
            table = Path(given) if given else Reading(space.file).path(space.replay or "")
            if table.is_file() and file_digest(table) != then:
                yield f"{table}: the replay table changed"


def _changed_files(space: Space, old: Environment, index: SpaceIndex) -> Iterator[str]:
    if space.tree is None:
        return
    root, ours = space.tree.root, [site.file for site in space.sites]
    for name in _written_by_hand(root, old.files, ours):
        then, now = old.outlines.get(name), tuned_by_others(space, [name], index).get(name)
        # A run that kept no outline cannot tell another space's write-back from an edit.
        if now is None or then not in (None, now):
            yield _how(root / name)
    if space.op:  # the files beside an op that lies outside the tree
        prefix, parent = Fact.FILE.of(""), space.op.folder.resolve().parent
        facts = {k.removeprefix(prefix): d for k, d in old.facts.items() if k.startswith(prefix)}
        files = {name: text for name, text in facts.items() if not Path(name).is_absolute()}
        yield from (_how(parent / name) for name in _written_by_hand(parent, files, ours))


def _written_by_hand(root: Path, digests: Mapping[str, str], ours: Sequence[Path]) -> list[str]:
    """The source and build files that have changed, but not those that a build generates."""
    cmake = [Path(name).parent for name in digests if Path(name).name == "CMakeCache.txt"]
    changed = [
        name
        for name, then in digests.items()
        if _is_code(root / name)
        and file_digest(root / name) != then
        and not any(_is_cmakes(Path(name), folder) for folder in cmake)
        and not _has_recipe(root, Path(name))
    ]
    # Where git ignores even the constants, as in a tree that was unpacked, it tells nothing.
    inside = (file.resolve() for file in ours if file.resolve().is_relative_to(root))
    own = [str(file.relative_to(root)) for file in inside]
    ignored = git.ignored(root, [*changed, *own]) if changed else set()
    return [name for name in changed if name not in ignored or ignored.intersection(own)]


def _is_cmakes(file: Path, build_folder: Path) -> bool:
    if build_folder.parts:
        return file.is_relative_to(build_folder)
    return "CMakeFiles" in file.parts or file.name in ("Makefile", "cmake_install.cmake")


def _has_recipe(root: Path, file: Path) -> bool:
    """Whether a Makefile above the file has a rule that makes it."""
    for folder in file.parents:
        target = re.escape(os.fsencode(file.relative_to(folder)))
        rule = rb"(?m)^([^\s:#=]+ +)*%b( +[^\s:=]+)* *:(?!=).*(;|\n\t)" % target
        with suppress(OSError):
            if re.search(rule, (root / folder / "Makefile").read_bytes()):
                return True
    return False


def _is_code(file: Path) -> bool:
    if "\\x" in str(file) or (file.is_symlink() and not file.is_file()):
        return False  # its stored name or digest is not that of a file
    if _OTHER_CODE.fullmatch(file.name):
        return True
    if file.suffix:
        return languages.is_code(file)
    return b"\0" not in (head := _head(file)) and bool(_CODE_WITHOUT_SUFFIX.search(head))


def _head(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return stream.read(8192)
    return b""


def _how(file: Path) -> str:
    return f"{shortened(file)}: it {'changed' if os.path.lexists(file) else 'is gone'}"
