import re
from pathlib import Path

from tests.support import cli
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space


def test_a_machine_with_no_npu_is_told_what_it_lacks(workspace, monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    monkeypatch.setenv("CXX", "no-such-compiler")
    out = cli("doctor", "sdot").stdout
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
