"""Show an op's plan for a workload, and whether it is safe.

With no fields, it shows the plans for the workloads of the op's space.
"""

import argparse
import json
import logging
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

from tuner.cli.common import Output, assignment, complain, integer_assignment
from tuner.errors import InputError, refuse_typos
from tuner.io import limits, textfile
from tuner.records import Plan

if TYPE_CHECKING:
    from tuner.session.planning import OpPlanner

_log = logging.getLogger(__name__)
_PARTS = ("input", "platform", "constants")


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
    add(
        "--set",
        action="append",
        default=[],
        type=integer_assignment,
        metavar="NAME=VALUE",
        help="try another value for a constant; no file changes",
    )
    add("--cost", action="store_true", help="add the model's time_us")
    add(
        "--jsonl",
        action="store_true",
        help='read {"input": ..., "platform": ..., "constants": ...} lines on standard input, '
        "and print a plan or an error for each; with --json, also whether it is safe",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.planning import OpPlanner

    planner = OpPlanner(options.op)
    if options.jsonl and options.fields:
        raise InputError("--jsonl takes its workloads from standard input, so give no fields")
    return _stream(planner, options, out) if options.jsonl else _show(planner, options, out)


def _show(planner: "OpPlanner", options: argparse.Namespace, out: Output) -> int:
    from tuner.report.summary import columns

    for workload in planner.workloads(dict(options.fields), options.soc):
        try:
            plan = planner.plan(
                workload.fields, workload.platform, dict(options.set), options.cost, workload.soc
            )
        except InputError as error:
            raise InputError(f"{options.op}: {workload.label}: {error}") from None
        if options.json:
            out.json({**_fields(plan, True), "input": workload.fields, "soc": workload.soc})
            continue
        rows = [(name, json.dumps(value)) for name, value in plan.fields.items()]
        if plan.modelled_us is not None:
            rows.append(("time_us", f"{plan.modelled_us:.2f}, modelled"))
        safety = f"UNSAFE: {plan.unsafe}" if plan.unsafe else "safe"
        on_soc = f" on {workload.soc}" if workload.soc else ""
        out.text(f"{workload.label.removesuffix(on_soc)}{on_soc}: {safety}", *columns(rows))
    return 0


def _stream(planner: "OpPlanner", options: argparse.Namespace, out: Output) -> int:
    """A refusal is an answer. Any other error is bad input, but does not end the stream."""
    from tuner.plan.planner import Refusal

    planner.platform(options.soc, {})  # an unknown SoC is one error, not one a line
    status = 0
    lines = iter(partial(sys.stdin.buffer.readline, limits.LINE_BYTES + 1), b"")
    for number, line in enumerate(lines, start=1):
        if len(line) > limits.LINE_BYTES:  # it may have no end
            raise InputError(f"standard input, line {number}: {textfile.LONG_LINE}")
        try:
            if not (text := textfile.text_of(line).strip()):
                continue
            request = _request(text)
            soc = request.get("soc") or options.soc
            platform = planner.platform(soc, request["platform"])
            constants = dict(options.set) | request["constants"]
            plan = planner.plan(request["input"], platform, constants, options.cost, soc)
        except InputError as error:
            out.json({"error": str(error)})
            if not isinstance(error, Refusal):
                status = complain(InputError(f"standard input, line {number}: {error}"))
            continue
        out.json(_fields(plan, options.json))
        if plan.unsafe:
            _log.warning("line %d: the plan is unsafe: %s", number, plan.unsafe)
    return status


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
    if plan.modelled_us is not None:
        fields |= {"time_us": plan.modelled_us, "evidence": "modelled"}
    if with_safety:
        fields |= {"safe": not plan.unsafe, **({"unsafe": plan.unsafe} if plan.unsafe else {})}
    return fields
