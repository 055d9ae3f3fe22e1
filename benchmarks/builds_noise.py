"""Whole runs on real processes that print made-up times, so that the truth is known."""

import os
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import tuner
from benchmarks.simulation import on_all_cores, print_table

_LUCK_RUNS, _PLAN_RUNS = 100, 10
_CANDIDATES = 8

# The generator's state passes from one process to the next in a file, so a seed repeats a run.
_PROGRAM = """
function normal(  sum, i) {
    for (i = 0; i < 12; i++) sum += (state = state * 48271 % 2147483647) / 2147483647
    return sum - 6
}
/define/ { x = $3 }
END {
    getline state < file
    close(file)
    plan = n < affected ? x : 0
    time = 100 * (n + 1) * (plan == best ? 0.5 : 1) * exp(noise * normal())
    for (i = 0; i < 5; i++) printf "time_us=%.4f\\n", time * exp(0.005 * normal())
    if (plans) print "plan=" plan
    printf "%d\\n", state > file
}
"""


class Case(NamedTuple):
    workloads: int
    noise: float  # of a whole process; its samples differ by only 0.5%
    affected: int = 0  # the workloads whose plan a candidate changes; one candidate halves them
    plans: bool = False


def report_luck() -> None:
    rows = []
    for workloads in (1, 3):
        verdicts = _verdicts(Case(workloads, 0.05), _LUCK_RUNS)
        changed = sum(each.chosen != each.current for each in verdicts)
        judged = sum(bool(each.finalists) for each in verdicts)
        rows.append([str(workloads), f"{changed} of {_LUCK_RUNS}", str(judged), *_cells(verdicts)])
    print_table(["workloads", "changed", "had a finalist", *_COLUMNS], rows)


def report_plans() -> None:
    rows = []
    for plans in (False, True):
        verdicts = _verdicts(Case(20, 0.3, 4, plans), _PLAN_RUNS)
        right = sum(each.chosen["X"] == _best(seed) for seed, each in enumerate(verdicts))
        rows.append(["yes" if plans else "no", f"{right} of {_PLAN_RUNS}", *_cells(verdicts)])
    print_table(["`plan=`", "the best chosen", *_COLUMNS], rows)


_COLUMNS = "verdicts", "search", "confirmation", "more to settle it"


def _cells(verdicts: Sequence[tuner.Verdict]) -> list[str]:
    words = Counter(each.verdict for each in verdicts)
    asked = (
        next((f.runs_to_settle for f in v.finalists if f.runs_to_settle), 0) for v in verdicts
    )
    more = [each for each in asked if each]
    return [
        ", ".join(f"{count} {word}" for word, count in words.most_common()),
        f"{fmean(each.measurements for each in verdicts):,.0f}",
        f"{fmean(each.confirmation_measurements for each in verdicts):,.0f}",
        f"{fmean(more):,.0f}" if more else "",
    ]


def _verdicts(case: Case, runs: int) -> list[tuner.Verdict]:
    return on_all_cores(run_case, [(case, seed) for seed in range(runs)])


def _best(seed: int) -> int:
    return 1 + seed % (_CANDIDATES - 1)


def run_case(case: Case, seed: int) -> tuner.Verdict:
    with tempfile.TemporaryDirectory() as name:
        os.environ["TUNER_LOCK_DIR"] = name  # made-up times need not wait for each other
        (tree := Path(name, "tree")).mkdir()
        (state := Path(name, "state")).write_text(f"{random.Random(seed).randrange(1, 2**31 - 1)}")
        (tree / "x.h").write_text("#define X 0\nint x = X;\n")
        (tree / "bench.awk").write_text(_PROGRAM)
        values = {**case._asdict(), "plans": int(case.plans), "best": _best(seed), "file": state}
        flags = " ".join(f'-v {key}="{value}"' for key, value in values.items())
        (tree / "space.toml").write_text(
            f"constants.X = {{ low = 0, high = {_CANDIDATES - 1}, file = 'x.h' }}\n"
            f"command.run = 'exec awk -v n={{n}} {flags} -f bench.awk x.h'\n"
            + "".join(f"[[workloads]]\nn = {n}\n" for n in range(case.workloads))
        )
        [verdict] = tuner.tune(tree / "space.toml", seed=seed, results=Path(name, "results"))
    return verdict
