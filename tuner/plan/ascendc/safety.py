"""Whether a plan is safe, from what the kernel did under it and under the current plan."""

from collections.abc import Sequence

from tuner.plan.ascendc.builds import Builds, Counted, Launch
from tuner.plan.ascendc.dtypes import bytes_of
from tuner.plan.ascendc.records import (
    Call,
    Config,
    Count,
    HostPlan,
    Platform,
    Uncounted,
    Violation,
)
from tuner.plan.timeout import Timeout
from tuner.records import Failure

# Shipped kernels do these and work: the UB is a little larger than a tiling is told, and
# allocations are padded.
_UB_SLACK = 0.05
_PADDING_BYTES = 512


class SafetyCheck:
    """It keeps what the kernel did under the current plan of each call."""

    def __init__(self, builds: Builds) -> None:
        self._builds = builds
        self._current: dict[Call, Counted] = {}

    def count_current(self, calls: Sequence[Call]) -> None:
        """Calls that are counted together have their kernels built side by side."""
        if not (new := [call for call in dict.fromkeys(calls) if call not in self._current]):
            return
        [plans] = self._builds.plans([({}, new)], seconds := Timeout().seconds)
        planned = {c: p for c, p in zip(new, plans, strict=True) if isinstance(p, HostPlan)}
        counts = self._builds.counts([Launch({}, *pair) for pair in planned.items()], seconds)
        self._current |= dict.fromkeys(new, Uncounted("the current constants give no plan"))
        self._current |= zip(planned, counts, strict=True)

    def counts(self, launches: Sequence[Launch], seconds: float) -> list[Counted]:
        self.count_current([launch.call for launch in launches])
        return [*map(self._excused, launches, self._builds.counts(launches, seconds))]

    def unsafe(self, call: Call, count: Counted) -> str | None:
        if not isinstance(count, Count):
            return None
        current = self._current[call]
        return unsafe(count, current if isinstance(current, Count) else None, call.platform)

    def _excused(self, launch: Launch, count: Counted) -> Counted:
        """If the kernel fails under the current plan too, the stand-in may be at fault."""
        fails_anyway = isinstance(self._current[launch.call], Failure)
        if fails_anyway and isinstance(count, Failure) and count.kind != "build":
            return Uncounted(f"under the stand-in, {count.cause}")
        return count


def unsafe(count: Count, current: Count | None, platform: Platform) -> str | None:
    """The cause, or None. `current` is None where the current plan's kernel was not counted."""
    allowed = {
        (each.kind, each.place, each.writes): each.excess
        for each in (current or count).violations
        if _is_harmless(each, platform)
    }
    for each in count.violations:
        if each.excess > allowed.get((each.kind, each.place, each.writes), -1):
            return each.cause
    usual = {each.place for each in (current or count).doubts}
    if doubt := next((each for each in count.doubts if each.place not in usual), None):
        return doubt.cause
    if count.work.syncs and max(count.work.blocks, count.work.cores) > platform.vector_cores:
        return "it waits for all its blocks, and has more of them than the chip has cores"
    for name in {**current.written, **count.written} if current else ():
        now, then = (side.written.get(name, (0, "")) for side in (count, current or count))
        if now[0] != then[0]:
            return f"it writes {now[0]:,} bytes of {name}, and the current plan {then[0]:,}"
        if now[0] and now != then:
            return f"it writes other bytes of {name} than the current plan does"
    return None


def _is_harmless(violation: Violation, platform: Platform) -> bool:
    if violation.kind == "ub":
        return violation.excess <= _UB_SLACK * platform.ub_bytes
    overruns = violation.kind in ("buffer", "tensor")
    return overruns and (not violation.writes or violation.excess < _PADDING_BYTES)


def unwritten(count: Count, config: Config, plan: HostPlan) -> str | None:
    """How far the first output is left unwritten. Some operators mean to, so it is no fault."""
    if not (config.outputs and len(plan.outputs[0]) == 1 and config.outputs[0].kind == "required"):
        return None
    name, size = config.outputs[0].name, bytes_of(plan.outputs[0][0])
    is_in_place = any(each.name in count.written for each in config.inputs)
    if (written := count.written.get(name, (0, ""))[0]) < size and not is_in_place:
        return f"its kernel writes only {written:,} of the {size:,} bytes of {name}"
    return None
