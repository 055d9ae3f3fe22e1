"""An operator's GoogleTest tiling tests, built and run against the stand-in."""

import pytest

from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.records import Workload

pytestmark = pytest.mark.slow

DEFINITION = """#include "register/op_def_registry.h"
namespace ops {
struct Stack : OpDef {
    explicit Stack(const char* name) : OpDef(name) {
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("axes").ParamType(OPTIONAL).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("gain").AttrType(OPTIONAL).Float(1);
        Attr("exact").AttrType(OPTIONAL).Bool(false);
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Stack);
}
"""

TILING = """#include "register/op_impl_registry.h"
constexpr int64_t TILE = 64;
static ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const int64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    if (length == 13) return ge::GRAPH_FAILED;
    uint64_t ub;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    *context->GetRawTilingData() << length / TILE << int64_t(ub);
    context->GetWorkspaceSizes(1)[0] = 2 * TILE;
    context->SetTilingKey(%d + TILE);
    return context->SetBlockDim(platform.GetCoreNumAiv());
}
IMPL_OP_OPTILING(Stack).Tiling(Tile);
"""

EXECUTED = """#include <gtest/gtest.h>
#include "tiling_case_executor.h"
static gert::TilingContextPara Call(int64_t n) {
    const gert::TilingContextPara::TensorDescription x({{n}, {n}}, ge::DT_FLOAT, ge::FORMAT_ND);
    return gert::TilingContextPara("Stack", {x}, {x}, nullptr, 8, 4096);
}
TEST(Executed, a2) { ExecuteTestCase(Call(640), ge::GRAPH_SUCCESS, 1064, "10 3840 ", {128}); }
TEST(Executed, a5) { ExecuteTestCase(Call(640), ge::GRAPH_SUCCESS, 5064, "10 4096 ", {128}); }
TEST(Executed, refused) { ExecuteTestCase(Call(13)); }
"""

FAKED = """#include <gtest/gtest.h>
#include "kernel_run_context_facker.h"
#include "test_cube_util.h"
#include "sizes.h"
#include <nlohmann/json.hpp>

struct Faked : testing::Test {
    void SetUp() override { length = Length(); }
    int64_t length = 0;
};
TEST_F(Faked, lists) {
    map<string, string> soc, core, intrinsics;
    const char* json = R"({"hardware_info": {"UB_SIZE": 999, "CORE_NUM": 7}})";
    GetPlatFormInfos(json, soc, core, intrinsics);
    fe::PlatFormInfos platform;
    platform.SetPlatformRes("SoCInfo", soc);
    platform.SetPlatformRes("AICoreSpec", core);
    gert::StorageShape x = {{length}, {length}}, two = {{2}, {2}};
    int32_t axes[] = {1, -1};
    std::vector<std::pair<size_t, std::unique_ptr<uint8_t[]>>> known;
    known.emplace_back(2, new uint8_t[sizeof(gert::Tensor)]);
    new (known[0].second.get()) gert::Tensor(two, {}, gert::kOnHost, ge::DT_INT32, axes);
    auto data = gert::TilingData::CreateCap(64);
    auto holder = gert::TilingContextFaker().NodeIoNum(3, 1).IrInstanceNum({2, 0, 1})
        .InputShapes({&x, &x, &two}).OutputShapes({&x}).ConstInput(known)
        .NodeInputTd(0, ge::DT_FLOAT, ge::FORMAT_ND, ge::FORMAT_ND)
        .NodeInputTd(1, ge::DT_INT32, ge::FORMAT_ND, ge::FORMAT_ND)
        .NodeAttrs({{"g", Ops::NN::AnyValue::CreateFrom<float>(0.1f)},
                    {"e", Ops::NN::AnyValue::CreateFrom<int64_t>(1)}})
        .PlatformInfo(&platform).TilingData(data.get()).Build();
    auto* context = holder.GetContext<gert::TilingContext>();
    const auto tile = gert::OpImplRegistry::GetInstance().GetOpImpl("Stack")->tiling;
    ASSERT_EQ(tile(context), ge::GRAPH_SUCCESS);
    EXPECT_EQ(context->GetBlockDim(), 7);
    EXPECT_EQ(static_cast<int64_t*>(context->GetRawTilingData()->GetData())[1], 999);
    IsKey(context->GetTilingKey());
}

TEST(Plain, room) {
    struct { struct {} info; char after = 1; } given;
    auto parse = gert::KernelRunContextFaker().Outputs({&given.info}).Build();
    *parse.GetContext<gert::TilingParseContext>()->GetCompiledInfo<int16_t>() = 512;
    auto tiling = gert::TilingContextFaker().CompileInfo(&given.info).Build();
    EXPECT_EQ(*tiling.GetContext<gert::TilingContext>()->GetCompileInfo<int16_t>(), 512);
    EXPECT_EQ(given.after, 1);
}
TEST(Plain, values) {
    EXPECT_EQ((std::vector<int>{1, 2}), std::vector<int>{3}) << "lists " << 1 << std::endl;
    EXPECT_STREQ("a \\"b\\"", "c");
    EXPECT_FLOAT_EQ(0.1f + 0.2f, 0.3f);
    EXPECT_NEAR(0.5, 0.75, 0.125);
    EXPECT_THROW(throw 1, int);
    if (true) EXPECT_LE(1,
                        0); else FAIL();
    ASSERT_TRUE(1 > 2);
    ADD_FAILURE();
}
TEST(Plain, crashes) { abort(); }
TEST(Plain, throws) { throw std::runtime_error("no"); }
TEST(Plain, lacks) { gert::OpImplRegistry::GetInstance().GetOpImpl("Other"); }
TEST(Plain, json) {
    dlog_setlevel(0, DLOG_INFO, 0);
    const auto json = nlohmann::json::parse(R"({"cores": 8})");
    if (!json.contains("bytes")) json.contains("cores");
}
TEST(Plain, skips) { GTEST_SKIP() << "later"; }
TEST(Plain, DISABLED_off) { FAIL(); }
struct Pairs : testing::TestWithParam<std::tuple<int, bool>> {};
TEST_P(Pairs, small) { EXPECT_LT(std::get<0>(GetParam()), 2); }
INSTANTIATE_TEST_SUITE_P(All, Pairs, testing::Combine(testing::Values(1, 2), testing::Bool()));
struct Empty : testing::TestWithParam<int> {};
TEST_P(Empty, none) {}
int main(int argc, char** argv) { testing::InitGoogleTest(&argc, argv); return RUN_ALL_TESTS(); }
"""

