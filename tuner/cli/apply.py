"""Write the accepted constants into the source, or accept a run's verdict."""

import argparse
import logging
import shlex
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import Output, add_address, add_allow_modelled, add_spaces, add_workers
from tuner.errors import InputError

if TYPE_CHECKING:
    from tuner.session.apply import ApplyResult
    from tuner.writeback.apply import Proposal

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add = parser.add_argument
    add(
        "--run",
        dest="run_folder",
        type=Path,
        metavar="DIR",
        help="accept this run's verdict; refused if the code has changed since, or if a measured "
        "gain does not hold when it is timed again",
    )
    add_allow_modelled(parser)
    add(
        "--allow-failed-test",
        action="store_true",
        help="write values on which the tiling tests fail, or on which the space's test fails "
        "or cannot be run",
    )
    add(
        "--allow-untimed",
        action="store_true",
        help="with --run, write a measured gain without timing it again",
    )
    add("--dry-run", action="store_true", help="change nothing, and print a diff for `git apply`")
    add(
        "--repository",
        type=Path,
        metavar="DIR",
        help="with --dry-run, print only the diff for the repository with this top",
    )
    add("--time", type=float, metavar="SECONDS", help="for timing again, or for the space's test")
    add_workers(parser)
    add_address(parser)
    add(
        "--results",
        type=Path,
        metavar="DIR",
        help="where the accepted records are (default: results, or the run's own)",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.report.summary import applied_text, left_behind_text
    from tuner.session.apply import ApplyOptions, apply

    if options.repository and (options.json or not options.dry_run):
        raise InputError("--repository needs --dry-run, and --json lists every repository")
    given = vars(options) | {"run": options.run_folder}
    chosen = ApplyOptions(**{field.name: given[field.name] for field in fields(ApplyOptions)})
    results = apply(options.spaces, chosen)
    proposals = [result.proposal for result in results]
    if options.json:
        _print_json(results, options.dry_run, out)
    elif options.dry_run:
        _print_diff(proposals, options.repository, out)
        for applied in (proposal.applied for proposal in proposals):
            if applied.left_behind:
                _log.warning("%s: %s", applied.space, left_behind_text(applied))
    else:
        for proposal in proposals:
            out.text(f"{proposal.applied.space}:\n{applied_text(proposal.applied)}")
            for u in proposal.tested.result.updates if proposal.tested else ():
                out.text(f"  updated {u.file}:{u.line}: {u.test}: {u.old} -> {u.new}")
    return 0


def _print_json(results: Sequence["ApplyResult"], dry_run: bool, out: Output) -> None:
    from tuner.report.fields import applied_json
    from tuner.source.git import patch_root
    from tuner.writeback.together import in_turn

    patches = in_turn([result.proposal for result in results])
    for result in results:
        applied, tested = result.proposal.applied, result.proposal.tested
        found = {
            "space": applied.space,
            **applied_json(applied),
            "timed_again": result.timed_again and asdict(result.timed_again),
            "test": result.test,
            "test_failure": result.test_failure and str(result.test_failure),
            "tiling_tests": tested and asdict(tested.result),
        }
        if dry_run:
            found["diff"] = applied.diff.decode(errors="replace")
            found["top"] = str(patch_root(e for e in result.proposal.edits if e.changes))
            found["patches"] = [
                {"top": str(patch.top), "diff": patch.data.decode(errors="replace")}
                for patch in next(patches)
            ]
        out.json(found)


def _print_diff(proposals: Sequence["Proposal"], repository: Path | None, out: Output) -> None:
    """One diff, and where it applies unless that is plain."""
    from tuner.source import git
    from tuner.writeback.together import in_turn, together

    parts = [patch for patches in in_turn(proposals) for patch in patches]
    tops = [*dict.fromkeys(patch.top for patch in parts)]
    edits = [file_edit for file_edit in together(proposals) if file_edit.changes]
    root = git.patch_root(edits)
    if repository:
        root = repository.resolve()
        if root not in tops and (tops or not root.is_dir()):
            known = ", ".join(map(str, tops)) or "none"
            raise InputError(f"{repository}: not the top of a repository that changes: {known}")
        files = {file for patch in parts if patch.top == root for file in patch.sources}
        edits = [file_edit for file_edit in edits if file_edit.file.resolve() in files]
    out.raw(git.unified(edits, root))
    if len(tops) > 1 and not repository:
        _log.warning(
            "the diff spans %d repositories, and applies whole with `%s`. For one part, add:%s",
            len(tops),
            _git_apply(root),
            "".join(f"\n  --repository {shlex.quote(str(t))} | {_git_apply(t)}" for t in tops),
        )
    elif tops and not repository and {root, *tops} != {Path.cwd()}:
        _log.info("the diff applies with `%s`", _git_apply(root))


def _git_apply(folder: Path) -> str:
    return shlex.join(["git", "-C", str(folder), "apply"])
