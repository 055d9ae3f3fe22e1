"""Show an op's plan for a workload, and whether it is safe.

With no fields, it shows the plans for the workloads of the op's space.
"""

import argparse
import gc
import json
import logging
import select
import sys
from collections.abc import Iterator
from io import BufferedReader
from itertools import takewhile
from typing import TYPE_CHECKING, Any, cast

from tuner.cli.common import Output, add_include, add_set, assignment, complain
from tuner.errors import InputError, refuse_typos
from tuner.io import limits, textfile
from tuner.records import Plan
from tuner.socs import platform_of

if TYPE_CHECKING:
    from tuner.session.planning import OpPlanner, Question

_log = logging.getLogger(__name__)
_PARTS = ("input", "platform", "constants")
_PIPE_BYTES, _MAX_CHUNKS, _WRITER_SECONDS = 2**16, 32, 0.02
_MAX_NEW_OBJECTS = 10**6  # a batch makes many that all live, so collecting sooner is wasted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("op", metavar="OP", help="a name under ops/, or a path")
    add(
        "fields",
        nargs="*",
        default=[],
        type=assignment,
        metavar="FIELD=VALUE",
        help="the workload, such as: shape=64,64 dtype=float32",
    )
    add(
        "--soc",
        metavar="NAME",
        help="the platform (default, without --jsonl: that of the op's space)",
    )
    add_set(parser, "try another value for a constant; no file changes")
    add_include(parser)
    add("--cost", action="store_true", help="add the kernel's work, and the model's time_us")
    add(
        "--jsonl",
        action="store_true",
        help='read {"input": ..., "platform": ..., "constants": ...} lines on standard input, '
        "and print a plan or an error for each; with --json, also whether it is safe",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.planning import OpPlanner

    planner = OpPlanner(options.op, options.include)
    if options.jsonl and options.fields:
        raise InputError("--jsonl takes its workloads from standard input, so give no fields")
    return _stream(planner, options, out) if options.jsonl else _show(planner, options, out)


def _show(planner: "OpPlanner", options: argparse.Namespace, out: Output) -> int:
    from tuner.report.text import columns

    for workload in planner.workloads(dict(options.fields), options.soc):
        try:
            plan = planner.plan(planner.question(workload, dict(options.set)), options.cost)
        except InputError as error:
            raise InputError(f"{options.op}: {workload.label}: {error}") from None
        if options.json:
            out.json({**_fields(plan, True), "input": workload.fields, "soc": workload.soc})
            continue
        rows = [(name, json.dumps(value)) for name, value in plan.fields.items()]
        if plan.work:
            counts = plan.work._asdict().items()
            rows.append(("work", " ".join(f"{name}={count}" for name, count in counts if count)))
            rows.append(("time_us", f"{plan.modelled_us:.2f}, modelled"))
        elif options.cost:
            rows.append(("time_us", "not modelled"))
        safety = f"UNSAFE: {plan.unsafe}" if plan.unsafe else "safe"
        if plan.uncounted:
            safety = f"no work counted, and safety unchecked, as {plan.uncounted}"
        on_soc = f" on {workload.soc}" if workload.soc else ""
        out.text(f"{workload.label.removesuffix(on_soc)}{on_soc}: {safety}", *columns(rows))
    return 0


def _stream(planner: "OpPlanner", options: argparse.Namespace, out: Output) -> int:
    """A refusal is an answer. Any other error is bad input, but does not end the stream."""
    from tuner.plan.planner import Refusal

    if options.soc:
        platform_of(options.soc)  # an unknown SoC is one error, not one a line
    gc.set_threshold(_MAX_NEW_OBJECTS)
    status = 0
    for lines in _waiting_lines():
        asked = {number: _question(planner, options, line) for number, line in lines.items()}
        valid = {n: q for n, q in asked.items() if q and not isinstance(q, InputError)}
        plans = planner.plans([*valid.values()], options.cost, safety=options.json)
        errors = {n: q for n, q in asked.items() if isinstance(q, InputError)}
        texts = []
        for number, plan in sorted({**errors, **dict(zip(valid, plans, strict=True))}.items()):
            if isinstance(plan, InputError):
                texts.append(json.dumps({"error": str(plan)}))
                if not isinstance(plan, Refusal):
                    status = complain(InputError(f"standard input, line {number}: {plan}"))
                continue
            texts.append(json.dumps(_fields(plan, options.json)))
            if plan.unsafe:
                _log.warning("line %d: the plan is unsafe: %s", number, plan.unsafe)
        if texts:
            out.text("\n".join(texts))
    return status


def _waiting_lines() -> Iterator[dict[int, bytes]]:
    """Lines by their numbers, as many as have arrived: a caller may wait for each answer."""
    stream, rest, number = cast(BufferedReader, sys.stdin.buffer), b"", 1
    while chunk := _arrived(stream) or (rest and b"\n"):
        *lines, rest = (rest + chunk).split(b"\n")
        short = [*takewhile(lambda line: len(line) < limits.LINE_BYTES, lines)]
        yield dict(enumerate(short, number))
        number += len(short)
        if len(short) < len(lines) or len(rest) > limits.LINE_BYTES:  # it may have no end
            raise InputError(f"standard input, line {number}: {textfile.LONG_LINE}")


def _arrived(stream: BufferedReader) -> bytes:
    """A writer that has filled the pipe has more, and larger batches share more calls."""
    chunks = [stream.read1(_PIPE_BYTES)]
    while len(chunks[-1]) > _PIPE_BYTES // 2 and len(chunks) < _MAX_CHUNKS:
        if not select.select([stream], [], [], _WRITER_SECONDS)[0]:
            break
        chunks.append(stream.read1(_PIPE_BYTES))
    return b"".join(chunks)


def _question(
    planner: "OpPlanner", options: argparse.Namespace, line: bytes
) -> "Question | InputError | None":
    try:
        if not (text := textfile.text_of(line).strip()):
            return None
        request = _request(text)
        soc = request.get("soc") or options.soc
        workload = planner.workload(request["input"], soc, request["platform"])
        return planner.question(workload, dict(options.set) | request["constants"])
    except InputError as error:
        return error


def _request(text: str) -> dict[str, Any]:
    request = textfile.json_of(text)
    if not isinstance(request, dict) or "input" not in request:
        raise InputError('it should be an object with an "input"')
    refuse_typos(request, _PARTS)  # a line may carry more, such as the plan expected
    for part in _PARTS:
        if not isinstance(request.setdefault(part, {}), dict):
            raise InputError(f"{part}: should be an object")
    if not isinstance(request.get("soc"), str | None):
        raise InputError("soc: should be a string")
    return request


def _fields(plan: Plan, with_safety: bool) -> dict[str, Any]:
    fields = dict(plan.fields)
    if plan.work:
        fields |= {
            "work": plan.work._asdict(),
            "time_us": plan.modelled_us,
            "evidence": "modelled",
        }
        if plan.queue_depths is not None:
            fields["queue_depths"] = plan.queue_depths
    if plan.uncounted:
        fields["uncounted"] = plan.uncounted
    if with_safety:
        fields["safe"] = None if plan.uncounted else not plan.unsafe
        fields |= {"unsafe": plan.unsafe} if plan.unsafe else {}
    return fields
