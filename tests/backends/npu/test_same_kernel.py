"""Under a profiler, builds run the same code unless a kernel's source differs."""

import os
from pathlib import Path

import pytest

from tests.backends.command.project import write
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space
from tuner.backends.protocol import BackendOptions, BuildRequest, Host
from tuner.backends.registry import create_backend
from tuner.records import Device
from tuner.space.load import load_space


@pytest.mark.parametrize(("includer", "same"), [("op_host", True), ("op_kernel", False)])
def test_a_change_to_host_code_leaves_the_kernel_and_nothing_is_padded(
    includer, same, folder, monkeypatch
):
    stand_ins.install(monkeypatch, soc="ascend910b2")
    file = Path(npu_space(timer="msprof"))
    write(
        {
            f"{includer}/a.cpp": '#include "../op_host/tile.h"\n',
            "op_host/b.cpp": '#include "tile.h"\n',
        },
        "repo",
    )
    Path("repo/tile.h").rename("repo/op_host/tile.h")
    Path("repo/tile.h").symlink_to("op_host/tile.h")
    backend = create_backend(load_space(file), None, BackendOptions(devices=(Device("0"),)))
    (copies := folder / "copies").mkdir()
    backend.pack(copies)
    backend.set_up(Host(copies, os.environ))
    codes = []
    for request in (BuildRequest((tile,), clean=True, layout=5) for tile in (1, 2)):
        build = backend.build(request)
        codes.append(backend.measure(build, request, 0, "0").code)
        assert "asm" not in (build.tree / "op_host/b.cpp").read_text()
    assert all(codes) and (codes[0] == codes[1]) == same
