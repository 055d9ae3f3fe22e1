"""For fixed seeds, a run gives the verdict, trials and samples that the first release gave.

After a change that is meant to alter them, `python -m tests.test_golden` rewrites the file.
"""

import contextlib
import hashlib
import json
import random
import tempfile

import pytest

from tests.support import DATA, lay_out_upstream, replay_space, samples_of, trials_of, tune

GOLDEN = DATA / "golden.json"


def replayed(noise, samples):
    rng = random.Random(1)
    times = [[rng.uniform(9, 10) - x / 8 for _ in range(3)] for x in range(14)]
    return tune(replay_space(times, noise, samples, held_out=[2]), sampler="random", seed=3)


CASES = {
    "bincount": lambda: tune("bincount"),
    "embedding_shard": lambda: tune("embedding_shard"),
    "sdot": lambda: tune("sdot"),
    "sdot on two SoCs": lambda: tune("sdot", soc=["ascend910b4", "ascend910b2"]),
    "mul_add within a budget": lambda: tune("mul_add", sampler="random", measurements=300),
    "apply_ftrl in part": lambda: tune("apply_ftrl", sampler="random", trials=400, seed=2),
    "an exact table": lambda: replayed(0, 1),
    "a noisy table": lambda: replayed(0.01, 80),
}


def digest(rows):
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]


def outline(verdict):
    """Figures are rounded, as their last bits differ between machines."""
    trials = [
        [*map(row.get, verdict.current), row["status"], f"{float(row['speedup'] or 0):.5g}"]
        for row in trials_of(verdict)
    ]
    samples = [
        [line["stage"], line["candidate"], line["workload"]]
        + [f"{time:.5g}" for time in line.get("samples_us", ())]
        for line in samples_of(verdict)
    ]
    return {
        "verdict": verdict.verdict,
        "chosen": verdict.chosen,
        "speedup": round(verdict.speedup, 5),
        "finalists": [[finalist.values, finalist.outcome] for finalist in verdict.finalists],
        "counts": [verdict.trials, verdict.measurements, verdict.confirmation_measurements],
        "trials": digest(trials),
        "samples": digest(samples),
    }


@pytest.mark.parametrize("case", CASES)
def test_a_seeded_run_is_unchanged(workspace, case):
    assert outline(CASES[case]()) == json.loads(GOLDEN.read_text())[case]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        lay_out_upstream()
        lines = [f'"{name}": {json.dumps(outline(run()))}' for name, run in CASES.items()]
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
