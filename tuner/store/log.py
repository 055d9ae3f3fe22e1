"""A run's log: every measurement as it is taken, and what failed commands printed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from tuner.records import Candidate, Evidence, Failure, Measurement, Stage, Timing


class RunLog:
    def __init__(
        self, run: Path, keys: Sequence[str], labels: Sequence[str], evidence: Evidence
    ) -> None:
        self._run, self._keys, self._labels, self._evidence = run, keys, labels, evidence
        self._filed = 0

    def add(self, stage: Stage, measurements: Iterable[Measurement]) -> None:
        with self._opened() as stream:
            for each in measurements:
                line = {
                    "stage": stage,
                    "candidate": dict(zip(self._keys, each.candidate, strict=True)),
                    "workload": each.workload,
                    "device": each.device,
                    "evidence": self._evidence,
                    **_fields(each.outcome),
                }
                stream.write(json.dumps(line) + "\n")

    def add_times(
        self, stage: Stage, rows: Iterable[tuple[Candidate, Mapping[int, float]]]
    ) -> None:
        """The lines that `add` writes for one sample with no device, several times as fast."""
        middle = f', "device": null, "evidence": "{self._evidence}", "samples_us": ['
        with self._opened() as stream:
            for candidate, times in rows:
                values = json.dumps(dict(zip(self._keys, candidate, strict=True)))
                start = f'{{"stage": "{stage}", "candidate": {values}, "workload": '
                lines = [f'{start}{n}{middle}{t!r}], "check": null}}\n' for n, t in times.items()]
                stream.write("".join(lines))

    def filed(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        if not failure.output:
            return failure
        self._filed += 1
        file = self._run / "logs" / f"{self._filed:03}-{failure.kind}.log"
        file.parent.mkdir(exist_ok=True)
        values = " ".join(map("{}={}".format, self._keys, candidate))
        where = "" if workload is None else f", on {self._labels[workload]}"
        text = f"# {values}{where}\n# {failure}\n{failure.output}"
        file.write_text(text, encoding="utf-8", errors="replace")
        return replace(failure, log=str(file), output="")

    def _opened(self) -> TextIO:
        return (self._run / "samples.jsonl").open("a", encoding="utf-8")


def _fields(outcome: Timing | Failure) -> dict[str, Any]:
    if isinstance(outcome, Failure):
        log = {"log": outcome.log} if outcome.log else {}
        return {"failure": {"kind": outcome.kind, "cause": outcome.cause, **log}}
    plan = {"plan": outcome.plan} if outcome.plan else {}
    return {"samples_us": outcome.samples_us, "check": outcome.check, **plan}
