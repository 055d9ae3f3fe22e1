import pytest

from tests.support import shared
from tests.toolchain import stand_ins
from tuner import InputError, TunerError, socs
from tuner.ascend import smi
from tuner.ascend.devices import discover_npus, presumed_ids, why_skipped

FAMILIES = ["ascend910b4-1", "ascend910_9392", "ascend310p3", "ascend950pr_957b"]


def surveyed(visible=None, timeout=30, **settings):
    limit = {} if visible is None else {"ASCEND_RT_VISIBLE_DEVICES": visible}
    return discover_npus(stand_ins.environment(**settings) | limit, timeout)


def sample(name):
    return (shared("ascend/samples") / f"npu-smi_{name}.txt").read_text()


@pytest.mark.parametrize("soc", FAMILIES)
def test_each_family_is_named_and_its_troubled_devices_are_skipped(soc, caplog):
    devices = surveyed(soc=soc, devices=5, unhealthy=0, busy=3, held=4)
    assert [(device.id, device.soc) for device in devices] == [(n, soc) for n in range(5)]
    assert socs.platform_of(devices[0].soc)
    causes = [device.skipped for device in devices]
    assert causes[:4] == [
        "it is unhealthy: npu-smi says Alarm",
        None,
        None,
        "it is in use by python3 (pid 7003)",
    ]
    assert "20480 of" in causes[4] and "another container" in causes[4]
    assert not caplog.text


@pytest.mark.parametrize("soc", FAMILIES[:3])
@pytest.mark.parametrize("fails", ["", "mapping"])
def test_npu_ids_are_not_logical_ids(soc, fails, caplog):
    devices = surveyed(soc=soc, devices=4, first_npu=4, busy=2, smi_fails=fails)
    assert devices[0].address == (4, 0)
    assert [device.id for device in devices if not device.skipped] == [0, 1, 3]
    assert ("are taken to follow the order" in caplog.text) == bool(fails)


def test_a_machine_may_mix_socs():
    devices = surveyed(soc=["ascend910b2", "ascend910b3"], devices=2)
    assert [device.soc for device in devices] == ["ascend910b2", "ascend910b3"]


@pytest.mark.parametrize(("soc", "told"), [(soc, "_" not in soc) for soc in FAMILIES])
def test_without_the_board_only_a_whole_name_tells_the_soc(soc, told):
    [device] = surveyed(soc=soc, smi_fails="board")
    assert (device.soc, device.skipped) == (soc if told else None, None)


@pytest.mark.parametrize(("visible", "usable"), [("1,3", [1, 3]), ("2, 9", [2]), ("", [])])
def test_the_users_own_limit_holds(visible, usable):
    devices = surveyed(visible, devices=4, first_npu=1)
    assert [device.id for device in devices if not device.skipped] == usable
    assert devices[0].skipped == "it is not in ASCEND_RT_VISIBLE_DEVICES"


def test_a_limit_that_is_no_list_is_refused():
    with pytest.raises(InputError, match="DEVICES='0-3': it should list logical ids"):
        surveyed("0-3")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"smi_fails": "info"}, "failed with status 215: dcmi module.*driver is loaded"),
        ({"smi_hangs": "info", "timeout": 0.2}, "gave no answer in 0.2 s"),
        ({"devices": 0}, "lists no device"),
    ],
)
def test_a_failing_npu_smi_says_what_to_do(settings, message):
    with pytest.raises(TunerError, match=message):
        surveyed(**settings)


def test_an_npu_smi_that_prints_without_end_is_stopped(tmp_path):
    (program := tmp_path / "npu-smi").write_text("#!/bin/sh\nwhile :; do printf %9999s; done\n")
    program.chmod(0o700)
    with pytest.raises(TunerError, match="printed more than the limit of 1 MiB"):
        discover_npus({"PATH": str(tmp_path)})


