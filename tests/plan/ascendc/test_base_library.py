"""What stands in for the base library, where the user gives no tree that has it."""

import re

import pytest

from tests.plan.ascendc.probe import answers

HEAD = """
#include <nlohmann/json.hpp>
#include "infershape_broadcast_util.h"
#include "log/error_code.h"
#include "log/log.h"
#include "op_common/op_host/util/platform_util.h"
#include "op_host/infershape_elewise_util.h"
#include "op_host/infershape_reduce_util.h"
#include "op_host/tiling_base_class.h"
#include "op_host/tiling_base_util.h"
#include "util/bfloat16.h"
#include "util/const_util.h"
#include "util/fp16.h"
#include "util/math_util.h"
using namespace Ops::Base;

// The high-level API has one too, but only for those who include its header.
namespace optiling { struct RmsNormTiling {}; }

// A library declares this itself, and calls it at start-up.
namespace tuningtiling {
class TuningTilingDef;
using Make = std::shared_ptr<TuningTilingDef> (*)();
struct TuningTilingClassFactory {
    static void RegisterTilingData(const ge::AscendString&, Make);
};
const bool registered = (TuningTilingClassFactory::RegisterTilingData("Probe", nullptr), true);
}

struct Steps : TilingBaseClass {
    using TilingBaseClass::TilingBaseClass;
    ge::graphStatus Step(int number) { order = order * 10 + number; return ge::GRAPH_SUCCESS; }
    ge::graphStatus GetShapeAttrsInfo() override { return Step(1); }
    ge::graphStatus GetPlatformInfo() override { return Step(2); }
    bool IsCapable() override { return capable; }
    ge::graphStatus DoOpTiling() override { return Step(3); }
    ge::graphStatus DoLibApiTiling() override { return Step(4); }
    ge::graphStatus GetWorkspaceSize() override { return Step(5); }
    ge::graphStatus PostTiling() override { return Step(6); }
    uint64_t GetTilingKey() const override { return 9; }
    int order = 0;
    bool capable = true;
};

static ge::graphStatus Infer(gert::InferShapeContext* context) {
    return context->GetInputShape(1) ? InferShape4Broadcast(context) : InferShape4Elewise(context);
}
"""
X = {"shape": [3, 1, 5], "dtype": "float32"}
AXES = {"shape": [2, 1], "dtype": "int32", "values": [-1, 0]}
OUTPUT = "auto& y = context->GetOutputShape(0)->GetStorageShape(); GIVE(y[0], y[1], y[2])"
REDUCED = (
    "gert::Shape y; auto& x = context->GetInputShape(0)->GetStorageShape();"
    "ReduceDims<int32_t>(&x, context->GetInputTensor(1), 2, %s, &y);"
    "GIVE(y.GetDimNum(), y.GetShapeSize())"
)

NUMBERS = [
    ("GIVE(CeilDiv(7, 2), CeilDiv(-7, 2), CeilDiv(-7, -2), CeilDiv(7, 0))", None, [4, -3, 4, 7]),
    ("GIVE(CeilAlign(7, 4), CeilAlign(7, 0), CeilAlign<uint8_t>(250, 16))", None, [8, 0, 255]),
    ("GIVE(FloorDiv(7, 0), FloorAlign(7, 4), LastPow2(0), LastPow2(100))", None, [7, 4, 1, 64]),
    (
        "SplitResult s; SplitIntoEqualByParts(9, 4, s);"
        "GIVE(s.splitCount, s.splitFactor, s.splitTailFactor)",
        None,
        [3, 3, 3],
    ),
    (
        "SplitResult s; SplitIntoEqualByFactor(9, 16, s);"
        "GIVE(s.splitCount, s.splitFactor, s.splitTailFactor)",
        None,
        [1, 0, 9],
    ),
    ("GIVE(GetAivCoreNum(context), IsRegbaseSocVersion(context))", None, [48, 0]),
    ("GIVE(EnsureNotScalar(gert::Shape()).GetDimNum())", None, [1]),
    ("int64_t n = 0; GetConstInt(context, 1, n); GIVE(n)", AXES, [-1]),
    ("gert::Shape s; GetConstIntToShape(context, 1, s); GIVE(s[0], s.GetDimNum())", AXES, [-1, 2]),
    (OUTPUT, None, [3, 1, 5]),
    (OUTPUT, AXES, [3, 2, 5]),
    (REDUCED % "true", AXES, [3, 1]),
    (REDUCED % "false", AXES, [1, 1]),
    ("Steps s(context); s.DoTiling(); GIVE(s.order, context->GetTilingKey())", None, [123456, 9]),
    (
        "Steps s(context); s.capable = false; auto status = s.DoTiling();"
        "GIVE(s.order, status == ge::GRAPH_PARAM_INVALID)",
        None,
        [12, 1],
    ),
    ("GIVE(bfloat16(257.0F).value, float(bfloat16(259.0F)))", None, [0x4380, 260]),
    ('int n = 0; OP_LOGD(context, "%d", ++n); GIVE(n)', None, [0]),
    ('GIVE(nlohmann::json::parse("{}")["vars"].empty())', None, [1]),
]

ERRORS = [
    (
        'OP_CHECK_IF(true, OP_LOGE(context, "%d is odd", 3), return ge::GRAPH_FAILED)',
        None,
        r"probe\.cpp:\d+: 3 is odd",
    ),
    (
        'OP_LOGE_FOR_INVALID_DTYPE("Probe", "x", ToString(ge::DT_INT8), "a float");'
        "return ge::GRAPH_FAILED",
        None,
        "x has dtype DT_INT8, not a float",
    ),
    ("int* gone = nullptr; OP_CHECK_NULL_WITH_CONTEXT(context, gone)", None, "gone is null"),
    (OUTPUT, {"shape": [4], "dtype": "int32"}, r"\[3, 1, 5\] and \[4\] do not broadcast"),
    ("GIVE(fp16_t(0.5F).val)", None, "Fp16"),
    ('nlohmann::json::parse("[1]")', None, "nlohmann::json"),
]


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    cases = [("a2", snippet, [X, second]) for snippet, second, _ in NUMBERS + ERRORS]
    return answers(tmp_path_factory.mktemp("base"), HEAD, cases, "Infer")


def test_helpers_behave_as_the_base_librarys(given):
    assert given[: len(NUMBERS)] == [numbers for _, _, numbers in NUMBERS]


def test_a_refusal_says_why(given):
    for error, (_, _, pattern) in zip(given[len(NUMBERS) :], ERRORS, strict=True):
        assert re.search(pattern, error), error
