import json
import re
import socket
from pathlib import Path

import pytest

from tests.support import cli, json_lines, shared
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space
from tuner.ascend import smi
from tuner.session.diagnosis.redaction import Redactor, without_processes


def test_a_machine_with_no_npu_is_told_what_it_lacks(workspace, monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    monkeypatch.setenv("CXX", "no-such-compiler")
    out = cli("doctor", "--report", "sdot").stdout
    report = json.loads(Path("tuner-report.json").read_text())
    assert report["run"] is None and "not on PATH" in report["devices"]["npu-smi info"][0]
    assert report["versions"].keys() >= {"tiling-tuner", "python", "ray"}
    for line in (
        r"ok +Ray .* on loopback",
        r"missing +compiler +there is no no-such-compiler; install g\+\+",
        r"missing +CANN +ASCEND_HOME_PATH is not set; source CANN's set_env.sh",
        r"missing +devices +npu-smi is not on PATH",
        r"ok +sdot --backend model +ready",
        r"missing +sdot --backend npu +command.source: it needs the variable SIP",
    ):
        assert re.search(f"(?m)^{line}", out), out


def test_what_is_there_and_broken_gives_status_1(folder, monkeypatch):
    stand_ins.install(monkeypatch, devices=2, busy=[0])
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", "not json")
    Path("bad.toml").write_text("constants = 3")
    file = npu_space('echo "error: no memory" >&2; exit 1')
    out = cli("doctor", "bad.toml", file, status=1).stdout
    for line in (
        r"failed +Ray +Ray did not start",
        r"missing +device 0 +it is in use",
        r"ok +device 1 +ascend910b4",
        r"failed +bad +bad.toml: constants",
        r"failed +real run of scale +crash: exit status 1: error: no memory",
    ):
        assert re.search(f"(?m)^{line}", out), out


@pytest.mark.parametrize("ending", ["", "exit 3"])
def test_a_report_has_one_raw_run_and_none_of_the_users_names(ending, folder, monkeypatch):
    (home := folder / "qhome" / "q project").mkdir(parents=True)
    monkeypatch.chdir(home)
    stand_ins.install(monkeypatch, devices=2, busy=[0], process="qtrainer")
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", "not json")  # to spare its start
    for name, value in {"HOME": home.parent, "USER": "quser", "LICENCE": "qvalue-7"}.items():
        monkeypatch.setenv(name, str(value))
    said = "$USER on $(uname -n) 10.1.2.3 pid 48151 $LICENCE $HOME/qdir/x $PWD qsub/qfile.cpp:3"
    launch = 'echo "QHelper_0123456789abcdef0123456789abcdef 2 1 0" >>"$STAND_IN_LAUNCHES"'
    quirk = f'echo "{said} {home}"; echo "plan=block_dim=4"; {launch}; trap "{ending}" EXIT'
    file = npu_space(quirk).rename("qspace.toml")
    for each in (file, Path("repo/run.sh")):
        each.write_text(each.read_text().replace("Scale", "QSecretOp"))

    done = cli("doctor", file, "--report", "out.json", "--json", status=1)
    assert json_lines(done.stdout)[-1]["detail"] == "out.json"
    text = Path("out.json").read_text()
    planted = "qhome|project|qtrainer|quser|qvalue|qdir|qsub|qfile|qhelper|qspace|secretop|pytest"
    planted += r"|10\.1\.2\.3|48151|\| 7000|102400STAND|5a1b2c64"
    assert re.findall(planted, text, re.IGNORECASE) == []
    assert not re.search(rf"\b{re.escape(socket.gethostname())}\b", text)

    report = json.loads(text)
    run, chips = report["run"], smi.parse_info("\n".join(report["devices"]["npu-smi info"]))
    assert [(chip.name, len(chip.processes)) for chip in chips] == [("910B4", 1), ("910B4", 0)]
    assert (report["format"], bool(run["failure"])) == (1, bool(ending))
    assert "msprof --output=" in run["log"][1] and "sh run.sh" in run["settings"]["run"]
    [table] = run["tables"]
    assert "Task Duration(us)" in table["lines"][0]
    assert re.search(r"aclnn(<operator\d+>)_\1AiCore_\1,.*,15.010,", table["lines"][-1])
    assert ending or (run["samples_us"], run["device_plan"]) == ([15.01] * 2, "block_dim=4")


def test_a_report_replaces_no_other_file(folder):
    Path("notes.json").write_text("{}")
    assert "would replace it" in cli("doctor", "--report", "notes.json", status=2).stderr


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("fe80::1ff:fe23:4567 and 10.0.0.7:6379.", "<ip> and <ip>:6379."),
        ("li@corp.example https://git.corp/x --token=abc", "<address> <url> --token=<secret>"),
        ("[ERROR] RUNTIME(4242,train):2026", "[ERROR] RUNTIME(<pid>,<process>):2026"),
        ("-I/srv/team/inc ../a/b.h:7: mine.cpp", "<path1> <path2>.h:7: <path3>.cpp"),
        ("aclnnMyOpGetSize my_op_kernel MY-OP", "aclnn<op1>GetSize <op1>_kernel <op1>"),
        ("Version: 7.5.0.1 0000:C1:00.0 12:30:45 N/A 20/40 std::abs MyOpen", None),
        ("/usr/local/Ascend/cann/lib64/libascendcl.so", None),
    ],
)
def test_what_is_private_goes_by_its_form(text, left):
    redactor = Redactor()
    redactor.add_names("op", ["MyOp"])
    assert redactor.clean(text) == (left or text)


def test_real_device_tables_lose_only_their_processes():
    for file in shared("ascend/samples").glob("npu-smi_*"):
        text = file.read_text()
        left = Redactor().clean(without_processes(text))
        assert [*map(len, left.splitlines())] == [*map(len, text.splitlines())]
        assert not re.search(r"990711|210284|209907|python", left)
        assert [c.used_mb for c in smi.parse_info(left)] == [
            c.used_mb for c in smi.parse_info(text)
        ]