def test_a_garbled_number_of_npu_smi_ends_nothing():
    digits = "9" * 5000
    [chip] = smi.parse_info(f"| 0 910B4 | OK | 1 |\n| 0 | 0:1 | 0 / {digits} |")
    assert chip.name == "910B4"
    assert smi.parse_mapping(f"NPU ID  Chip ID\n1 0\n2 {digits}")[1, 0] == 1


def test_a_missing_npu_smi_says_where_it_comes_from(tmp_path):
    with pytest.raises(TunerError, match=r"not on PATH.*driver"):
        discover_npus({"PATH": str(tmp_path)})


def test_the_mapping_is_read_by_column_and_outranks_the_order():
    text = """NPU ID Chip ID Chip Logic ID Chip Phy-ID Chip Name
        -1 0 - - Mcu
        6  0 1 12 Ascend910
        6  1 0 13 Ascend910
        6  2 - - Mcu"""
    assert smi.parse_mapping(text) == {(6, 0): 1, (6, 1): 0}
    text = "NPU ID  Slot ID  Chip ID  Chip Phy-ID  Chip Name\n2  55  0  9  Ascend950DT"
    assert smi.parse_mapping(text) == {(2, 0): 2}


def test_a_process_may_have_no_name_and_an_id_in_its_container():
    [chip] = smi.parse_info(
        "| 32768   310P3vir04 | Warning | NA  50   0 / 0 | \r\n"
        "| 0       0          | NA      | 0   900/ 10500 | \r\n"
        "| NPU  Chip | Process id | Process name | Process memory(MB) |Process id in container|\n"
        "| 32768   0 | 41         |              | 77                 | 8                     |\n"
    )
    assert (chip.address, chip.health, chip.used_mb) == ((32768, 0), "Warning", 900)
    assert chip.processes == ((41, "", 77),)
    assert smi.soc_of_name(chip.name) == "ascend310p3vir04"


def test_the_board_names_an_a2():
    text = "NPU ID : 0\nNPU Name : NA\nModel :\nChip Type : Ascend\nChip Name : 910B2C\n"
    assert smi.parse_board(text) == "ascend910b2c"


def test_real_a2():
    chips = smi.parse_info(sample("910B2_alarm"))
    assert [(c.address.npu, c.health, c.used_mb) for c in chips] == [
        (4, "Alarm", 3715),
        (5, "OK", 3411),
        (6, "OK", 3702),
        (7, "OK", 3698),
    ]
    assert {(c.name, c.total_mb, c.processes) for c in chips} == {("910B2", 65536, ())}
    assert [bool(why_skipped(c, 0, None)) for c in chips] == [True, False, False, False]
    assert presumed_ids(chips)[7, 0] == 3


def test_real_a3():
    chips = smi.parse_info(sample("A3_two_chips"))
    assert [(c.address, c.number, c.used_mb, c.processes) for c in chips] == [
        ((0, 0), 0, 3133, ()),
        ((0, 1), 1, 2876, ()),
        ((1, 0), 2, 3116, ()),
        ((1, 1), 3, 10568, ((990711, "python", 7746),)),
    ]
    assert {(c.name, c.health, c.total_mb) for c in chips} == {("Ascend910", "OK", 65536)}


def test_real_310p():
    chips = smi.parse_info(sample("310P3"))
    assert presumed_ids(chips) == {(4, 0): 0, (5, 0): 1}
    assert [(c.name, c.health, c.number, c.used_mb, c.total_mb, c.processes) for c in chips] == [
        ("310P3", "OK", 0, 1848, 21525, None),
        ("310P3", "OK", 1, 1849, 21525, None),
    ]


def test_real_950():
    [chip] = smi.parse_info(sample("950PR"))
    assert (chip.address, chip.name, chip.health) == ((0, 0), "Ascend950PR", "OK")
    assert (chip.used_mb, chip.total_mb) == (121576, 131072)
    assert [(p.pid, p.memory_mb) for p in chip.processes] == [(210284, 115929), (209907, 284)]


def test_real_mapping():
    assert smi.parse_mapping(sample("map_910B4")) == {(0, 0): 0, (1, 0): 1}
