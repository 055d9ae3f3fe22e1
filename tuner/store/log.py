"""A run's log: every measurement as it is taken, and what failed commands printed."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tuner.records import Candidate, Evidence, Failure, Measurement, Stage, Timing
from tuner.store.runs import writing
from tuner.store.samples import SAMPLES


class RunLog:
    def __init__(
        self, run: Path, keys: Sequence[str], labels: Sequence[str], evidence: Evidence
    ) -> None:
        self._run, self._keys, self._labels, self._evidence = run, keys, labels, evidence
        self._filed = len([*run.glob("logs/*.log")])

    def add(self, stage: Stage, measurements: Sequence[Measurement]) -> None:
        """Those on a device were taken together, as a pair is, and count only together."""
        count, lines = len(measurements), []
        for number, each in enumerate(measurements, start=1):
            notes = {
                "seconds": self._evidence == "measured" and round(each.seconds, 6),
                "scale": each.scale != 1 and each.scale,
                "control": each.control,
                "part": count > 1 and measurements[-1].device is not None and (number, count),
            }
            line = {
                "stage": stage,
                "candidate": dict(zip(self._keys, each.candidate, strict=True)),
                "workload": each.workload,
                "device": each.device,
                "evidence": self._evidence,
                **_fields(each.outcome),
                **{name: note for name, note in notes.items() if note},
            }
            lines.append(json.dumps(line) + "\n")
        self._append(lines)

    def add_times(
        self, stage: Stage, rows: Iterable[tuple[Candidate, Mapping[int, float]]]
    ) -> None:
        """The lines that `add` writes for one sample with no device, several times as fast."""
        middle = f', "device": null, "evidence": "{self._evidence}", "samples_us": ['
        lines = []
        for candidate, times in rows:
            values = json.dumps(dict(zip(self._keys, candidate, strict=True)))
            start = f'{{"stage": "{stage}", "candidate": {values}, "workload": '
            lines += [f'{start}{n}{middle}{t!r}], "check": null}}\n' for n, t in times.items()]
        self._append(lines)

    def filed(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        if not failure.output:
            return failure
        self._filed += 1
        file = self._run / "logs" / f"{self._filed:03}-{failure.kind}.log"
        values = " ".join(map("{}={}".format, self._keys, candidate))
        where = "" if workload is None else f", on {self._labels[workload]}"
        with writing(file):
            file.parent.mkdir(exist_ok=True)
            text = f"# {values}{where}\n# {failure}\n{failure.output}"
            file.write_text(text, encoding="utf-8", errors="replace")
        return replace(failure, log=str(file), output="")

    def _append(self, lines: Sequence[str]) -> None:
        with writing(file := self._run / SAMPLES), file.open("ab") as stream:
            stream.write("".join(lines).encode())
            if self._evidence == "measured":  # device time is worth keeping through a power cut
                stream.flush()
                os.fsync(stream.fileno())


def _fields(outcome: Timing | Failure) -> dict[str, Any]:
    if isinstance(outcome, Failure):
        log = {"log": outcome.log} if outcome.log else {}
        return {"failure": {"kind": outcome.kind, "cause": outcome.cause, **log}}
    plan = {"plan": outcome.plan} if outcome.plan else {}
    return {"samples_us": outcome.samples_us, "check": outcome.check, **plan}
