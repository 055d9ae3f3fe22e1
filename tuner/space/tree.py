"""The source tree that a space's commands build."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Tree:
    root: Path  # with no link in it
    exclude: tuple[str, ...]

    def relative_path(self, file: Path) -> Path | None:
        """A file's path in a copy of the tree, or None if no copy has it.

        A link out of the tree that leads to the file is copied too.
        """
        ways = file.resolve(), file.parent.resolve() / file.name
        inside = (way.relative_to(self.root) for way in ways if way.is_relative_to(self.root))
        relative = next(inside, None) or self._behind_link(ways[0])
        excluded = relative and any(map(self.excludes, [relative, *relative.parents[:-1]]))
        return None if excluded else relative

    def excludes(self, relative: Path) -> bool:
        """As in .gitignore, a pattern with no slash matches a name at any depth."""
        names, paths = self._patterns
        return bool(names.match(relative.name) or paths.match(relative.as_posix()))

    def _behind_link(self, real: Path) -> Path | None:
        link = next(filter(self._links_out.__contains__, (real, *real.parents)), None)
        return link and self._links_out[link] / real.relative_to(link)

    @cached_property
    def _links_out(self) -> dict[Path, Path]:
        """Each link's path, by its target. Links to a folder around the tree are left out."""
        links: dict[Path, Path] = {}
        waiting = [Path()]
        while waiting:
            folder = waiting.pop()
            with suppress(OSError):
                for entry in sorted(os.scandir(self.root / folder), key=lambda entry: entry.name):
                    if not entry.is_file(follow_symlinks=False) and not self.excludes(
                        relative := folder / entry.name
                    ):
                        if entry.is_symlink():
                            links.setdefault(Path(os.path.realpath(entry)), relative)
                        elif entry.is_dir():
                            waiting.append(relative)
        return {
            real: relative
            for real, relative in links.items()
            if not self.root.is_relative_to(real)
        }

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        names, paths = list[str](), list[str]()
        for stripped in (pattern.rstrip("/") for pattern in self.exclude):
            if "/" in stripped:
                path = "/" + Path(stripped).as_posix().lstrip("/")
                paths += [path[1:], path.replace("/**/", "/")[1:]]  # `**` may stand for no folder
            else:
                names.append(stripped)
        return _any_of(names), _any_of(paths)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)")
