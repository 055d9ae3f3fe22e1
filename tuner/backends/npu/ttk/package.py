"""The custom operator package that a build installed. Without it, the built-in operator runs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tuner.backends.command.commands import Built, Commands
from tuner.socs import is_of_chip

_CUSTOM = "ASCEND_CUSTOM_OPP_PATH"
_INSTALL = 'it must install a custom package there, as with --install-path="$TUNER_PREFIX"'


class PackageCommands(Commands):
    def _environment(self, build: Built, device: str | None) -> dict[str, str]:
        environment = super()._environment(build, device)
        if device is None:  # an installer that is given no path writes here, or else into CANN
            return environment | {_CUSTOM: str(build.prefix)}
        paths = [*map(str, vendors_in(build.prefix)), environment.get(_CUSTOM, "")]
        return environment | {_CUSTOM: ":".join(filter(None, paths))}


def vendors_in(prefix: Path) -> list[Path]:
    vendors = [path for path in prefix.rglob("vendors/*") if path.is_dir()]
    return sorted(vendors or (path.parent for path in prefix.rglob("op_impl"))) or [prefix]


def operators_in(prefix: Path, soc: str) -> dict[str, str | None] | None:
    """The `opInterface` of each type that it has for a SoC. None if it lists none for any."""
    folders = (vendor / "op_impl/ai_core/tbe/config" for vendor in reversed(vendors_in(prefix)))
    if not (files := [file for folder in folders for file in folder.glob("*/*.json")]):
        return None
    found: dict[str, str | None] = {}
    for file in (file for file in files if is_of_chip(soc, file.parent.name)):
        with suppress(OSError, ValueError, AttributeError):
            for type_, entry in json.loads(file.read_bytes()).items():
                found[type_] = entry.get("opInterface", {}).get("value")
    return found


def lacking(prefix: Path, types: list[str], soc: str) -> str | None:
    """Why the kit would not run these operators from this package."""
    if not any(path.is_file() for path in prefix.rglob("*")):
        return f"the build left TUNER_PREFIX empty; {_INSTALL}"
    listed = operators_in(prefix, soc)
    if absent := [type_ for type_ in types if listed is not None and type_ not in listed]:
        return (
            f"the package has no {absent[0]} for {soc}, so the built-in operator would run; "
            "the build must make all of $TUNER_OPS for $TUNER_CHIP"
        )
    return None


def shared_state(environment: Mapping[str, str]) -> dict[Path, int]:
    """When each package in CANN's own folder last changed. All users of the machine run those."""
    opp = environment.get("ASCEND_OPP_PATH")
    with suppress(OSError):
        paths = Path(opp, "vendors").rglob("*") if opp else ()
        return {path: path.lstat().st_ctime_ns for path in paths}
    return {}
