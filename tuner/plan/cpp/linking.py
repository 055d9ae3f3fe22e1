"""Compile a recipe's units, and follow unresolved symbols to the other sources that they need."""

import json
import re
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path

from tuner.ascend import standin
from tuner.errors import InputError, NoCompiler
from tuner.plan.cpp.compiler import BuildError, compiler, in_parallel
from tuner.plan.cpp.includes import Includes, Recipe, Unit

_MAX_TRIES = 3  # of sources that seem to define one symbol
_PLACE = re.compile(
    r"^(?:In file included from |\s+from )?(?:\./)?(\d+)/[^:\n]*:(\d+)", re.MULTILINE
)
_ERROR = re.compile(r"^.*?\berror: (.*)", re.MULTILINE)
_MISSING = re.compile(r"(.*): No such file or directory|'(.*)' file not found")


class Linker:
    """It keeps the units that it has found, for builds in which some files are changed."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._includes = recipe, Includes(recipe)
        self._units = {source: self._includes.unit(source) for source in recipe.units}
        self._stubs: dict[str, str] = {}  # what each missing function says when it is called

    @property
    def files(self) -> dict[Path, bytes]:
        """The user's."""
        return {
            file: data
            for unit in self._units.values()
            for file, data in unit.contents.items()
            if file not in self._recipe.generated and not file.is_relative_to(standin.FOLDER)
        }

    def objects(self, changed: Mapping[Path, bytes]) -> list[Path]:
        """All that `link` would begin with."""
        objects, runtime = self._compiled(changed)
        return [*objects, runtime, *self._compiled_stubs()]

    def link(
        self, changed: Mapping[Path, bytes], static: bool = False, after: Sequence[Path] = ()
    ) -> Path:
        """`after` are more objects, whose definitions yield to all others."""
        (objects, runtime), search = self._compiled(changed), _Search(self._recipe)
        while True:
            built = compiler().link([*objects, runtime, *self._compiled_stubs(), *after], static)
            if built.file:
                return built.file
            if not (symbols := [s for s in built.undefined if s not in self._stubs]):
                cause = built.output.strip().splitlines()[0]
                raise BuildError(f"{self._recipe.trees.folder}: it does not link: {cause}")
            objects += self._define(symbols, search, changed)

    def _compiled(self, changed: Mapping[Path, bytes]) -> tuple[list[Path], Path]:
        """The units' objects, and the stand-in's."""
        with in_parallel() as pool:
            runtime = pool.submit(compiler().runtime, self._recipe.target)
            objects = list(pool.map(partial(self._compile, changed), self._units.values()))
        return objects, runtime.result()

    def _define(
        self, symbols: Sequence[str], search: "_Search", changed: Mapping[Path, bytes]
    ) -> list[Path]:
        """New objects that define some of the symbols. With none, the rest get stubs."""
        objects, defined, causes = [], set[str](), dict[str, str]()
        names = dict(zip(symbols, _binutils("c++filt", *symbols).splitlines(), strict=True))
        for symbol, name in names.items():
            sources = search.defining(name, self.files, self._units)
            while symbol not in defined and (source := next(sources, None)):
                try:
                    file = self._compile(changed, unit := self._includes.unit(source))
                except InputError as error:
                    causes.setdefault(symbol, f"whose source does not compile: {error}")
                    continue
                if symbol in (own := _binutils("nm", "--defined-only", "-gP", str(file)).split()):
                    self._units[source] = unit
                    objects.append(file)
                    defined.update(own)
        for symbol, name in names.items() if not objects else ():
            cause = causes.get(symbol, "which neither the stand-in nor any source tree defines")
            if name.endswith((")", ") const")) or name == symbol != name.upper():
                self._stubs[symbol] = f"{_without_parameters(name)}, {cause}"
            else:  # any value for it would be made up
                raise BuildError(f"{self._recipe.trees.folder}: it needs {name}, {cause}")
        return objects

    def _compile(self, changed: Mapping[Path, bytes], unit: Unit) -> Path:
        built = compiler().compile(unit.copies(self._recipe, changed), self._recipe.target)
        if built.file is None:
            raise self._error(built.output, list(unit.contents))
        return built.file

    def _compiled_stubs(self) -> list[Path]:
        lines = ['extern "C" void standin_unsupported(const char*);']
        for number, (symbol, what) in enumerate(self._stubs.items()):
            lines.append(f'void stub{number}() __asm__("{symbol}");')
            text = json.dumps(what, ensure_ascii=False)
            lines.append(f"void stub{number}() {{ standin_unsupported({text}); }}")
        source = {"stubs.cpp": "\n".join(lines).encode(errors="replace")}
        return [*filter(None, [compiler().compile(source, None).file] if self._stubs else [])]

    def _error(self, output: str, files: Sequence[Path]) -> BuildError:
        """The first error, at the nearest line of the user's that led to it."""
        error = _ERROR.search(output)
        cause, at = (error[1], error.start()) if error else (output.strip()[:200], 0)
        if missing := _MISSING.fullmatch(cause):
            cause = f"{missing[1] or missing[2]} was not found; add its tree to `include`"
        own = {file for file in files if self._recipe.trees.exists(file)}
        places = [
            (abs(place.start() - at), file, place[2])
            for place in _PLACE.finditer(output)
            if (file := files[int(place[1])]) in own and not file.is_relative_to(standin.FOLDER)
        ]
        where = "{1}:{2}".format(*min(places)) if places else self._recipe.trees.folder
        return BuildError(f"{where}: {cause}")


