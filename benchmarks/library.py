"""Discover and tune a generated library of 20 operators and one of 200, and compare the costs.

It imports nothing of `tuner`. Memory is that of the command with Ray and the compilers.
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_OP = Path(__file__).parents[1] / "ops" / "lerp_clamp"
_NIGHT = ["nightly", "--allow-modelled"]
_STEPS = {"`discover`": ["discover", "library"], "first night": _NIGHT, "second night": _NIGHT}
_SAMPLE_SECONDS = 0.5
_PER_HEADER = 4  # of each ten operators, so many share one
# One chip, one dtype and so one kernel, or the larger library would take over an hour.
_SIMPLER = {
    'AICore().AddConfig("ascend910_93");': "",
    "ge::DT_FLOAT16, ": "",
    "ge::FORMAT_ND, ": "",
    "CeilDiv(share, BUFFER_NUM)": "share",
}

_HEADER = """#pragma once
#include <cstdint>

// A core with less to do than this costs more to start than it saves.
constexpr int64_t LEAST_SHARE_{group} = {least};
"""
_TEST = """#include <gtest/gtest.h>

#include "tiling_case_executor.h"

TEST({type}Tiling, spreads_over_the_cores) {{
    static int info;
    const gert::StorageShape shape = {{{{{length}}}, {{{length}}}}};
    const gert::TilingContextPara::TensorDescription x(shape, ge::DT_FLOAT, ge::FORMAT_ND);
    const gert::TilingContextPara::OpAttr weight("weight", ge::AnyValue::CreateFrom<float>(0));
    const gert::TilingContextPara call("{type}", {{x, x}}, {{x}}, {{weight}}, &info, 32);
    TilingInfo plan;
    ASSERT_TRUE(ExecuteTiling(call, plan));
    EXPECT_EQ(plan.blockNum, {blocks});
}}
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    outcomes: Counter[str]


def lay_out(count: int) -> None:
    """Variants of LerpClamp. Each has its own names, so none finds another's build cached."""
    Path("library/common").mkdir(parents=True)
    Path("library/CMakeLists.txt").write_text("project(library)\n")
    for number in range(count):
        rng, name, type_ = random.Random(number), f"blend{number}", f"Blend{number}"
        group = number // 10 if number % 10 < _PER_HEADER else None
        least = random.Random(number if group is None else -1 - group).choice([256, 2048, 16384])
        for file in (file for file in _OP.rglob("*") if file.suffix in (".cpp", ".h")):
            text = file.read_text().replace("lerp_clamp", name).replace("LerpClamp", type_)
            text = _varied(text, rng, least, group)
            _write(
                Path("library", name, str(file.relative_to(_OP)).replace("lerp_clamp", name)), text
            )
        if group is not None:
            _write(
                Path(f"library/common/share{group}.h"), _HEADER.format(group=group, least=least)
            )
        blocks = rng.choice([2, 8, 16])
        test = _TEST.format(type=type_, length=blocks * least, blocks=blocks)
        _write(Path("library", name, f"tests/ut/op_host/test_{name}_tiling.cpp"), test)


def _varied(text: str, rng: random.Random, least: int, group: int | None) -> str:
    for old, new in _SIMPLER.items():
        text = text.replace(old, new)
    values = {"MIN_ELEMENTS_PER_CORE": least, "TILE_BYTES": rng.choice([1024, 4096, 16384])}
    for name, value in values.items():
        text = re.sub(rf"\b{name} = \d+", f"{name} = {value}", text)
    if "MIN_ELEMENTS_PER_CORE" not in text:
        return text
    if rng.random() < 0.5:  # a bare literal that acts as a threshold
        small = f"(elements < {rng.choice([20000, 300000])} ? TILE_BYTES / 2 : TILE_BYTES)"
        text = text.replace("(TILE_BYTES /", f"({small} /")
    if group is None:
        return text
    text = re.sub(r"//.*\nconstexpr int64_t MIN_ELEMENTS_PER_CORE.*\n", "", text)
    text = text.replace('#include "log', f'#include "common/share{group}.h"\n#include "log')
    return text.replace("MIN_ELEMENTS_PER_CORE", f"LEAST_SHARE_{group}")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def run(arguments: list[str]) -> Cost:
    command, peak = [sys.executable, "-m", "tuner", *arguments, "--json"], 0
    environment = {**os.environ, "TUNER_CACHE_DIR": str(Path("compiled").absolute())}
    start = time.perf_counter()
    with Path("out.json").open("w") as out, Path("err.txt").open("w") as err:
        process = psutil.Popen(command, stdout=out, stderr=err, env=environment)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(_SAMPLE_SECONDS)
                break
            peak = max(peak, _bytes_of(process))
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{Path('err.txt').read_text()[-2000:]}")
    answers = map(json.loads, Path("out.json").read_text().splitlines())
    outcomes = Counter(
        "unchanged" if a.get("unchanged") else a.get("status") or a.get("verdict", "skipped")
        for a in answers
    )
    return Cost(seconds, peak / 1e6, outcomes)


def _bytes_of(process: psutil.Process) -> int:
    """Pages that processes share count once."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total


def costs(count: int, flags: list[str]) -> list[Cost]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lay_out(count)
        return [run([*arguments, *flags]) for arguments in _STEPS.values()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.library", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=(20, 200), metavar="N")
    parser.add_argument("--workers", type=int, default=2, metavar="N")
    options = parser.parse_args()
    few, many = (costs(count, [f"--workers={options.workers}"]) for count in options.sizes)
    print("Libraries of {} and {} operators.\n".format(*options.sizes))
    print("| step | seconds | ratio | peak MB | ratio | outcomes in the larger |")
    print("| --- " * 6 + "|")
    for step, one, two in zip(_STEPS, few, many, strict=True):
        outcomes = ", ".join(f"{count} {name}" for name, count in two.outcomes.most_common())
        print(
            f"| {step} | {one.seconds:.0f} and {two.seconds:.0f} "
            f"| {two.seconds / one.seconds:.1f} | {one.megabytes:.0f} and {two.megabytes:.0f} "
            f"| {two.megabytes / one.megabytes:.1f} | {outcomes} |"
        )
    shares = (f"{second.seconds / first.seconds:.1%}" for _, first, second in (few, many))
    print(f"\nThe second night takes {' and '.join(shares)} of the first.")


if __name__ == "__main__":
    main()
