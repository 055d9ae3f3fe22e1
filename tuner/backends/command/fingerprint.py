"""What a space's commands depend on: the files of their tree, and each machine's toolchain."""

import os
import platform
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tuner.backends.command import needs
from tuner.backends.command.process import Limits, run_command
from tuner.source import languages
from tuner.source.outline import digest, file_digest
from tuner.space.schema import CommandTable
from tuner.space.tree import Tree
from tuner.store.environment import Fact

# Logs, notes, caches and our own records change by themselves, and no build reads them.
_IDLE = re.compile(
    r"\.(git|hg|svn|\w+_cache|tuner-.*)|__pycache__|accepted\.json|nohup\.out|.*(\.(log|md|swp)|~)"
)

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "bisheng", "ccec")
_TOOLS = ("ld", "as", "make", "cmake", "ninja", "msprof")
_VARIABLES = (
    "CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD "
    "OMP_NUM_THREADS ASCEND_HOME_PATH ASCEND_OPP_PATH"
)
_SCRIPTS = (".sh", ".py", ".mk", ".cmake")
_DRIVER = Path("/usr/local/Ascend/driver/version.info")
_LIMITS = Limits(timeout=30, seconds=30, output_bytes=2**20)


def tree_digests(tree: Tree, patched: Collection[Path], ours: Collection[Path]) -> dict[str, str]:
    """A digest for each file by relative path, but not the `patched` ones or `ours`."""
    skipped = {os.path.realpath(path) for path in ours}
    followed = {way for relative in patched for way in relative.parents}

    def under(folder: Path) -> Iterator[tuple[str, str]]:
        for entry in sorted(os.scandir(tree.root / folder), key=lambda entry: entry.name):
            relative = folder / entry.name
            idle = _IDLE.fullmatch(entry.name) or entry.path in skipped or relative in patched
            if idle or tree.excludes(relative) or not os.access(entry.path, os.R_OK):
                continue
            if entry.is_dir(follow_symlinks=relative in followed):
                yield from under(relative)
            elif entry.is_file():
                yield _name(relative), file_digest(Path(entry))
            elif entry.is_symlink():
                yield _name(relative), digest(Path(entry).readlink())

    return dict(under(Path()))


def toolchain(command: CommandTable, environment: Mapping[str, str]) -> dict[str, str]:
    """Facts about this machine's tools. Variables are digests, as one may hold a secret."""
    variables = needs.variables_named(command, environment)
    variables |= {name: environment[name] for name in _VARIABLES.split() if name in environment}
    chosen = [environment.get(name, "") for name in ("CC", "CXX")]
    words = [*_words([command.build or "", command.run, *chosen], environment)]
    programs = {
        word: file
        for word in (*words, *(_COMPILERS + _TOOLS if command.build else ("msprof",)))
        if (file := _program(word, environment))
    }
    compilers = {*_COMPILERS, *(word for text in chosen for word in text.split()[-1:])}
    found = [word for word in programs if word in compilers]
    return {
        Fact.PROCESSOR: _processor(),
        **{Fact.VERSION.of(w): text for w, text in _versions(found, environment).items()},
        **{Fact.PROGRAM.of(word): _digest(file) for word, file in programs.items()},
        **{Fact.VARIABLE.of(name): digest(text) for name, text in variables.items()},
        **{Fact.FILE.of(file): file_digest(file) for file in cann_version_files(environment)},
    }


def _name(relative: Path) -> str:
    return os.fsencode(relative).decode(errors="backslashreplace")


def _words(texts: Sequence[str], environment: Mapping[str, str]) -> Iterator[str]:
    for text in texts:
        filled = re.sub(r"\$\{?(\w+)\}?", lambda name: environment.get(name[1], name[0]), text)
        yield from re.findall(r"""[^\s"';&|()<>`=]+""", filled)
        with suppress(ValueError):  # a path with a space is one word only to the shell
            yield from shlex.split(filled)


def _program(word: str, environment: Mapping[str, str]) -> Path | None:
    """A relative path lies in the tree. Other files outside it may be a command's output."""
    if not (path := Path(word)).is_absolute():
        found = os.sep not in word and shutil.which(word, path=environment.get("PATH"))
        return Path(found) if found else None
    code = path.suffix in _SCRIPTS or (path.suffix and languages.is_cpp(path))
    is_file = os.path.isfile(path)  # noqa: PTH113, it never raises
    return path if is_file and (code or os.access(path, os.X_OK)) else None


def _digest(program: Path) -> str:
    status = program.stat()
    return _digest_once(program.resolve(), status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=256)
def _digest_once(program: Path, *_: int) -> str:
    return file_digest(program)


def _versions(compilers: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
    """Each compiler's `--version`, which sees through a wrapper such as ccache."""
    if not compilers:
        return {}
    asks = "".join(f"{shlex.quote(compiler)} --version; printf '\\0'; " for compiler in compilers)
    answers = run_command(asks, Path("/"), environment, _LIMITS, read=True).stdout.split(b"\0")
    lines = (re.search(rb".*\d\.\d.*", answer) for answer in answers)
    texts = (e[0].decode(errors="replace").strip()[:120] if e else "unknown" for e in lines)
    return dict(zip(compilers, texts, strict=False))


def cann_version_files(environment: Mapping[str, str]) -> list[Path]:
    home = environment.get("ASCEND_HOME_PATH")
    files = [*Path(home).glob("version.*"), *Path(home).glob("*/version.info")] if home else []
    return sorted(filter(os.path.isfile, [*files, _DRIVER]))


def _processor() -> str:
    with suppress(OSError):
        facts = Path("/proc/cpuinfo").read_text(errors="replace")
        if found := re.search(r"(?m)^(?:model name|CPU part)\s*: (.*)", facts):
            return f"{os.cpu_count()} x {found[1]}"
    return f"{os.cpu_count()} x {platform.machine()}"