OWN_FAKER = """#include "base/context_builder/op_tiling_context_builder.h"
#include "base/registry/op_impl_space_registry_v2.h"
inline uint64_t KeyOf(int64_t n) {
    gert::Tensor x({{n}, {n}}, {}, ge::DT_FLOAT);
    fe::PlatFormInfos platform;
    auto holder = gert::OpTilingContextBuilder().OpType("Stack").IONum(1, 1).AppendAttr(2.0f)
        .InputTensors({&x}).OutputTensors({&x}).PlatformInfo(&platform).TilingDataSize(64).Build();
    auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
    registry->GetOpImpl("Stack")->tiling(holder.GetContext());
    return holder.GetContext()->GetTilingKey();
}
"""

A2, A5 = "stack/op_host/arch22/tiling.cpp", "stack/op_host/arch35/tiling.cpp"
TESTS = "stack/tests/ut/op_host"
FILES = {
    "CMakeLists.txt": "",
    "stack/op_host/stack_def.cpp": DEFINITION,
    A2: TILING % 1000,
    A5: TILING % 5000,
    f"{TESTS}/executed.cpp": "\ufeff" + EXECUTED.replace("\n", "\r\n"),
    f"{TESTS}/arch35/faked.cpp": FAKED,
    f"{TESTS}/arch35/broken.cpp": "#include <gtest/gtest.h>\nTEST(Tiling, x) { Absent(); }\n",
    f"{TESTS}/shapes.cpp": "TEST(Shapes, x) { InferShapeTest(); }\n",
    "stack/tests/ut/op_kernel/kernel.cpp": "TEST(Kernel, x) { ExecuteTiling(); }\n",
    "stack/tests/ut/sizes.h": "int Length();\ninline void IsKey(int k) { EXPECT_EQ(k, 5064); }",
    "stack/tests/ut/sizes.cpp": "int Length() { return 320; }\n",
    # The first needs what only CANN has, so the stand-in takes its place. The second is used.
    "tests/common/tiling_case_executor.h": '#include "closed_header.h"\n',
    "tests/common/tiling_context_faker.h": OWN_FAKER,
    "tests/own.cpp": '#include "gtest/gtest.h"\n#include "tiling_context_faker.h"\n'
    'TEST(Own, key) { SCOPED_TRACE("Stack"); EXPECT_EQ(KeyOf(96), 1064); }\n',
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a library").resolve()
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.fixture(scope="module")
def planner(library):
    return CompiledPlanner(library / "stack", [])


@pytest.fixture(scope="module")
def suites(planner):
    return dict(zip(("a2", "950"), planner.tiling_tests(()), strict=True))


def failures(result):
    return {case.name: [failure[2:] for failure in case.failures] for case in result.cases}


def line_of(text, source):
    return source[: source.index(text)].count("\n") + 1


def test_each_family_has_its_own_files_and_cases(library, planner, suites):
    [chosen] = planner.tiling_tests([Workload("", {}, "ascend910b1", {})])
    assert {file.name for file in chosen.files} == {"executed.cpp", "own.cpp"}
    names = {file.name for file in suites["950"].files}
    assert names == {"executed.cpp", "own.cpp", "faked.cpp", "broken.cpp", "sizes.h"}

    result = suites["a2"].run({})
    assert failures(result) == {"Executed.a2": [], "Executed.refused": [], "Own.key": []}
    assert not result.not_run
    [(file, cause)] = suites["950"].run({}).not_run.items()
    assert file == library / TESTS / "arch35/broken.cpp"
    assert cause.startswith(f"{file}:2: ")
    assert "Absent" in cause


def test_a_changed_constant_fails_at_the_call_with_both_values(library, suites):
    changed = {library / A2: FILES[A2].replace("= 64", "= 32").encode()}
    result = suites["a2"].run(changed)
    assert failures(result)["Executed.a2"] == [
        ("EXPECT_EQ", ("workspaces", "expectWorkspaces"), ("{64}", "{128}")),
        ("EXPECT_EQ", ("tilingKey", "expectTilingKey"), ("1032", "1064")),
        ("EXPECT_EQ", ("tilingData", "expectTilingData"), ("20 3840 ", "10 3840 ")),
    ]
    file, [case, *_] = library / TESTS / "executed.cpp", result.cases
    assert {case[1:3], *(f[:2] for f in case.failures)} == {(file, line_of("a2", EXECUTED))}

    pinned = EXECUTED.replace('1064, "10 3840 ", {128}', '1032, "20 3840 ", {64}')
    after = failures(suites["a2"].run(changed | {file: pinned.encode()}))
    assert after["Executed.a2"] == []
    assert after["Own.key"] == [("EXPECT_EQ", ("KeyOf(96)", "1064"), ("1032", "1064"))]


def test_a_failure_in_a_helper_has_its_place(library, suites):
    result = suites["950"].run({library / A5: FILES[A5].replace("= 64", "= 32").encode()})
    [case] = (case for case in result.cases if case.name == "Faked.lists")
    assert case[1:3] == (library / TESTS / "arch35/faked.cpp", line_of("TEST_F", FAKED))
    assert [failure[:2] for failure in case.failures] == [(library / "stack/tests/ut/sizes.h", 2)]


def test_a_tiling_that_no_longer_compiles_runs_no_case(library, suites):
    result = suites["a2"].run({library / A2: b"nonsense\n"})
    assert not result.cases
    assert [cause.partition(": ")[0] for cause in result.not_run.values()] == [
        f"{library / A2}:1"
    ] * 2


def test_each_case_ends_alone_and_as_in_googletest(suites):
    result = suites["950"].run({})
    too_large = [("EXPECT_LT", ("std::get<0>(GetParam())", "2"), ("2", "2"))]
    ended = failures(result)
    assert ended.pop("Empty.none")[0][2][0].startswith("needs parameters")
    assert ended.pop("Plain.json")[0][2] == ("needs nlohmann::json (the member cores)",)
    assert ended == {
        "Executed.a5": [],
        "Executed.refused": [],
        "Faked.lists": [],
        "Plain.room": [],
        "Plain.values": [
            ("EXPECT_EQ", ("(std::vector<int>{1, 2})", "std::vector<int>{3}"), ("{1, 2}", "{3}")),
            ("EXPECT_STREQ", (r'"a \"b\""', '"c"'), ('a "b"', "c")),
            ("EXPECT_NEAR", ("0.5", "0.75", "0.125"), ("0.5", "0.75", "0.125")),
            ("EXPECT_LE", ("1", "0"), ("1", "0")),
            ("ASSERT_TRUE", ("1 > 2",), ("false",)),
        ],
        "Plain.crashes": [("", (), ("crashed (Aborted)",))],
        "Plain.throws": [("", (), ("threw an exception: no",))],
        "Plain.lacks": [("", (), ("needs the operator Other, which is not built with this one",))],
        "All/Pairs.small/0": [],
        "All/Pairs.small/1": [],
        "All/Pairs.small/2": too_large,
        "All/Pairs.small/3": too_large,
    }
    [case] = (case for case in result.cases if case.name == "Plain.values")
    assert case.failures[3].line == line_of("EXPECT_LE", FAKED)


def test_the_calls_that_gave_plans_are_workloads(suites):
    def tensor(length, dtype="float32"):
        return {"shape": (length,), "dtype": dtype, "format": "ND"}

    axes = tensor(2, "int32") | {"values": (1, -1)}
    assert suites["950"].inputs() == [
        {"inputs": ((tensor(640),), {}, {}), "outputs": (tensor(640),)},
        {
            "inputs": ((tensor(320),) * 2, {}, axes),
            "outputs": (tensor(320),),
            "attrs": {"gain": 0.1, "exact": True},
        },
        {"inputs": ((tensor(96),), {}, {}), "outputs": (tensor(96),), "attrs": {"gain": 2.0}},
    ]
