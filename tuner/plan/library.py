"""What the text of a library says of its operators, with no compiler."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from tuner.io.stamps import content
from tuner.plan.ascendc.sources import is_host, types_in
from tuner.plan.ascendc.users import Users
from tuner.plan.cpp.index import Index, index_of
from tuner.plan.load import check_folder


def operators_under(paths: Iterable[Path]) -> list[Path]:
    """The folders whose op_host/ defines an operator, resolved and in order.

    Below each path, folders of tests, examples, builds and third parties are passed over.
    """
    found = set()
    for path in paths:
        check_folder(path)
        index = index_of((root := path.resolve(),))
        for host in (Path(folder) for folder in index.folders if folder.endswith("/op_host")):
            if "third_party" not in host.relative_to(root).parts and _types(index, host):
                found.add(host.parent)
    return sorted(found)


def types_of(operator: Path) -> list[str]:
    """The operators that a folder defines. Only one of them can be planned."""
    return _types(Index([host := operator.resolve() / "op_host"]), host)


def users_of(file: Path, library: Path, include: Sequence[Path] = ()) -> list[Path]:
    """The folders of all operators whose host code or kernel may be built from a file."""
    return users_in(library, include).of(file)


def users_in(library: Path, include: Sequence[Path] = ()) -> Users:
    """To ask of many files: each call looks whether any file of the library has changed."""
    roots = tuple(tree.resolve() for tree in (library, *include))
    latest = _latest(roots)
    if not (latest and latest[0].is_current):
        latest[:] = [Users(index_of(roots), roots[0])]
    return latest[0]


@lru_cache(maxsize=4)
def _latest(roots: tuple[Path, ...]) -> list[Users]:
    return []


def _types(index: Index, host: Path) -> list[str]:
    files = filter(is_host, map(str, index.sources_in(host)))
    return [*dict.fromkeys(type_ for file in files for type_ in types_in(content(file)))]
