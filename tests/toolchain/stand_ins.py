"""Put the stand-ins for npu-smi and msprof on PATH.

A setting `name` becomes the variable `STAND_IN_NAME`. Devices are given by logical id.

npu-smi
    soc          default `ascend910b4`; it picks the family's layout. Several alternate by device
    devices      how many; default 1
    first_npu    the first card's NPU id; default 0
    unhealthy    devices that show Alarm
    busy         devices that list a process, whose pid is 7000 + the device
    process      that process's name; default `python3`
    held         devices whose memory is in use, with no process listed
    smi_fails    calls that fail: `info`, `mapping`, `board`
    smi_hangs    calls that give no answer for a minute
msprof
    msprof_fault `channel`: the program runs well, and nothing is recorded
    slice_rows   the most rows in one op_summary

msprof runs its program with STAND_IN_LAUNCHES naming a file, to which the program appends a line
for each launch: `name duration_us blocks device [mhz]`. The rated clock is 1800 MHz, and a mixed
kernel's blocks are `24/48`. Plain msprof renames `X_<32 hex digits>_...` to `aclnnX_XAiCore_X`.
"""

import os
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def variables(**settings):
    """What to add to an environment. The stand-ins find their Python on PATH too."""
    path = [FOLDER, Path(sys.executable).parent, os.environ["PATH"]]
    return {"PATH": os.pathsep.join(map(str, path))} | {
        f"STAND_IN_{name.upper()}": (
            ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        )
        for name, value in settings.items()
    }


def environment(**settings):
    """A whole environment, without the limit on devices that a developer's shell may set."""
    kept = {k: v for k, v in os.environ.items() if k != "ASCEND_RT_VISIBLE_DEVICES"}
    return kept | variables(**settings)


def install(monkeypatch, **settings):
    """For this process and all that it starts, until the test ends."""
    monkeypatch.delenv("ASCEND_RT_VISIBLE_DEVICES", raising=False)
    for name, value in variables(**settings).items():
        monkeypatch.setenv(name, value)
