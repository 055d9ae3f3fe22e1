"""Kill the driver outright at seeded moments, and check that nothing is lost.

A job tunes a header with two twins by real commands, and applies its verdict. It runs as `tune` or
as `nightly`, on one device or through Ray on two. A kill comes at a share of the job's usual time,
in its nth command, or at the nth step of its write-back.
"""

import argparse
import ctypes
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

OLD, NEW = "#define TILE 1\n", "#define TILE 4\n"
SOURCES = "tile.h", "kernel.h", "test.h"
SPACE = """
workloads = [{{ n = 1 }}, {{ n = 2 }}]
[constants.TILE]
file = "tree/tile.h"
twins = [{{ file = "tree/kernel.h" }}, {{ file = "tree/test.h" }}]
values = [1, 2, 3, 4]
[command]
source = "tree"
build = "sed -n 's/^#define TILE //p' tile.h > built"
run = "sh bench.sh {{n}}"
devices = {devices}
"""
BENCH = """echo "$TUNER_LAYOUT" >> "$CALLS"
if [ "$(wc -l < "$CALLS")" -ge "${KILL_AT:-9999}" ]; then kill -9 "$DRIVER"; sleep 100; fi
echo time_us=$(($1 * 60000 / $(cat built))) check=$1 | tr ' ' '\\n'
"""
# It dies before the nth thing that it does to a draft or a journal, once it has a verdict.
DRIVER = """
import os, sys
os.environ["DRIVER"], left, judged = str(os.getpid()), int(os.environ.get("KILL_STEP", -1)), False
def watch(event, arguments):
    global left, judged
    if event in ("open", "os.rename", "os.remove") and ".tuner-" in str(arguments):
        if judged and not (left := left - 1):
            os.kill(os.getpid(), 9)
        judged = judged or "verdict.json" in str(arguments)
sys.addaudithook(watch)
from tuner.cli.main import main
status = main()
print("steps", -1 - left, file=sys.stderr)
sys.exit(status)
"""
_PR_SET_CHILD_SUBREAPER = 36
_MAX_SECONDS = 10
_WORKLOADS = 2
_MAX_IN_FLIGHT = 3  # on a device: a pair, and a control


class Job(NamedTuple):
    command: str
    devices: int


class Usual(NamedTuple):
    seconds: float
    steps: int
    log: list[dict[str, Any]]


class Workspace:
    def __init__(self, folder: Path, job: Job) -> None:
        self.folder, self.job, self.temporary = folder / "my 算子", job, folder / "tmp"
        self.temporary.mkdir()
        (self.folder / "tree").mkdir(parents=True)
        for name, text in {**dict.fromkeys(SOURCES, OLD), "bench.sh": BENCH}.items():
            (self.folder / "tree" / name).write_text(text)
        (self.folder / "tile.toml").write_text(SPACE.format(devices=job.devices))
        self.calls = folder / "calls"
        self.calls.touch()

    def start(self, *arguments: str, **variables: int) -> subprocess.Popen[str]:
        ours = {"CALLS": self.calls, "TMPDIR": self.temporary, **variables}
        with (self.folder / "out").open("w") as out, (self.folder / "err").open("w") as err:
            return subprocess.Popen(
                [sys.executable, "-c", DRIVER, *arguments, "tile.toml", "--json"],
                cwd=self.folder,
                env=os.environ | {name: str(value) for name, value in ours.items()},
                stdout=out,
                stderr=err,
                text=True,
            )

    def finish(self, *arguments: str) -> dict[str, Any]:
        assert self.start(*arguments).wait() == 0, (self.folder / "err").read_text()
        return dict(json.loads((self.folder / "out").read_text()))

    def sources(self) -> set[str]:
        return {(self.folder / "tree" / name).read_text() for name in SOURCES}

    def log(self) -> list[dict[str, Any]]:
        files = sorted(self.folder.rglob("samples.jsonl"))
        lines = (line for file in files for line in file.read_text().splitlines())
        return [json.loads(line) | {"seconds": 0, "code": None} for line in lines]


def usual(job: Job) -> Usual:
    with TemporaryDirectory() as folder:
        workspace, started = Workspace(Path(folder), job), time.monotonic()
        workspace.finish(job.command, "--apply")
        assert workspace.sources() == {NEW}
        steps = int((workspace.folder / "err").read_text().split()[-1])
        return Usual(time.monotonic() - started, steps, workspace.log())


