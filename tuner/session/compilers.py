"""Which of a machine's compilers a space's build likely runs. It is only for reports."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.source.outline import digest
from tuner.space.space import Space
from tuner.store.environment import Environment, Fact

_COMPILER = re.compile(
    r"((\w+-){2,3})?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|icp?x|nvcc|hipcc|bisheng|ccec)(-[\d.]+)?"
)
_BUILD_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "cmake": ("CMakeLists.txt",)}
_SCRIPTS = (".sh", ".mk", ".cmake")
_MAX_FILES = 20
_MENTION = re.compile(r"(?m)(^|\s)#.*|^\s*(el|else ?)?if(n?eq)?\b.*")  # a comment or a condition
_DEFAULT = re.compile(r"\?=.*|\$\{\w+:?-[^}]*\}")  # the environment goes before it


def likely_compilers(space: Space, environment: Environment, for_npu: bool) -> tuple[str, ...]:
    """Each one's version, or its name where no version was taken. Empty if nothing tells."""
    if not (space.command and space.tree):
        return ()
    facts = environment.facts
    command = os.path.expandvars(space.command.build or space.command.run)
    scripts = _MENTION.sub("", "\n".join(_build_files(command, space.tree.root)))
    files = [*map(Path, environment.files), *(site.file for site in space.sites)]
    variable, usual = _language({file.suffix for file in files if space.command.build})
    names = (
        _named(_DEFAULT.sub("", command), facts)
        or _named(_DEFAULT.sub("", scripts), facts)
        or _chosen_by(variable, facts)
        or _named(f"{command} {scripts}", facts)
        or _installed(facts, usual)
    )
    names += _installed(facts, "bisheng", "ccec")[:1] if for_npu else []
    versions = (facts.get(Fact.VERSION.of(name), "unknown") for name in names)
    texts = (n if text == "unknown" else text for n, text in zip(names, versions, strict=True))
    return tuple(dict.fromkeys(texts))


def _words(text: str) -> list[str]:
    return [*dict.fromkeys(re.findall(r"[\w+./-]+", text.replace(":-", " ")))]


def _named(text: str, facts: Mapping[str, str]) -> list[str]:
    """A bare name is looked for on every machine, so one without a version is not installed."""
    found = (word for word in _words(text) if _COMPILER.fullmatch(Path(word).name))
    return [w for w in found if Fact.VERSION.of(w) in facts or re.search(r"^/|\w\+*-", w)]


def _installed(facts: Mapping[str, str], *names: str) -> list[str]:
    return [name for name in names if Fact.VERSION.of(name) in facts]


def _build_files(command: str, root: Path) -> Iterator[str]:
    """The text of the scripts that the command names, and of its build tools' own files."""
    words = _words(command)
    own = [name for word in words for name in _BUILD_FILES.get(word, ())]
    files = [root / word for word in words if word.endswith(_SCRIPTS)]
    files += [root / folder / name for folder in (".", *words) for name in own]
    for file in [*filter(os.path.isfile, dict.fromkeys(files))][:_MAX_FILES]:
        with suppress(InputError):
            yield textfile.read(file, limits.TOML_BYTES).decode(errors="replace")


def _language(suffixes: set[str]) -> tuple[str, str]:
    """The variable that chooses the compiler of such files, and the usual one."""
    if suffixes & {".cc", ".cpp", ".cxx", ".c++"}:
        return "CXX", "c++"
    return ("CC", "cc") if ".c" in suffixes else ("", "")


def _chosen_by(variable: str, facts: Mapping[str, str]) -> list[str]:
    """Only its digest is stored, and a node's may differ from ours."""
    known = (name.removeprefix(Fact.VERSION.of("")) for name in facts)
    texts = os.environ.get(variable, ""), *known
    stored = facts.get(Fact.VARIABLE.of(variable))
    return next((_named(t, facts) or t.split()[-1:] for t in texts if digest(t) == stored), [])
