"""Export what a run measured as T4 1.0.0 results, for other tools and for replay."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from tuner.backends.registry import fit_to
from tuner.errors import InputError, TunerError
from tuner.piecewise import is_rule, values_at
from tuner.records import Candidate, Failure, Workload, socs_of
from tuner.space.dictionary import stored_dictionary
from tuner.space.fingerprint import plan_digest
from tuner.space.load import load_space
from tuner.space.reading import shortened
from tuner.space.space import Space
from tuner.store.runs import RunFolder, RunSubject
from tuner.store.samples import LogLine, read_samples
from tuner.store.trials import read_trials

_UNIT = "microseconds"  # as they were logged, so that no sample is rounded
_INVALIDITY = {
    "refused": "constraints",
    "unsafe": "constraints",
    "build": "compile",
    "timeout": "timeout",
    "wrong": "correctness",
}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _CandidateResult:
    """All that a run knows of one candidate on one workload."""

    samples_us: tuple[float, ...] = ()
    failures: tuple[Failure, ...] = ()
    metrics: tuple[Mapping[str, float], ...] = ()  # of each measurement
    same_plan_as: Candidate | None = None  # the one that was measured, if this one was not


_Results = Mapping[tuple[Candidate, int], _CandidateResult]


def export(run: Path) -> dict[str, Any]:
    """The run as a T4 document."""
    if not (run / "run.json").exists():
        raise InputError(f"{run}: not a run's folder")
    info = RunFolder(run).info()
    subject = info.subject
    logged = read_samples(run, len(subject.workloads))
    keys = list(logged[0].candidate)
    results = _measured(logged, keys, subject)
    if space := _as_it_was(run, shortened(run / info.space_file), subject, keys):
        trials = read_trials(run, logged[0].candidate)
        scored = [row.candidate for row in trials if row.status != "failed"]
        results = _with_shared(space, results, [c for c in scored if not any(map(is_rule, c))])
    facts = {
        "evidence": logged[0].evidence,
        "space": subject.space,
        "backend": subject.backend,
        "run": run.resolve().name,
        "started": info.started,
        "commit": info.commit,
        "complete": (run / "verdict.json").exists(),
    }
    return t4_document(keys, subject.workloads, results, facts)


def _measured(logged: Sequence[LogLine], keys: Sequence[str], subject: RunSubject) -> _Results:
    results: dict[tuple[Candidate, int], _CandidateResult] = {}
    for line in logged:
        failure = line.failure
        if failure and line.control:  # the device's fault, or one that another line has too
            continue
        # A build serves every workload, and its failure is logged under one.
        whole = failure and failure.kind == "build"
        if whole and any(map(is_rule, line.candidate.values())):  # no fault of its values
            continue
        for index in range(len(subject.workloads)) if whole else [line.workload]:
            # T4 has no rules, so a rule's time goes to the values that it gives the workload.
            values = values_at(line.candidate, subject.workloads[index].size)
            candidate = tuple(values[key] for key in keys)
            old = results.get((candidate, index), _CandidateResult())
            # What an exact back end repeats is no new sample, and would replay as noise.
            new = () if subject.exact and old.samples_us else line.samples_us
            failures = (*old.failures, failure) if failure else old.failures
            metrics = (*old.metrics, line.metrics) if line.metrics else old.metrics
            results[candidate, index] = _CandidateResult(old.samples_us + new, failures, metrics)
    return results


def _as_it_was(run: Path, file: Path, subject: RunSubject, keys: Sequence[str]) -> Space | None:
    """The run's space, if its candidates shared plans and it still gives the same ones."""
    if subject.plan_digest is None:
        return None
    try:
        source = stored_dictionary(run, file) or file
        space = fit_to(load_space(source, socs_of(subject.workloads)), subject.backend)
        space = space.without(subject.left_out)
        if plan_digest(space) == subject.plan_digest and list(space.keys) == list(keys):
            return space
        cause = f"{file} or its op has changed"
    except TunerError as error:
        cause = str(error)
    _log.warning("%s: times shared by candidates with one plan are left out: %s", run, cause)
    return None


def _with_shared(space: Space, measured: _Results, scored: Sequence[Candidate]) -> _Results:
    """Give each candidate the times that the cache gave it, or could have."""
    candidates = dict.fromkeys([*(candidate for candidate, _ in measured), *scored])
    every = ((candidate, space.plans(candidate)) for candidate in candidates)
    plans = {candidate: planned for candidate, planned in every if isinstance(planned, tuple)}
    by_plan: dict[Hashable, _CandidateResult] = {}
    for (candidate, index), result in measured.items():
        if candidate in plans and not result.failures:
            # A shared plan vouches for a time, and not for a metric.
            shared = replace(result, metrics=(), same_plan_as=candidate)
            by_plan.setdefault((index, plans[candidate][index]), shared)

    results = {}
    for candidate in candidates:
        for index in range(len(space.workloads)):
            plan = plans[candidate][index] if candidate in plans else None
            if found := measured.get((candidate, index)) or by_plan.get((index, plan)):
                results[candidate, index] = found
    return results


def t4_document(
    keys: Sequence[str], workloads: Sequence[Workload], results: _Results, facts: Mapping[str, Any]
) -> dict[str, Any]:
    """Lay results out as T4. `facts` go in the metadata."""
    socs = socs_of(workloads)
    inputs = [{**({"soc": w.soc} if len(socs) > 1 else {}), **w.fields} for w in workloads]
    if both := [key for key in keys if any(key in fields for fields in inputs)]:
        raise InputError(f"{both[0]} is a constant and a workload field; T4 has one name for both")
    return {
        "schema_version": "1.0.0",
        "metadata": {"timeunit": _UNIT, **facts, "socs": socs},
        "results": [
            {"configuration": dict(zip(keys, candidate, strict=True)) | inputs[index]}
            | _fields(keys, result)
            for (candidate, index), result in results.items()
        ],
    }


def _metrics(runs: Sequence[Mapping[str, float]]) -> list[dict[str, Any]]:
    return [
        {"name": name, "value": median(run[name] for run in runs if name in run), "unit": ""}
        for name in dict.fromkeys(name for run in runs for name in run)
    ]


def _fields(keys: Sequence[str], result: _CandidateResult) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "times": {"runtimes": result.samples_us},
        "objectives": ["time"],
        "invalidity": "correct",
        "correctness": int(not result.failures),
        "measurements": [],
    }
    if result.failures:
        fields["invalidity"] = _INVALIDITY.get(result.failures[0].kind, "runtime")
        fields["failures"] = [*map(asdict, result.failures)]
    else:
        time = {"name": "time", "value": median(result.samples_us), "unit": _UNIT}
        fields["measurements"] = [time, *_metrics(result.metrics)]
    if result.same_plan_as is not None:
        fields["same_plan_as"] = dict(zip(keys, result.same_plan_as, strict=True))
    return fields
