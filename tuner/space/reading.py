"""The file being read: where its paths lead, and how a problem in it is reported."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tuner.errors import InputError, NoCompiler

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass
class Reading:
    """Resolves one space file's paths, and collects its warnings."""

    file: Path
    warnings: list[str] = field(default_factory=list)
    spellings: dict[Path, str] = field(default_factory=dict)

    def where(self, key: str) -> str:
        return f"{self.file}: {key}"

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Put the file and the key before any `InputError`."""
        try:
            yield
        except (InputError, NoCompiler) as error:
            kind = NoCompiler if isinstance(error, NoCompiler) else InputError
            raise kind(f"{self.where(key)}: {error}") from None

    def warn(self, key: str, cause: str) -> None:
        self.warnings.append(f"{self.where(key)}: {cause}")

    def unset_variable(self, path: str) -> str | None:
        variable = _VARIABLE.match(path)
        return variable[1] if variable and not os.environ.get(variable[1]) else None

    def variable_hint(self, path: str) -> str:
        """The end of a message about a missing path, if a variable gave that path."""
        variable = _VARIABLE.match(path)
        return f"; is {variable[1]}={os.environ[variable[1]]} right?" if variable else ""

    def path(self, text: str) -> Path:
        if unset := self.unset_variable(text):
            raise InputError(f"it needs the variable {unset}, which is not set")
        if variable := _VARIABLE.match(text):
            path = shortened(Path(os.environ[variable[1]] + text[variable.end() :]))
        else:
            path = shortened(self.file.parent / text)
        self.spellings.setdefault(path, text)
        return path


def shortened(path: Path) -> Path:
    """`path` without `..`, and from the working folder if it lies there."""
    whole = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole
