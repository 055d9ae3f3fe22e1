"""An operator's programs, each built when it is first needed, and what they have answered."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from tuner.plan.ascendc.host import Host
from tuner.plan.ascendc.kernel import Job, Kernel
from tuner.plan.ascendc.records import Call, Count, Definition, HostPlan, Platform, Uncounted
from tuner.plan.cpp.trees import Trees
from tuner.plan.planner import UNASKED, Effort, Values
from tuner.records import Failure, Site

T = TypeVar("T")
Counted = Count | Uncounted | Failure


class Launch(NamedTuple):
    """A call, with the plan that some values gave it."""

    values: Values
    call: Call
    plan: HostPlan


class Builds:
    def __init__(self, trees: Trees, definition: Definition) -> None:
        self._trees, self._definition = trees, definition
        self._hosts: dict[str, Host] = {}  # by family
        self._kernels: dict[str, Kernel] = {}  # by chip
        self._is_read: dict[tuple[str, Site], bool] = {}
        self._counts: dict[Hashable, Counted] = {}
        self._planned = 0

    @property
    def effort(self) -> Effort:
        return Effort(sum(side.builds for side in self._sides), len(self._counts), self._planned)

    @property
    def files(self) -> dict[Path, bytes]:
        return {file: data for side in self._sides for file, data in side.files.items()}

    @property
    def _sides(self) -> list[Host | Kernel]:
        return [*self._hosts.values(), *self._kernels.values()]

    def host(self, platform: Platform) -> Host:
        if (family := platform.family) not in self._hosts:
            self._hosts[family] = Host(self._trees, self._definition, family)
        return self._hosts[family]

    def kernel(self, platform: Platform) -> Kernel:
        if (chip := platform.chip) not in self._kernels:
            self._kernels[chip] = Kernel(self._trees, self._definition, chip, platform.family)
        return self._kernels[chip]

    def plans(
        self, jobs: Sequence[tuple[Values, Sequence[Call]]], seconds: float
    ) -> list[list[HostPlan | Failure]]:
        plans: list[list[HostPlan | Failure]] = [[UNASKED] * len(calls) for _, calls in jobs]
        self._planned += sum(map(len, plans))
        families = {call.platform.family: call.platform for _, calls in jobs for call in calls}
        for family, platform in families.items():
            places = [
                [at for at, call in enumerate(calls) if call.platform.family == family]
                for _, calls in jobs
            ]
            own = [
                (v, [calls[at] for at in p]) for (v, calls), p in zip(jobs, places, strict=True)
            ]
            replies = self.host(platform).plans(own, seconds)
            for row, indices, answered in zip(plans, places, replies, strict=True):
                for at, plan in zip(indices, answered, strict=True):
                    row[at] = _with_subject("its tiling", plan)
        return plans

    def counts(self, launches: Sequence[Launch], seconds: float) -> list[Counted]:
        """Equal plans are counted once."""
        keys = [(call, plan, *self.kernel_values(v, call).items()) for v, call, plan in launches]
        wanted: dict[Kernel, dict[Hashable, Job]] = defaultdict(dict)
        for key, (values, call, plan) in zip(keys, launches, strict=True):
            if key not in self._counts:
                layouts = self.host(call.platform).layouts(values)
                job = self.kernel_values(values, call), layouts, call, plan
                wanted[self.kernel(call.platform)].setdefault(key, job)
        new: dict[Hashable, Counted] = {}
        for kernel, jobs in wanted.items():
            counts = kernel.counts([*jobs.values()], seconds)
            new.update(
                zip(jobs, (_with_subject("its kernel", each) for each in counts), strict=True)
            )
        self._counts |= {key: count for key, count in new.items() if not ran_out(count)}
        return [new.get(key) or self._counts[key] for key in keys]

    def kernel_values(self, values: Values, call: Call) -> Values:
        """Those that the kernel reads itself, so that equal plans may yet do other work."""
        platform = call.platform
        for site in values:
            if (platform.chip, site) not in self._is_read:
                files = self.kernel(platform).files
                name = rb"\b%s\b" % re.escape(site.name).encode()
                mentions = (len(re.findall(name, data)) for data in files.values())
                is_used = site.at is not None or sum(mentions) > 1
                self._is_read[platform.chip, site] = site.file in files and is_used
        return {site: v for site, v in values.items() if self._is_read[platform.chip, site]}


def ran_out(reply: object) -> bool:
    """With more time, it may have an answer."""
    return isinstance(reply, Failure) and reply.kind in ("timeout", "cut")


def _with_subject(subject: str, reply: T) -> T | Failure:
    if isinstance(reply, Failure) and reply.kind in ("crash", "timeout", "cut"):
        return replace(reply, cause=f"{subject} {reply.cause}")
    if isinstance(reply, Failure) and reply.kind == "unsupported":
        return replace(reply, cause=f"{subject} needs {reply.cause}")
    return reply
