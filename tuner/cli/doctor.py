"""Say what this machine can run, and how to fix what is missing.

On an NPU it also builds a space, runs one workload twice, and reports the noise.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import Output, add_address, add_spaces

if TYPE_CHECKING:
    from tuner.session.diagnosis.findings import Finding

_WIDTH = 32
_REPORT = "tuner-report.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_address(parser)
    parser.add_argument(
        "--report",
        nargs="?",
        const=_REPORT,
        metavar="FILE",
        help="also write versions, device tables and one raw run, without your paths and names "
        f"(default: {_REPORT})",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.diagnosis.findings import Finding, Notes
    from tuner.session.diagnosis.report import check_target, write_report
    from tuner.session.doctor import examine
    from tuner.space.workspace import any_space_files

    spaces, report = options.spaces, options.report
    if report and (report.endswith(".toml") or report in [f.stem for f in any_space_files()]):
        spaces, report = [report, *spaces], _REPORT  # as in `doctor --report SPACE`
    if report is not None:
        check_target(Path(report))

    findings, notes = [], Notes()
    for finding in examine(spaces, options.address, lambda t: print(t, file=sys.stderr), notes):
        findings.append(finding)
        _show(finding, options, out)
    if report is not None:
        write_report(Path(report), findings, notes, options.address)
        _show(Finding("report", "ok", report), options, out)
        print(f"read {report} before you send it: it has your commands' logs", file=sys.stderr)
    return int(any(finding.status == "failed" for finding in findings))


def _show(finding: "Finding", options: argparse.Namespace, out: Output) -> None:
    if options.json:
        out.json(finding._asdict())
    else:
        start = f"{finding.status:8} {finding.check:{_WIDTH}} "
        out.text(start + finding.detail.replace("\n", "\n" + " " * len(start)))
