"""Time the morning's page and summary for a library of 600 operators, and its load in Chromium.

The library is simulated. Three tables of 60, 120 and 200 workloads are really tuned, and 300
operators get a copy of one of those runs, with a plan for each workload and a gain of their own.
The other 300 are operators that `tuner discover` gave no space.
"""

import os
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import tuner
from benchmarks.report import in_folder, noisy_space, store_nights
from tuner.io import files
from tuner.report.markdown import night_markdown
from tuner.report.night import NightResult
from tuner.space.workspace import RESULTS, SPACES
from tuner.store import documents
from tuner.store.discoveries import Discovery, Status, discovery_file
from tuner.store.patches import PatchNote, write_note
from tuner.store.results import StoredRun, each_stored_space, read_run
from tuner.store.runs import finished_runs
from tuner.store.verdicts import encode_verdict
from tuner.verdict import Verdict
from tuner.verdict.workloads import UnlistedCheck
from tuner.verdict.writeback import LeftBehind, TilingTestResult, UpdatedExpectation

OPERATORS, WITH_RUNS, IMPROVED = 600, 300, 100
WORKLOADS = (60, 120, 200)
NO_SPACE: dict[Status, str] = {
    "no_constants": "no constant changes a plan and keeps it safe",
    "failed": "op_host/tiling.cpp:41: error: 'Shape' has no member named 'Rank'",
    "device_only": "its kernel calls a function that the stand-in headers lack",
}
TESTS = [
    TilingTestResult("passed", 12),
    TilingTestResult("updated", 12, (UpdatedExpectation("test.cpp", 88, "T.a", "4096", "8192"),)),
    TilingTestResult("failed", 12, reason="test.cpp:120: the tiling key is 2, and not 1"),
    TilingTestResult("not_run", reason="test.cpp:9: a header is missing"),
    TilingTestResult("none"),
]
# A frame's load is timed from outside, as the page lets only its own script run.
PROBE = """<body><script>
const start = performance.now(), frame = document.createElement("iframe");
Object.assign(frame, {src: location.hash.slice(1), width: 1280, height: 800});
frame.onload = () => {
  const page = frame.contentDocument, laidOut = () => page.body.offsetHeight && performance.now();
  const loaded = laidOut();
  page.querySelector("th button").click();
  document.body.textContent = `ms ${loaded - start} ${laidOut() - loaded}`;
};
document.body.append(frame);
</script>"""


def verdict_of(number: int, name: str, real: Verdict) -> Verdict:
    rng = random.Random(number)
    plan = {f"field_{n}": rng.randrange(2**20) for n in range(40)}
    plan_with_data = plan | {"tiling_data": rng.randbytes(320).hex()}
    gain = 1.02 + rng.expovariate(8) if number < IMPROVED else 1
    rows = [
        replace(row, chosen_us=row.current_us / gain, plan=plan_with_data)
        for row in real.comparisons
    ]
    verdict = replace(real, space=name, speedup=gain, interval=(gain, gain), evidence="modelled")
    verdict = replace(verdict, comparisons=tuple(rows), headroom=gain + rng.expovariate(20))
    if gain == 1:
        reason = "no candidate scores better within the guard"
        return replace(verdict, verdict="kept", chosen=real.current, reason=reason, diff="")
    verdict = replace(verdict, tiling_tests=rng.choice(TESTS))
    verdict = replace(verdict, unlisted=UnlistedCheck(400, 0, 1.01, "n=123457"))
    if number % 4 == 0:
        return replace(verdict, evidence="replayed")
    why = "the verdict is modelled; --allow-modelled writes C++ and other files"
    return replace(verdict, diff="", left_behind=(LeftBehind("tiling.cpp", "X", 2, why),))


def store_run(verdict: Verdict, real: StoredRun) -> None:
    store_nights(RESULTS, replace(real, verdict=verdict), 1)
    [run] = finished_runs(RESULTS / verdict.space)
    files.replace({run / "verdict.json": encode_verdict(verdict)})
    if verdict.diff and verdict.tiling_tests and verdict.tiling_tests.status != "failed":
        patch = RESULTS / "nightly" / "last" / f"{verdict.space}.patch"
        files.replace({patch: verdict.diff.encode()})
        write_note(run, PatchNote((patch,), changes_source=True))


