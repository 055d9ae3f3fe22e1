"""Run the machine's C++ compiler, through the cache."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from tuner.ascend.standin import stand_in
from tuner.errors import InputError, NoCompiler, TunerError
from tuner.plan.cpp import cache as compiled
from tuner.plan.cpp.trees import Target

WORKERS_HERE = "_TUNER_WORKERS_HERE"  # a variable that tuner sets for its own workers

_MAX_SECONDS = 900
_FLAGS = ("-std=gnu++17", "-w", "-ffunction-sections", "-fdata-sections", "-fno-strict-aliasing")
# Libraries are written for one compiler's leniencies.
_GCC_FLAGS = ("-fpermissive", "-Wno-narrowing", "-ftrack-macro-expansion=0", "-fno-lifetime-dse")
_CLANG_FLAGS = ("-Wno-everything", "-fdelayed-template-parsing", "-Xclang", "-fno-pch-timestamp")
_ZEROING = ("-ftrivial-auto-var-init=zero", "-DSTANDIN_ZEROES_VARIABLES")
_OLD_CLANG_ZEROING = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"
_DIVISION_TRAP = ("-fsanitize=integer-divide-by-zero", "-fsanitize-undefined-trap-on-error")
# The first of two definitions wins, and symbols are bound once, before the program forks.
_LINK_FLAGS = ("-s", "-Wl,--gc-sections,--no-demangle,-z,muldefs,-z,now,--wrap=malloc")
_GOLD = "-fuse-ld=gold"  # it links these programs in under half the time
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([\w.$]+)")


class BuildError(InputError):
    """An operator's C++ does not compile or link."""


class Built(NamedTuple):
    """What a compiler or a linker made, or else what it said."""

    file: Path | None
    output: str

    @property
    def undefined(self) -> list[str]:
        return list(dict.fromkeys(_UNDEFINED.findall(self.output)))


