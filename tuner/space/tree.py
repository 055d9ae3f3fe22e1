"""The source tree that a space's commands build."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass(frozen=True)
class Tree:
    root: Path  # with no link in it
    exclude: tuple[str, ...]

    def place_of(self, file: Path) -> Path | None:
        """Its path in a copy, if it gets there. A link out of the tree is copied as a file."""
        for whole in (file.resolve(), file.parent.resolve() / file.name):
            if whole.is_relative_to(self.root):
                place = whole.relative_to(self.root)
                return None if any(map(self.excludes, [place, *place.parents[:-1]])) else place
        return None

    def excludes(self, place: Path) -> bool:
        """As in .gitignore, a pattern with no slash matches a name at any depth."""
        return any(
            fnmatchcase(place.as_posix(), Path(each).as_posix().lstrip("/"))
            if "/" in each.rstrip("/")
            else fnmatchcase(place.name, each.rstrip("/"))
            for each in self.exclude
        )
