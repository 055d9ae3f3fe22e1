"""Whether a plan is safe, from what the kernel did under it and under the current plan."""

from tuner.plan.ascendc.counts import bytes_of
from tuner.plan.ascendc.records import Config, Count, HostPlan, Platform, Violation

# Shipped kernels do these and work: the UB is a little larger than a tiling is told, and
# allocations are padded.
_UB_SLACK = 0.05
_PADDING_BYTES = 512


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
