"""Fail if a constant differs from its accepted record, or its code or space has changed since."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from tuner.cli.common import Output, add_results, add_spaces, complain

if TYPE_CHECKING:
    from tuner.writeback.check import CheckResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_results(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.writeback.check import check

    status = 0
    for checked in check(options.spaces, options.results):
        if options.json:
            out.json(_fields(checked))
        elif not checked.error:
            out.text(*_lines(checked))
        status = max(status, complain(checked.error) if checked.error else not checked.passed)
    return int(status)


def _fields(checked: "CheckResult") -> dict[str, Any]:
    fields = {"space": checked.space, "passed": checked.passed}
    if checked.error:
        return fields | {"error": str(checked.error)}
    record = checked.record and asdict(checked.record)
    return fields | {
        "differs": checked.differs,
        "changed": checked.changed,
        "notes": checked.notes,
        "accepted": record and {k: v for k, v in record.items() if k != "fingerprint"},
    }


def _lines(checked: "CheckResult") -> list[str]:
    if (record := checked.record) is None:
        return [f"{checked.space}: no accepted record, so nothing to check"]
    where = f" on {', '.join(record.socs)}" if record.socs else ""
    commit = f" at {record.commit[:12]}" if record.commit else ""
    gain = "repaired," if record.verdict == "repaired" else f"{record.speedup:.3f}x"
    who = f"{gain} {record.evidence}{where}, by the {record.backend} back end"
    lines = [f"{who}, {record.date[:10]}{commit}"]
    if renewed := record.renewed:
        lines[0] += f"; kept on {renewed.date[:10]}, {renewed.evidence}"
    lines += [*checked.differs, *checked.changed, *(f"note: {note}" for note in checked.notes)]
    if checked.differs:
        flag = " --allow-modelled" if checked.held else ""
        lines.append(f"to restore the accepted values: tuner apply{flag}")
    if not checked.passed:
        # The space's own back end may be the model, which cannot renew a real record.
        real = [part.backend for part in (renewed, record) if part and part.evidence != "modelled"]
        flag = f" --backend {real[0]}" if real else ""
        lines.append(f"for a verdict on the source as it is now: tuner tune --apply{flag}")
    heading = f"{checked.space}: {'ok' if checked.passed else 'FAILED'}"
    return [heading, *(f"  {line}" for line in lines)]
