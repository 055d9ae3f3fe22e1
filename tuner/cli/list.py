"""Show the spaces, with their constants and sizes."""

import argparse
from typing import TYPE_CHECKING, Any

from tuner.cli.common import Output, add_results, add_spaces, complain
from tuner.errors import TunerError
from tuner.records import socs_of

if TYPE_CHECKING:
    from tuner.session.workspace import Listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_results(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.workspace import list_spaces

    status = 0
    for name, listed in list_spaces(options.spaces, options.results):
        if isinstance(listed, TunerError):
            status = complain(listed)
            if options.json:
                out.json({"space": name, "error": str(listed)})
        elif options.json:
            out.json(_fields(listed))
        else:
            out.text(_text(listed))
    return status


def _fields(listed: "Listed") -> dict[str, Any]:
    space = listed.space
    return {
        "space": space.name,
        "file": str(space.file),
        "backend": space.backend,
        "socs": socs_of(space.workloads),
        "current": {c.key: c.current if c.current_given else None for c in space.constants},
        "accepted": listed.accepted,
        "candidates": listed.candidates,
        "combinations": space.combinations,
        "workloads": None if space.awaits_names else len(space.workloads),
        "rule_by": space.rule and space.rule.by,
        "held_out": sum(workload.holdout for workload in space.workloads),
    }


def _text(listed: "Listed") -> str:
    from tuner.report.text import columns, value_text

    facts, accepted = _fields(listed), listed.accepted or {}
    size = f"{listed.candidates:,}" if listed.candidates else f"up to {facts['combinations']:,}"
    heading = (
        f"{facts['space']}: {size} candidates, {facts['workloads'] or 'all'} workloads "
        f"({facts['held_out']} held out), {', '.join([facts['backend'], *facts['socs']])}"
    )
    heading += f", with a rule by {facts['rule_by']}" if facts["rule_by"] else ""
    rows = [
        (
            constant.key,
            value_text(constant.current) if constant.current_given else "unset",
            str(constant.domain),
            f"accepted: {value_text(accepted[constant.key])}" if constant.key in accepted else "",
        )
        for constant in listed.space.constants
    ]
    return "\n".join([heading, *columns(rows)])
