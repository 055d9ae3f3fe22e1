"""The kit's `kernel` mode. It refuses the flags and the columns that the real one lacks.

A package's tiling library is a Python file here. Tensors are cut to a few numbers.
"""

import argparse
import csv
import json
import os
import random
import runpy
import struct
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
_CASE = [
    "testcase_name",
    "op_name",
    "input_shapes",
    "input_dtypes",
    "input_formats",
    "output_shapes",
    "output_dtypes",
    "output_formats",
    "attributes",
    "manual_input_binaries",
]
_RESULT = [
    "dyn_tiling_time_us",
    "bin_kernel_name",
    "dyn_block_dim",
    "bin_block_dim",
    "dyn_perf_us",
    "bin_perf_us",
    "perf_status",
    "dyn_precision",
    "bin_precision",
    "precision_status",
    "memory_oob_status",
    "bin_tiling_key",
    "bin_tiling_data",
]
_NUMBERS = 8
_LETTERS = {"float16": "e", "float32": "f"}


def setting(name, default=""):
    return os.environ.get(f"STAND_IN_TTK_{name}", default)


def options_given():
    parser = argparse.ArgumentParser(prog="ttk", allow_abbrev=False)
    add = (
        parser.add_subparsers(required=True).add_parser("kernel", allow_abbrev=False).add_argument
    )
    add("-i", "--input", required=True)
    add("-o", "--output", required=True)
    add("-d", "--dynamic", nargs="?", choices=["false"], required=True)
    add("-b", "--binary", nargs="?", choices=["release"], required=True)
    add("--run", type=int)
    add("--seed", type=int)
    add("--device-whitelist", required=True)
    add("--pc", type=int)
    add("--plugin")
    add("--golden-mode", default="Enable", choices=["Enable", "Disable", "Promote"])
    add("--dump", nargs="?", const="full", default="")
    return parser.parse_args()


def operators():
    """By `opInterface`, with the folder of the first package that has each."""
    packages = [*os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":"), ROOT / "built-in"]
    return {
        entry["opInterface"]["value"]: (entry, file.parents[2])
        for package in reversed(packages)
        for file in Path(package).glob("op_impl/ai_core/tbe/config/*/*.json")
        for entry in json.loads(file.read_text()).values()
    }


def without_a_run(word, status=None):
    said = dict.fromkeys(_RESULT, word) | {"bin_tiling_key": f"{word} ({word})"}
    return said | dict.fromkeys(["perf_status", "precision_status"], status or word)


def result_of(case, options, stream):
    if not (found := operators().get(case["op_name"])):
        return without_a_run("SOC_NOT_SUPPORT")
    entry, package = found
    cells = {name: eval(case[name]) for name in _CASE[2:] if name in case}
    for side in ("input", "output"):
        if len(cells[f"{side}_shapes"]) != sum(key.startswith(side) for key in entry):
            return without_a_run(f"{side.upper()}_COUNT_MISMATCH")
    library = package / "op_tiling"
    if not (library / "liboptiling.py").exists() or setting("BUILT_IN"):
        library = ROOT / "built-in/op_impl/ai_core/tbe/op_tiling"
    launch = runpy.run_path(str(library / "liboptiling.py"))["launch"]
    blocks, key, data, time_us, values = launch(library / case["op_name"], cells)
    fault = eval(setting("FAULT", "None"), {**values, "shape": cells["input_shapes"][0]})
    if fault in ("missing", "exit"):
        return sys.exit("RuntimeError: the device is lost") if fault == "exit" else None
    if fault == "skipped":
        return without_a_run("BIN_UNSUPPORTED", "PASS")
    if fault == "died":
        return without_a_run("PROFILE_CRASH") | {_RESULT[0]: "Crashed at profiling stage: 11"}

    name, letter = case["testcase_name"], _LETTERS[cells["input_dtypes"][0]]
    form = f"<{_NUMBERS}{letter}"
    inputs = [Path(file).read_bytes() for file in cells.get("manual_input_binaries", ())] or [
        struct.pack(form, *(stream.uniform(-2, 2) for _ in range(_NUMBERS)))
        for _ in cells["input_shapes"]
    ]
    stream.randbytes(4 * blocks)  # the workspace comes from the same stream
    error = {"wrong": 1.5, "rounding": 1 + 2e-6}.get(fault, 1)
    columns = zip(*(struct.unpack(form, each) for each in inputs), strict=True)
    output = struct.pack(form, *(sum(numbers) * error for numbers in columns))
    dumps = Path(os.environ.get("NPU_DUMP_PATH") or ROOT)
    for number, each in enumerate(inputs if "in" in options.dump else ()):
        (dumps / f"{name}_dyn_input_{number}.bin").write_bytes(each)
    if "out" in options.dump and fault not in ("trap", "no dump"):
        (dumps / f"{name}_bin_output_0.bin").write_bytes(output)
    (ROOT / "msprof/op" / name / "binary").mkdir(parents=True)

    plugins = (
        f for p in filter(None, (options.plugin or "").split(",")) for f in Path(p).rglob("*.py")
    )
    if fault == "trap":
        precision = "NO_OUTPUT"
    elif options.golden_mode == "Disable":
        precision = "SUPPRESSED"
    elif not any(case["op_name"] in file.read_text() for file in plugins):
        precision = "UNSUPPORTED"
    else:
        precision = "12.5%" if fault == "wrong" else "100.0%"
    noise = random.gauss(1, float(setting("NOISE", "0.002")))
    words = struct.unpack(f"<{len(data) // 4}i", data)
    return without_a_run("DYN_OFF", "PASS") | {
        "bin_kernel_name": f"{case['op_name']}_high_performance",
        "bin_block_dim": blocks,
        "bin_perf_us": round(time_us * noise, 3),
        "bin_precision": precision,
        "precision_status": "PASS" if precision in ("100.0%", "SUPPRESSED") else "FAIL",
        "memory_oob_status": "FAIL" if fault == "overrun" else "PASS",
        "bin_tiling_key": f"{key} (0x{key:016x})",
        "bin_tiling_data": f"({', '.join(f'np.int32({word})' for word in words)})",
    }


def main():
    options = options_given()
    with open(options.input, newline="") as stream:  # noqa: PTH123
        cases = [*csv.DictReader(stream)]
    assert cases and {*cases[0]} <= {*_CASE}, "it would ignore these columns"
    assert "ASCEND_RT_VISIBLE_DEVICES" not in os.environ
    time.sleep(float(setting("START_SECONDS", "0")))
    with (ROOT / "calls.jsonl").open("a") as log:
        call = {"device": options.device_whitelist, "cases": cases, "dump": options.dump}
        print(json.dumps(call), file=log)
    numbers = random.Random(options.seed or None)
    with open(options.output, "w", newline="") as stream:  # noqa: PTH123
        writer = csv.DictWriter(stream, [*_CASE[:2], *_RESULT, *_CASE[2:]])
        writer.writeheader()
        for case in reversed(cases):  # its rows keep no order
            if result := result_of(case, options, numbers):
                writer.writerow(case | result)


main()