class _Search:
    """Finds the sources that seem to define a symbol, by their text."""

    def __init__(self, recipe: Recipe) -> None:
        self._trees, self._target = recipe.trees, recipe.target

    def defining(
        self, name: str, included: Collection[Path], used: Collection[Path]
    ) -> Iterator[Path]:
        *scopes, own = re.findall(r"~?\w+", _without_parameters(name).rpartition(" ")[2]) or [""]
        is_class = name.startswith(("vtable for", "typeinfo for", "VTT for"))
        ending = r"\s*::" if is_class else r"\s*\([^;{]*\)[^;{()]*[{:]" if "(" in name else r"\b"
        words = [word.encode() for word in (own, *scopes[-1:])]
        definition = re.compile(rf"{re.escape(own)}{ending}".encode())

        def fitting(texts: Mapping[Path, bytes]) -> list[Path]:
            found = [
                file
                for file, text in texts.items()
                if all(word in text for word in words) and definition.search(text)
            ]
            found = [file for file in found if file not in used and self._is_eligible(file)]
            return self._trees.nearest_first(found, self._trees.folder / "op_host", self._target)

        stems = {file.stem for file in included}
        beside = fitting(_read([file for file in self._trees.sources if file.stem in stems]))
        yield from beside[:_MAX_TRIES]
        yield from [file for file in fitting(self._texts) if file not in beside][:_MAX_TRIES]

    def _is_eligible(self, file: Path) -> bool:
        trees, target = self._trees, self._target
        return not (
            trees.is_other_architectures(file, target) or trees.is_other_sides(file, target)
        )

    @cached_property
    def _texts(self) -> dict[Path, bytes]:
        return _read(self._trees.sources)


def _read(files: Sequence[Path]) -> dict[Path, bytes]:
    texts = {}
    for file in files:
        with suppress(OSError):
            texts[file] = file.read_bytes()
    return texts


def _without_parameters(name: str) -> str:
    """A demangled name, without its template arguments and ABI tags too."""
    while (shorter := re.sub(r"<[^<>]*>|\[abi:\w+\]", "", name)) != name:
        name = shorter
    return name.replace("(anonymous namespace)::", "").partition("(")[0]


@lru_cache(maxsize=512)  # a path in the cache stands for its content
def _binutils(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        raise NoCompiler(f"{command[0]} is missing or failed; install binutils") from None
