"""A library with LerpClamp, its one build command, and the stand-in for the test kit.

The settings are those of `stand_ins`, and:

ttk_fault          Python over a package's constants and a case's first `shape`. It may give
                   `wrong`, `rounding`, `overrun`, `trap`, `died`, `skipped`, `missing`, `exit`
                   or `no dump`
ttk_built_in       the package's tiling is passed over
ttk_noise          of each time; default 0.002
ttk_start_seconds  what a call sleeps
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from tests.toolchain import stand_ins

BUILD = "sh build.sh"
_FIRST_VALUES = {"MIN_ELEMENTS_PER_CORE": 1024, "TILE_BYTES": 4096, "BUFFER_NUM": 2}
_BUILD = """set -eu
[ ! -d third_party ] || [ -d third_party/json/.git ]
tbe=$ASCEND_CUSTOM_OPP_PATH/vendors/custom/op_impl/ai_core/tbe
mkdir -p "$tbe/config/$TUNER_CHIP"
for op in $(echo "$TUNER_OPS" | tr , ' '); do
    mkdir -p "$tbe/op_tiling/$op"
    cp blend/"$op"/op_host/*tiling* blend/"$op"/op_kernel/*.h "$tbe/op_tiling/$op"
    cp "blend/$op/info.json" "$tbe/config/$TUNER_CHIP/$op.json"
done
cp liboptiling.py "$tbe/op_tiling"
"""


def lay_out(folder: Path, **settings: object) -> dict[str, str]:
    """Write `library/` and `kit/`, and return what to add to an environment."""
    library, kit = folder / "library", folder / "kit"
    op = library / "blend" / "lerp_clamp"
    shutil.copytree(stand_ins.FOLDER.parents[1] / "ops" / "lerp_clamp", op)
    for file in op.glob("op_*/*"):
        text = file.read_text()
        for name, value in _FIRST_VALUES.items():
            text = re.sub(rf"\b{name} = \d+;", f"{name} = {value};", text)
        file.write_text(text)
    info = {"opInterface": {"value": "lerp_clamp"}, "input0": {}, "input1": {}, "output0": {}}
    (op / "info.json").write_text(json.dumps({"LerpClamp": info}))
    (library / "CMakeLists.txt").touch()
    (library / "build.sh").write_text(_BUILD)
    shutil.copy(stand_ins.FOLDER / "liboptiling.py", library)
    shutil.copytree(stand_ins.FOLDER / "ttk", kit / "ttk")

    built_in = {"ASCEND_CUSTOM_OPP_PATH": str(kit), "TUNER_OPS": op.name, "TUNER_CHIP": "any"}
    subprocess.run(BUILD.split(), cwd=library, env=os.environ | built_in, check=True)
    (kit / "vendors" / "custom").rename(kit / "built-in")
    path = os.pathsep.join(filter(None, [str(kit), os.environ.get("PYTHONPATH")]))
    return stand_ins.variables(**settings) | {"PYTHONPATH": path, "TUNER_BUILD": BUILD}


def calls(folder: Path) -> list[dict[str, Any]]:
    """Each call's `device`, `cases` and `dump`."""
    return [*map(json.loads, (folder / "kit" / "calls.jsonl").read_text().splitlines())]


if __name__ == "__main__":
    print(json.dumps(lay_out(Path(sys.argv[1]))))
