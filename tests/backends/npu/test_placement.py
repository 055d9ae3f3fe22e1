"""Which devices a run takes, and for which SoC."""

import pytest

import tuner
from tests.support import cli, json_lines, samples_of, tune
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space


@pytest.fixture(autouse=True)
def working_folder(folder):
    pass


def used(verdict):
    return {each["device"] for each in samples_of(verdict)}


@pytest.mark.parametrize(
    "soc", ["ascend910b4", "ascend910_9392", "ascend310p3", "ascend950pr_9589", "ascend910b9"]
)
def test_the_devices_name_the_soc_whatever_the_space_says(soc, monkeypatch):
    stand_ins.install(monkeypatch, soc=soc, devices=2)
    quirk = f'[ "$TUNER_SOC" = {soc} ] || exit 1'
    verdict = tune(npu_space(quirk, timer="program", top='soc = "ascend910b1"'))
    assert verdict.socs == (soc,)
    stand_ins.install(monkeypatch, smi_fails="info")  # a verdict is applied with no device at hand
    assert [each.new for each in tuner.apply(run=verdict.run.resolve(), dry_run=True)] == [2]


def test_sick_busy_and_hidden_devices_are_skipped_aloud(monkeypatch, caplog):
    stand_ins.install(monkeypatch, devices=4, first_npu=4, unhealthy=[1], busy=[2])
    monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", "1,2,3")
    quirk = '[ -z "${ASCEND_RT_VISIBLE_DEVICES+set}" ] || exit 1'
    assert used(tune(npu_space(quirk, values=(1, 3)))) == {"3"}
    assert [each.message for each in caplog.records] == [
        "device 0 is skipped: it is not in ASCEND_RT_VISIBLE_DEVICES",
        "device 1 is skipped: it is unhealthy: npu-smi says Alarm",
        "device 2 is skipped: it is in use by python3 (pid 7002)",
    ]


def test_with_no_usable_device_the_space_is_not_tuned(monkeypatch):
    stand_ins.install(monkeypatch, devices=2, unhealthy=[0], busy=[1])
    [answer] = json_lines(cli("tune", npu_space(), "--json", status=1).stdout)
    assert "device 0: it is unhealthy" in answer["error"]
    assert "device 1: it is in use" in answer["error"]


def test_without_a_driver_nothing_is_simulated(monkeypatch):
    assert "npu-smi is not on PATH" in cli("tune", npu_space(), status=1).stderr


def test_of_two_socs_one_is_taken_and_the_spaces_own_first(monkeypatch, caplog):
    stand_ins.install(monkeypatch, soc=["ascend910b2", "ascend910b4"], devices=3)
    assert tune(npu_space(timer="program")).socs == ("ascend910b2",)
    assert "skipped, being ascend910b4 and not ascend910b2: 1" in caplog.text
    verdict = tune(npu_space(timer="program", top='soc = "ascend910b4"'))
    assert (verdict.socs, used(verdict)) == (("ascend910b4",), {"1"})


def test_a_soc_that_was_asked_for_must_be_there(monkeypatch):
    stand_ins.install(monkeypatch, soc="ascend910b2")
    with pytest.raises(tuner.TunerError, match="no usable device is ascend910b4; there is asc"):
        tune(npu_space(), soc="ascend910b4")
    with pytest.raises(tuner.TunerError, match="no usable device is ascend910b3"):
        tune(npu_space(top='soc = ["ascend910b2", "ascend910b3"]'))
