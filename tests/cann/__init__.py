"""A stand-in for CANN and for the operator repositories, which computes on the host.

Two variables steer it. STAND_IN_LAUNCHES names a file that gets a line
`name duration_us blocks device` for each launch. STAND_IN_FAULT is the name of a call that is to
fail, or `tail` for kernels that skip their last element, or `unwritten` for ones that do nothing,
or `log` for a CANN that logs nothing.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.toolchain.compiled import compiled_once

HERE = Path(__file__).parent
FTRL = Path("experimental/optim/apply_ftrl")


def stand_in(tmp_path_factory, folder=None):
    """The variables of a machine with CANN. The stand-in is compiled once for a test run.

    OPS_NN is a fresh copy under `folder`, so a test may write to it. The other repositories have
    only a build command, which installs a fixed package.
    """
    if not shutil.which("g++"):
        pytest.skip("the stand-in for CANN needs g++")
    repository = Path(folder or tmp_path_factory.mktemp("repository")).absolute() / "ops-nn"
    shutil.copytree(HERE / "ops-nn", repository)
    return _variables(compiled_once(tmp_path_factory, "stand-in", _install)) | {
        "OPS_NN": str(repository),
        "OPS_NN_BUILD": 'sh build.sh --install-path="$TUNER_PREFIX"',
    }


def _install(root):
    home = root / "cann"
    shutil.copytree(HERE / "include", home / "include")
    _library(home / "lib64/libascendcl.so", "runtime/ascendcl.cpp")
    _library(home / "lib64/libnnopbase.so", "runtime/nnopbase.cpp")

    # The built-in operators give right answers too, so only their origin tells them apart.
    ftrl, bincount, mul_add = "ops-nn" / FTRL, "operators/bincount.cpp", "operators/mul_add.cpp"
    _library(
        home / "lib64/libopapi_math.so", ftrl / "op_api/aclnn_apply_ftrl.cpp", bincount, mul_add
    )
    _library(
        home / "opp/built-in/op_impl/ai_core/tbe/op_host/libophost_nn.so",
        ftrl / "op_host/apply_ftrl_tiling.cpp",
    )
    (home / "opp/vendors").mkdir()

    api = "op_api/lib/libcust_opapi.so"
    _library(root / "OPS_MATH/vendors/custom_math" / api, bincount)
    # Two packages, of which the first lacks the operator.
    _library(root / "MINDIE_SD/vendors/a_first" / api, os.devnull)
    _library(root / "MINDIE_SD/vendors/customize" / api, mul_add)
    sip = root / "SIP/asdsip/1.0"
    _library(sip / "lib/libasdsip.so", "operators/sdot.cpp")
    for name in ("mki", "asdsip_core", "asdsip_host"):
        shutil.copy(root / "MINDIE_SD/vendors/a_first" / api, sip / f"lib/lib{name}.so")
    (sip / "include").mkdir()
    shutil.copy(HERE / "operators/asdsip.h", sip / "include")
    (sip.parent / "latest").symlink_to(sip.name)

    variables = _set_env(home).items()
    exports = (f"export {name}={shlex.quote(value)}\n" for name, value in variables)
    (home / "set_env.sh").write_text("".join(exports))


def _set_env(home):
    libraries = [str(home / "lib64"), os.environ.get("LD_LIBRARY_PATH")]
    return {
        "ASCEND_HOME_PATH": str(home),
        "ASCEND_OPP_PATH": str(home / "opp"),
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
    }


def _variables(root):
    return _set_env(root / "cann") | {
        f"{name}_BUILD": f'cp -R {shlex.quote(str(root / name))}/. "$TUNER_PREFIX"'
        for name in ("OPS_MATH", "MINDIE_SD", "SIP")
    }


def _library(file, *sources):
    file.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-std=c++17", "-O1", "-shared", "-fPIC", "-Iinclude", "-xc++"]
    subprocess.run(["g++", *flags, *sources, "-ldl", "-o", file], cwd=HERE, check=True)