class Compiler:
    def __init__(self, command: Sequence[str]) -> None:
        self._command = tuple(command)
        program = Path(shutil.which(command[0]) or command[0]).resolve()
        status = program.stat()
        self._identity = self._command, str(program), status.st_size, status.st_mtime_ns

    def has_header(self, spelling: str) -> bool:
        paths = (f"{folder}/{spelling}" for folder in self._system_folders)
        return ".." not in spelling and any(map(os.path.isfile, paths))

    def compile(self, files: Mapping[str, bytes], target: Target | None) -> Built:
        """The first file, after the target's stand-in. It may include the others."""
        flags = [*self._flags, "-I."]
        if target:
            flags += [*target.flags, "-include", str(self._precompiled(target))]
        return self._build([*flags, "-x", "c++", "-c", next(iter(files))], files)

    def runtime(self, target: Target) -> Path:
        """The stand-in's own sources, as one unit, so that its headers are parsed once."""
        standin = stand_in(target.side)
        names = [standin.header, *(name for name in standin.files if name.endswith(".cpp"))]
        files = {"all.cpp": "".join(f'#include "{name}"\n' for name in names).encode()}
        command = [*self._flags, *target.flags, "-O1", "-c", "all.cpp"]
        return self._own(self._build(command, {**files, **standin.files}))

    def link(self, objects: Sequence[Path], static: bool) -> Built:
        """A `static` program links slower and forks faster. Not every machine can make one."""
        arguments = [*map(str, objects), *_LINK_FLAGS]
        if static and (built := self._build([*arguments, "-static"], {})).file:
            return built
        if self._has_gold:
            built = self._build([*arguments, _GOLD], {})
            if built.file or built.undefined:
                return built
        return self._build(arguments, {})

    def _precompiled(self, target: Target) -> Path:
        standin, flags = stand_in(target.side), [*self._flags, *target.flags]

        def make(folder: Path) -> None:
            _write(folder, {**standin.files, "all.h": f'#include "{standin.header}"\n'.encode()})
            done = self._run(
                [*flags, "-x", "c++-header", str(folder / "all.h"), "-o", "all.h.gch"], folder
            )
            self._own(Built(None if done.returncode else folder, done.stdout))

        return compiled.entry((self._identity, flags, _digest_of(target.side)), make) / "all.h"

    def _build(self, arguments: Sequence[str], files: Mapping[str, bytes]) -> Built:
        def make(folder: Path) -> None:
            with tempfile.TemporaryDirectory(dir=folder) as copies:
                _write(Path(copies), files)
                done = self._run([*arguments, "-o", "../built"], Path(copies))
            if done.returncode:
                (folder / "errors").write_text(done.stdout, encoding="utf-8")

        folder = compiled.entry((self._identity, arguments, compiled.digest(files)), make)
        if (errors := folder / "errors").exists():
            return Built(None, errors.read_text(encoding="utf-8"))
        return Built(folder / "built", "")

    def _own(self, built: Built) -> Path:
        if built.file is None:
            lines = built.output.splitlines()
            first = next((line for line in lines if "error" in line), built.output.strip())
            error = NoCompiler(f"{self._command[0]} cannot compile the stand-in headers: {first}")
            error.add_note(built.output)
            raise error
        return built.file

    def _run(self, arguments: Sequence[str], folder: Path) -> subprocess.CompletedProcess[str]:
        """A failure that the machine caused is raised, so that it is not cached."""
        try:
            with _cores():
                done = subprocess.run(
                    [*self._command, *arguments],
                    cwd=folder,
                    env={**os.environ, "LC_ALL": "C"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                    errors="replace",
                    timeout=_MAX_SECONDS,
                )
        except subprocess.TimeoutExpired:
            raise TunerError(f"{self._command[0]} did not end within {_MAX_SECONDS} s") from None
        trouble = re.search(
            r"(?i).*(killed|terminated with|no space left|out of memory).*", done.stdout
        )
        if done.returncode < 0 or (done.returncode and trouble):
            raise TunerError(f"{self._command[0]} failed: {trouble[0] if trouble else 'killed'}")
        return done

    @cached_property
    def _flags(self) -> tuple[str, ...]:
        is_clang = "clang version" in self._description
        flags = [*_FLAGS, *(_CLANG_FLAGS if is_clang else _GCC_FLAGS)]
        for zeroing in (_ZEROING, (*_ZEROING, _OLD_CLANG_ZEROING)):
            if self._build([*zeroing, "-c", "empty.cpp"], {"empty.cpp": b""}).file:
                flags += zeroing
                break
        traps_itself = platform.machine() == "x86_64"
        return (*flags, *(() if traps_itself else _DIVISION_TRAP))

    @cached_property
    def _has_gold(self) -> bool:
        is_chosen = any(word.startswith("-fuse-ld") for word in self._command)
        return not is_chosen and shutil.which("ld.gold") is not None

    @cached_property
    def _system_folders(self) -> list[str]:
        listing = self._description.partition("#include <...> search starts here:")[2]
        return [line.strip() for line in listing.partition("End of")[0].strip().splitlines()]

    @cached_property
    def _description(self) -> str:
        def make(folder: Path) -> None:
            done = self._run(["-x", "c++", "-E", "-v", "-"], folder)
            if done.returncode:
                raise NoCompiler(f"{shlex.join(self._command)} does not work as a C++ compiler")
            (folder / "description").write_text(done.stdout, encoding="utf-8")

        searched = [os.environ.get(name) for name in ("CPATH", "CPLUS_INCLUDE_PATH")]
        folder = compiled.entry((self._identity, searched), make)
        return (folder / "description").read_text(encoding="utf-8")


def compiler() -> Compiler:
    """The one that CXX names, or else the first of the usual ones."""
    return _compiler(os.environ.get("CXX", "").strip(), os.environ.get("PATH"))


@cache
def _compiler(chosen: str, path: str | None) -> Compiler:
    for command in [shlex.split(chosen)] if chosen else [["g++"], ["clang++"], ["c++"]]:
        if shutil.which(command[0], path=path):
            return Compiler(command)
    cause = f"CXX names {chosen}, which was not found" if chosen else "install g++, or set CXX"
    raise NoCompiler(f"a C++ compiler is missing: {cause}")


def in_parallel() -> ThreadPoolExecutor:
    """Workers that share a machine split its cores, as a compiler takes much memory."""
    workers = int(os.environ.get(WORKERS_HERE) or 1)
    return ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // workers, 1))


@cache
def _cores() -> threading.Semaphore:
    """Pools of threads nest, and each compiler needs a few hundred megabytes."""
    return threading.Semaphore(len(os.sched_getaffinity(0)))


@cache
def _digest_of(side: str) -> str:
    files = stand_in(side).files
    return compiled.digest({name: files[name] for name in files if name.endswith(".h")})


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