def killed(workspace: Workspace, how: str, share: float, normal: Usual) -> bool:
    """Whether the kill came before the job's end."""
    counts = {"command": ("KILL_AT", len(normal.log)), "write-back": ("KILL_STEP", normal.steps)}
    variables = {name: 1 + int(share * most) for k, (name, most) in counts.items() if k == how}
    driver = workspace.start(workspace.job.command, "--apply", **variables)
    try:
        driver.wait(share * normal.seconds if how == "time" else None)
    except subprocess.TimeoutExpired:
        driver.kill()
    status, results = driver.wait(), workspace.folder / "results"
    # A night that has only Python's exit left has ended, and the next one is a new night.
    ended = any(results.glob("nightly/*/report.html")) and not any(results.glob(".night-*"))
    return status == -9 and not ended


def seconds_until_alone() -> float:
    """Orphans become our children, wherever they have moved."""
    started = time.monotonic()
    while left := psutil.Process().children(recursive=True):
        assert time.monotonic() - started < _MAX_SECONDS, left
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        time.sleep(0.02)
    return time.monotonic() - started


def check(workspace: Workspace, normal: Usual) -> Counter[str]:
    job, before = workspace.job, workspace.log()
    assert workspace.sources() <= {OLD, NEW}, "a source is not whole"
    assert not [*workspace.temporary.glob("tuner-*")], "a temporary folder is left"
    mixed = len(workspace.sources()) > 1
    workspace.start("list").wait()
    assert len(workspace.sources()) == 1, "the next command did not complete the edit"
    drafts = [*workspace.folder.glob(".tuner-*"), *workspace.folder.glob("tree/.tuner-*")]
    assert not drafts, drafts

    verdict, after = workspace.finish(job.command, "--apply", "--resume"), workspace.log()
    assert (verdict["chosen"], verdict["failures"]) == ({"TILE": 4}, []), verdict
    assert workspace.sources() == {NEW} and workspace.finish("check")
    assert after[: len(before)] == before, "an earlier sample is lost"
    assert job.devices > 1 or after == normal.log, "it is not the run that it would have been"
    assert verdict["reused"] == len(before), (verdict["reused"], len(before))
    # Timing the verdict again has layouts of its own, but for one plain run of each workload.
    layouts, calls = {line.get("layout", 0) for line in after}, workspace.calls.read_text().split()
    own = [call for call in calls if int(call) in layouts]
    again = len(own) - len(after) - (_WORKLOADS if len(own) < len(calls) else 0)
    assert again <= _MAX_IN_FLIGHT * job.devices, f"{again} runs were repeated"
    if job.command == "nightly":
        assert len((workspace.folder / "results/tile/history.jsonl").read_text().splitlines()) == 1
        assert NEW in (workspace.folder / verdict["patches"][0]["file"]).read_text()
    return Counter(reused=len(before), repeated=again, completed=mixed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--one-job", action="store_true", help="only `tune`, on one device")
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    jobs = [Job("tune", 1), Job("nightly", 1), Job("tune", 1), Job("tune", 2), Job("nightly", 1)]
    jobs = jobs[:1] if options.one_job else jobs
    normal, rng = {job: usual(job) for job in dict.fromkeys(jobs)}, random.Random(options.seed)
    kills, totals, slowest = Counter[str](), Counter[str](), 0.0
    while (done := kills.total()) < options.kills:
        job, how = jobs[done % len(jobs)], ("write-back", "command", "time")[done % 3]
        print(done + 1, *job, how, f"{(share := rng.random()):.3f}", file=sys.stderr, flush=True)
        with TemporaryDirectory() as folder:
            if killed(workspace := Workspace(Path(folder), job), how, share, normal[job]):
                slowest = max(slowest, seconds_until_alone())
                totals += check(workspace, normal[job])
                kills[how] += 1
            seconds_until_alone()
    print(f"{kills.total()} kills: {', '.join(f'{n} by {how}' for how, n in kills.items())}")
    print(f"{totals['completed']} left an edit half done, which the next command completed")
    print(f"{totals['reused']} measurements reused, {totals['repeated']} in flight taken again")
    print(f"the last process ended {slowest:.1f} s after its kill at the latest")


if __name__ == "__main__":
    main()
