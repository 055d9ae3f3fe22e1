"""A slight gain in noise: no gain is `kept`, and a true one goes on from night to night."""

import json
from pathlib import Path

import pytest

from tests.backends.command.project import command_line, tuned, write
from tests.confirm.made_up import made_up
from tests.support import DATA
from tuner.confirm.betting import Bet, Hypothesis

pytestmark = pytest.mark.usefixtures("folder")

SLIGHT = "show(100 * exp(0.02 * normal()) / (A ? 1.03 : 1))"


def night(*flags):
    done = command_line("nightly", "tile.toml", "--workers", 0, "--json", "--pairs", 14, *flags)
    return json.loads(done.stdout.splitlines()[0])


@pytest.mark.slow
def test_equal_candidates_in_noise_are_kept():
    words = []
    for seed in range(4):
        made_up("show(100 * exp(0.05 * normal()))", a=range(20), seed=seed)
        words.append(tuned("--seed", seed, "--results", f"results{seed}").verdict)
    assert words.count("kept") >= 3 and "improved" not in words


def test_nights_add_their_pairs_up_until_a_slight_gain_is_confirmed():
    made_up(SLIGHT)
    nights = [night()]
    while nights[-1]["verdict"] != "improved" and len(nights) < 8:
        nights.append(night())
    first, *_, last = nights
    assert not first["reused"]
    assert last["verdict"] == "improved" and last["workloads"][0]["pairs"] > 14
    assert last["reused"] == 2 * last["workloads"][0]["pairs"] - last["confirmation_measurements"]


@pytest.mark.parametrize(
    "change", ["nothing", "a file", "the workloads", "no warm start", "damage"]
)
def test_pairs_are_carried_only_while_nothing_has_changed(change):
    made_up(SLIGHT)
    first = tuned("--pairs", 14)
    if change == "a file":
        write({"flags.txt": "-O0"})
    elif change == "the workloads":
        made_up(SLIGHT, workloads=2)
    elif change == "damage":
        Path(first.run, "pairs.json").write_text('{"format": 1, "finalists": 3}')
    second = tuned("--pairs", 14, *["--no-warm-start"] * (change == "no warm start"))
    assert bool(second.reused) == (change == "nothing")
    assert ("pairs.json" in second.stderr) == (change == "damage")


def test_pairs_of_format_1_are_carried():
    made_up(SLIGHT)
    first = tuned("--pairs", 14)
    Path(first.run, "pairs.json").write_bytes((DATA / "pairs_format_1.json").read_bytes())
    assert tuned("--pairs", 14).reused == 6


def test_an_early_streak_does_not_narrow_the_interval():
    gains = [0.1] * 9 + [0.0] * 6
    low, _ = Hypothesis([Bet(gain, 0.001) for gain in gains], 0, 1 / 300, 0.05, 0.05, 0).interval()
    assert (low or 0) <= 1
