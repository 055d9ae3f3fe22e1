"""Join the findings of every architecture and operator that a constant is built into."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tuner.records import Site
from tuner.session.discover.findings import FamilyFindings, Finding, Findings
from tuner.source.architectures import is_for_family


class Reader(NamedTuple):
    """An operator on one family of chips, and what a constant does there."""

    folder: Path
    family: FamilyFindings
    finding: Finding


@dataclass(frozen=True)
class JointConstant:
    sites: tuple[Site, ...]
    current: int
    readers: Sequence[Reader]  # those whose plans it changes
    values: tuple[int, ...] = ()
    obstacle: str | None = None  # why it is left alone

    @property
    def name(self) -> str:
        return self.sites[0].name

    @property
    def folders(self) -> list[Path]:
        return sorted({reader.folder for reader in self.readers})

    @property
    def why_no_work(self) -> str | None:
        findings = (reader.finding for reader in self.readers)
        return next((each.reason for each in findings if each.outcome == "device_only"), None)


class Library:
    """The findings so far. `users_of` names the operators that may build a file."""

    def __init__(self, users_of: Callable[[Path], Collection[Path]]) -> None:
        self._constants: dict[Path, tuple[int, list[JointConstant]]] = {}  # after so many findings
        self.findings: dict[Path, Findings] = {}
        self.users_of = users_of

    def may_share(self, folder: Path) -> bool:
        return bool(self._neighbours(folder) - {folder})

    def missing_for(self, folder: Path) -> set[Path]:
        """The operators that have to be examined before this one's constants are settled."""
        return self._neighbours(folder) - self.findings.keys()

    def constants_of(self, folder: Path) -> list[JointConstant]:
        """Those that the operator alone could tune."""
        count, joined = self._constants.get(folder, (0, []))
        if count == len(self.findings):  # they are only ever added to
            return joined
        joined = []
        for family in self.findings[folder].families:
            for finding in (each for each in family.constants if each.is_tunable):
                if not any(_overlap(finding.sites, joint.sites) for joint in joined):
                    joined.append(self._joined(Reader(folder, family, finding)))
        self._constants[folder] = len(self.findings), joined
        return joined

    def _neighbours(self, folder: Path) -> set[Path]:
        files = {site.file for joint in self.constants_of(folder) for site in joint.sites}
        return {user for file in files for user in self.users_of(file)}

    def _joined(self, first: Reader) -> JointConstant:
        readers, sites = [first], [*first.finding.sites]
        for site in sites:  # which grows, as another reader may have twins of its own
            for folder, family in self._families(site.file, first.folder):
                for finding in family.constants:
                    is_new = all(finding is not reader.finding for reader in readers)
                    if is_new and _overlap(finding.sites, [site]):
                        readers.append(Reader(folder, family, finding))
                        sites += [own for own in finding.sites if not _overlap([own], sites)]
        acting = [reader for reader in readers if reader.finding.is_tunable]
        distinct = {value for reader in acting for value in reader.finding.values}
        values = sorted(distinct.intersection(*(reader.finding.safe for reader in readers)))
        obstacle = next(self._obstacles(first.folder, sites, readers), None)
        if not (obstacle or values[1:]):
            obstacle = "no other value suits every operator and chip that it is built for"
        return JointConstant((*sites,), first.finding.current, acting, (*values,), obstacle)

    def _obstacles(
        self, home: Path, sites: Sequence[Site], readers: Sequence[Reader]
    ) -> Iterator[str]:
        def whose(folder: Path, family: FamilyFindings | None) -> str:
            if folder == home and family:
                return f"it is also built for {family.socs[0]}"
            return f"it is shared with {folder.name}"

        for file in dict.fromkeys(site.file for site in sites):
            for folder in sorted(self.users_of(file)):
                if (known := self.findings.get(folder)) and not known.families:
                    yield f"{whose(folder, None)}, which cannot be planned: {known.failure}"
            for folder, family in self._families(file, home):
                unbuilt = family.host is None and is_for_family(file, family.family)
                if family.failure and (unbuilt or file in {*(family.host or ()), *family.kernel}):
                    yield f"{whose(folder, family)}, which cannot be planned: {family.failure}"
                if file in family.kernel and all(each.family is not family for each in readers):
                    yield f"{whose(folder, family)}, where only the kernel has it"
        for folder, family, finding in readers:
            if finding.outcome == "refused":
                yield f"{whose(folder, family)}, where {finding.reason}"
        timed = [reader for reader in readers if reader.finding.outcome == "device_only"]
        if timed and len({r.folder for r in readers if r.finding.is_tunable}) > 1:
            cause = f"{timed[0].folder.name} has no modelled time"
            yield f"it is shared, and {cause}: {timed[0].finding.reason}"

    def _families(self, file: Path, home: Path) -> Iterator[tuple[Path, FamilyFindings]]:
        for folder in sorted({home, *self.users_of(file)} & self.findings.keys()):
            yield from ((folder, family) for family in self.findings[folder].families)


def _overlap(some: Sequence[Site], others: Sequence[Site]) -> bool:
    """Their paths are resolved, and each place is always spelt alike."""
    return any(site in others for site in some)
