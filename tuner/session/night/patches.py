"""A night's patches: each is written once it is known to hold together with the others."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tuner.measure.executor import Executor
from tuner.report.night import NightResult
from tuner.session.night.accepted import AcceptedOffers, Member
from tuner.session.night.folder import NightFolder
from tuner.session.night.offer import Offer, applied_since
from tuner.session.schedule import ScheduledSpace
from tuner.session.settings import Settings
from tuner.writeback.patch_set import PatchSet
from tuner.writeback.patches import Patch


class NightPatches:
    def __init__(
        self, folder: NightFolder, spaces: Iterable[ScheduledSpace], settings: Settings
    ) -> None:
        self._folder, self._settings = folder, settings
        self._set, self._accepted = PatchSet(), AcceptedOffers()
        self._spaces_of = Counter(op for space in spaces for op in space.op_folders)
        self._written: dict[str, Sequence[Patch]] = {}
        self._revised: set[str] = set()

    def can_wait(self, space: ScheduledSpace, result: NightResult, offer: Offer) -> bool:
        """Whether it is better judged at the night's end.

        There no worker waits for the checks, and which patch gives way is no matter of chance.
        """
        is_operator = space.op_folders and space.capabilities.analytic
        if not (is_operator and (member := self._member(space, result, offer))):
            return False
        shared = space.reaches_out or any(self._spaces_of[op] > 1 for op in space.op_folders)
        return shared or self._accepted.meets_others(member)

    def offered(
        self,
        space: ScheduledSpace,
        result: NightResult,
        offer: Offer,
        executor: Executor,
        workers: int | None,
        end: float,
    ) -> NightResult:
        """With its patches, or why it has none. A check needs time before `end`."""
        name, withheld, verdict = space.name, offer.withheld, result.verdict
        is_written = self._settings.apply and not (offer.edits or withheld)
        if is_written and verdict and verdict.test != "failed":
            offer = applied_since(verdict.run, self._folder.counts_since) or offer
        if member := self._member(space, result, offer):
            withheld = self._set.conflict(offer.edits) or self._accepted.objection(
                member, executor, workers, time.monotonic() < end
            )
        result = replace(result, withheld=withheld, applied=offer.applied)
        if withheld or not offer.edits:
            return result
        if member:
            self._accepted.add(member)
        self._revised.update(near := self._set.add(name, offer.edits))
        for each in (*near, name):
            written = self._folder.set_patches(each, self._set.patches_of(each))
            self._written[each] = [replace(patch, data=b"") for patch in written]
        return self.revised(result)

    def take_revised(self) -> set[str]:
        """The earlier spaces whose patches were written again."""
        revised, self._revised = self._revised, set()
        return revised

    def revised(self, result: NightResult) -> NightResult:
        group = self._set.group_of(name := result.space)
        carrier = (
            [p for p in self._written.get(group[0], ()) if p.sources] if group[0] != name else ()
        )
        joined = tuple(other for other in group if other != name)
        return replace(result, patches=self._written.get(name, ()), joined=joined, carrier=carrier)

    def _member(self, space: ScheduledSpace, result: NightResult, offer: Offer) -> Member | None:
        """With `--apply`, a space is tuned on top of the others' changes."""
        if self._settings.apply or not (result.verdict and offer.moved):
            return None
        return Member.of(space.file, result.verdict, offer)
