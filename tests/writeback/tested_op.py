"""LerpClamp with tiling tests. In a test's text, «a|b» is a before the patch and b after it."""

import re
import shutil
from pathlib import Path

import tuner
from tests.support import ROOT

OP = Path("lerp_clamp")
TILING = OP / "op_host/lerp_clamp_tiling.cpp"
TESTS = OP / "tests/ut/op_host/test_lerp_clamp_tiling.cpp"

HEAD = """#include <gtest/gtest.h>
#include "tiling_case_executor.h"
#include "../../../op_kernel/lerp_clamp_tiling_data.h"

static gert::TilingContextPara Call(int64_t length, uint64_t cores) {
    static int info;
    const gert::StorageShape shape = {{length}, {length}};
    const gert::TilingContextPara::TensorDescription x(shape, ge::DT_FLOAT, ge::FORMAT_ND);
    const gert::TilingContextPara::OpAttr weight("weight", ge::AnyValue::CreateFrom<float>(0));
    return gert::TilingContextPara("LerpClamp", {x, x}, {x}, {weight}, &info, cores);
}

struct Plan {
    LerpClampTilingData data;
    int64_t blocks;
    int64_t key;
};

static Plan Tile(int64_t length, uint64_t cores = 1) {
    TilingInfo info;
    if (!ExecuteTiling(Call(length, cores), info)) abort();
    const auto* data = reinterpret_cast<const LerpClampTilingData*>(info.tilingData.get());
    return {*data, static_cast<int64_t>(info.blockNum), info.tilingKey};
}
"""


def lay_out_op():
    shutil.copytree(ROOT / "ops/lerp_clamp", OP)
    tuner.set_constants(TILING, {"MIN_ELEMENTS_PER_CORE": 1024, "TILE_BYTES": 4096})
    tuner.set_constants(OP / "op_kernel/lerp_clamp_tiling_data.h", {"BUFFER_NUM": 2})
    TESTS.parent.mkdir(parents=True)


def before(cases):
    return re.sub(r"«([^|]*)\|[^»]*»", r"\1", HEAD + cases)


def after(cases):
    return re.sub(r"«[^|]*\|([^»]*)»", r"\1", HEAD + cases)


def line_of(text, cases):
    [number] = (n for n, line in enumerate(before(cases).splitlines(), 1) if text in line)
    return number
