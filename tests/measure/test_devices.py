"""Several devices of one machine, on real Ray."""

from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support import cli, json_lines
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space


@pytest.mark.slow
def test_each_device_runs_alone_against_its_own_times_and_a_bad_one_is_retired(
    folder, monkeypatch
):
    stand_ins.install(monkeypatch, devices=4, unhealthy=[0])
    # Device 2 is twice as fast as device 1 on everything, and device 3 is broken.
    quirk = f"""mkdir '{folder}'/on-$device || touch '{folder}/shared'
    echo "$device $tile" >>'{folder}/runs'
    [ $device = 2 ] || time=$((${{time%.*}} * 2)).01
    sleep 0.02; rmdir '{folder}'/on-$device
    [ $device != 3 ] || exit 1"""
    file = npu_space(quirk, values=range(1, 7), sizes=(1, 2), timer="program")
    done = cli("tune", file, "--json")
    [answer] = json_lines(done.stdout)
    assert (answer["chosen"], answer["failures"]) == ({"TILE": 2}, [])
    assert answer["speedup"] == pytest.approx(1.5, rel=0.01)
    assert not (folder / "shared").exists()
    assert "device 3 is retired: it keeps failing on the current constants" in done.stderr
    assert {line[0] for line in Path("runs").read_text().splitlines()} == {"1", "2", "3"}

    rows = Path(answer["run"], "trials.csv").read_text().splitlines()[1:]
    gains = [row for row in rows if (speedup := row.split(",")[3]) and float(speedup) > 1.01]
    assert [row.split(",")[1] for row in gains] == ["2"]
    samples = json_lines(Path(answer["run"], "samples.jsonl").read_text())
    paired = [each for each in samples if each["stage"] == "confirmation"]
    pairs = list(pairwise(paired))[::2]
    assert pairs and all(a["device"] == b["device"] for a, b in pairs)
    assert set(Counter(each["candidate"]["TILE"] for each in paired).values()) == {len(pairs)}


@pytest.mark.slow
def test_several_devices_use_the_whole_budget_and_no_more(folder, monkeypatch):
    stand_ins.install(monkeypatch, devices=3)
    quirk = "[ $((tile % 3)) != 0 ] || exit 1"  # a failure, too, brings a control
    file = npu_space(quirk, values=range(1, 40), sizes=(1, 2), timer="program")
    [answer] = json_lines(cli("tune", file, "--json", "--measurements=30").stdout)
    assert answer["measurements"] == 30 and answer["failures"]


@pytest.mark.slow
def test_a_failure_between_two_controls_stays_within_the_budget(folder, monkeypatch):
    stand_ins.install(monkeypatch, devices=3)
    # One run that follows a control holds its device until the others have spent all they may.
    quirk = f"""runs='{folder}/runs'; echo "$device $tile" >>"$runs"
    before=$(grep "^$device " "$runs" | tail -n 3 | cut -d' ' -f2 | xargs)
    case $before in [!1]*" 1 $tile") [ $tile != 1 ] && mkdir '{folder}/held' && {{
        for _ in $(seq 100); do [ $(wc -l <"$runs") -ge 59 ] && break; sleep 0.1; done
        sleep 1; exit 1
    }};; esac"""
    file = npu_space(quirk, values=(1, *range(20, 99)), sizes=(1, 2, 3, 4), timer="program")
    [answer] = json_lines(cli("tune", file, "--json", "--measurements=60").stdout)
    assert answer["measurements"] == 60 and answer["failures"]


@pytest.mark.slow
def test_a_build_runs_beside_a_measurement_and_holds_no_device(folder, monkeypatch):
    stand_ins.install(monkeypatch)
    # A candidate's first run waits for the start of another candidate's build.
    build = f"""touch '{folder}'/built-$(grep -o '[0-9]' tile.h)"""
    quirk = f"""for _ in $(seq 600); do
        [ $tile = 1 ] || [ $(ls '{folder}' | grep -c built-) = 3 ] && break; sleep 0.1
    done
    [ $tile = 1 ] || [ $(ls '{folder}' | grep -c built-) = 3 ] || exit 1"""
    file = npu_space(quirk, values=(1, 3, 4), build=build, timer="program")
    [answer] = json_lines(cli("tune", file, "--json").stdout)
    assert (answer["trials"], answer["failures"]) == (3, [])


@pytest.mark.slow
def test_a_candidate_that_kills_devices_leaves_one_and_a_slowed_one_hides_no_gain(
    folder, monkeypatch
):
    stand_ins.install(monkeypatch, devices=3)
    quirk = f"""echo >>'{folder}'/runs-$device
    [ $(wc -l <'{folder}'/runs-$device) -le 4 ] || time=$((${{time%.*}} * 2)).01
    [ $tile != 9 ] || touch '{folder}'/dead-$device
    [ ! -e '{folder}'/dead-$device ] || exit 1
    [ $tile != 20 ] || time=$((${{time%.*}} * 8 / 10)).01"""
    file = npu_space(quirk, values=(1, *range(3, 24)), timer="program")
    [answer] = json_lines(cli("tune", file, "--json", "--sampler=grid").stdout)
    assert answer["chosen"] == {"TILE": 20} and len([*folder.glob("dead-*")]) == 2
    assert [group["values"] for group in answer["failures"]] == [{"TILE": 9}]
