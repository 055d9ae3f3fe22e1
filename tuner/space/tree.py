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

    def place_of(self, file: Path) -> Path | None:
        """Its path in a copy, if it gets there. A link out of the tree on its way is copied."""
        ways = file.resolve(), file.parent.resolve() / file.name
        inside = (way.relative_to(self.root) for way in ways if way.is_relative_to(self.root))
        place = next(inside, None) or self._behind_link(ways[0])
        excluded = place and any(map(self.excludes, [place, *place.parents[:-1]]))
        return None if excluded else place

    def excludes(self, place: Path) -> bool:
        """As in .gitignore, a pattern with no slash matches a name at any depth."""
        names, paths = self._patterns
        return bool(names.match(place.name) or paths.match(place.as_posix()))

    def _behind_link(self, real: Path) -> Path | None:
        link = next(filter(self._links_out.__contains__, (real, *real.parents)), None)
        return link and self._links_out[link] / real.relative_to(link)

    @cached_property
    def _links_out(self) -> dict[Path, Path]:
        """Each one's place, by what it leads to. One to a folder around the tree has no end."""
        links: dict[Path, Path] = {}
        waiting = [Path()]
        while waiting:
            folder = waiting.pop()
            with suppress(OSError):
                for entry in sorted(os.scandir(self.root / folder), key=lambda each: each.name):
                    if not entry.is_file(follow_symlinks=False) and not self.excludes(
                        place := folder / entry.name
                    ):
                        if entry.is_symlink():
                            links.setdefault(Path(os.path.realpath(entry)), place)
                        elif entry.is_dir():
                            waiting.append(place)
        return {real: place for real, place in links.items() if not self.root.is_relative_to(real)}

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        names, paths = list[str](), list[str]()
        for each in (each.rstrip("/") for each in self.exclude):
            if "/" in each:
                path = "/" + Path(each).as_posix().lstrip("/")
                paths += [path[1:], path.replace("/**/", "/")[1:]]  # `**` may stand for no folder
            else:
                names.append(each)
        return _any_of(names), _any_of(paths)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)")