def prepare() -> None:
    if (ready := Path("ready")).exists():
        return
    if any(Path().iterdir()):
        raise SystemExit(f"{Path.cwd()}: it holds no finished library; name an empty folder")
    print("Tuning three tables and storing the library's runs.", file=sys.stderr)
    tables = [noisy_space(n, count, 2) for n, count in enumerate(WORKLOADS, start=2)]
    verdicts = tuner.tune(*tables, workers=0, sampler="random", results="real")
    runs = [read_run(verdict.run) for verdict in verdicts]
    for number in range(OPERATORS):
        name = f"fused_operator_{number * 7 % OPERATORS}"
        left_alone = {f"CONSTANT_{n}": f"it changes no plan ({n % 5})" for n in range(30)}
        found = Discovery(name, name, "modelled", left_alone=left_alone)
        if number < WITH_RUNS:
            real = runs[number % len(runs)]
            store_run(verdict_of(number, name, real.verdict), real)
        else:
            status, reason = [*NO_SPACE.items()][number % len(NO_SPACE)]
            found = replace(found, status=status, reason=reason)
        files.replace({discovery_file(SPACES, name): documents.encode(found)})
    ready.touch()


def report() -> dict[str, float]:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "tuner", "report"], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("tuner report failed")
    return {
        "`tuner report`, s": time.perf_counter() - start,
        "its CPU time, s": usage.ru_utime + usage.ru_stime,
        "its peak memory, MB": usage.ru_maxrss / 1e3,
        "the page, MB": (RESULTS / "report.html").stat().st_size / 1e6,
    }


def browse(page: Path) -> tuple[float, float, float]:
    """The seconds to load and to sort, and Chromium's CPU seconds in all."""
    if not (chromium := shutil.which("chromium")):
        raise SystemExit("chromium is not on PATH")
    (probe := Path("probe.html").resolve()).write_text(PROBE)
    flags = "--headless --single-process --no-zygote --no-sandbox --disable-gpu --dump-dom"
    flags += " --disable-background-networking --allow-file-access-from-files"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as profile:
        command = [chromium, *flags.split(), f"--user-data-dir={profile}"]
        done = subprocess.run(
            [*command, f"{probe.as_uri()}#{page}"], capture_output=True, text=True, timeout=120
        )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not (found := re.search(r"<body>ms ([\d.]+) ([\d.]+)", done.stdout)):
        raise SystemExit(f"{page} did not load: {done.stderr}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return float(found[1]) / 1e3, float(found[2]) / 1e3, cpu


def load() -> dict[str, float]:
    (empty := Path("empty.html")).write_text("<table><tr><th><button>a</button></table>")
    (*_, start_up), (loading, sorting, cpu) = browse(empty), browse(RESULTS / "report.html")
    return {"loading it, s": loading, "sorting it, s": sorting, "both, CPU s": cpu - start_up}


def summaries() -> dict[str, float]:
    """As a night writes them: one after each space."""
    results = [
        NightResult(space.name, space.nights[-1], space.run.verdict)
        for space in each_stored_space(RESULTS)
        if space.run
    ]
    names, start = [result.space for result in results], time.process_time()
    for done in range(len(results) + 1):
        text = night_markdown(results[0].night.started, results[:done], names[done:])
    Path("summary.md").write_text(text)
    return {"all the night's summaries, CPU s": time.process_time() - start}


def main() -> None:
    with in_folder(__doc__) as repeats:
        prepare()
        # A child's peak memory starts from its parent's, so the summaries come last.
        rounds = [report() | load() for _ in range(repeats)]
        medians = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
        medians |= summaries()
    print("| figure | value |\n| --- | --- |")
    print("\n".join(f"| {key} | {value:.2f} |" for key, value in medians.items()))


if __name__ == "__main__":
    main()
