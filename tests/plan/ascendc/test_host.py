"""An operator's host code runs as it would under CANN: a custom operator project, in one file."""

import pickle
import struct

import pytest

from tuner.errors import InputError
from tuner.plan.ascendc.definition import definition_of
from tuner.plan.ascendc.host import Host
from tuner.plan.ascendc.records import Attribute, Call, Member, Parameter, Platform, Tensor
from tuner.plan.cpp.trees import Trees
from tuner.records import Failure, Site

A2 = Platform("ascend910b", "a2", 48, 24, 196352, 192 << 20, "ascend910b2c")
A3 = A2._replace(chip="ascend910_93", soc="")
A5 = Platform("ascend950", "950", 64, 32, 253952, 128 << 20, "ascend950pr_957b")
X = Tensor((8, 100), "float16")

DATA = """
#include "register/tilingdata_base.h"
#include "ascendc/host_api/tiling/template_argument.h"

namespace optiling {
constexpr int SLOTS = 3;

BEGIN_TILING_DATA_DEF(Part)
TILING_DATA_FIELD_DEF(uint16_t, rows);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Packed)
TILING_DATA_FIELD_DEF(bool, flag);
TILING_DATA_FIELD_DEF(int, step);
TILING_DATA_FIELD_DEF_ARR(uint16_t, SLOTS, slots);
TILING_DATA_FIELD_DEF_STRUCT(Part, part);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Stack, Packed)
REGISTER_TILING_DATA_CLASS(Stack_7, Part)
}

ASCENDC_TPL_ARGS_DECL(Stack,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_BF16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 2, 10, 12, 20, 21, 64, 32),
    ASCENDC_TPL_BOOL_DECL(TAIL, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(TAIL, 0, 1)));
"""

SHARED = """
namespace shared {
enum class Mode : uint8_t { kRows = 2 };
struct Span { int32_t first, last; };
struct Base { int64_t total = 0; };
template <int N>
struct alignas(8) Plain : Base {
    static constexpr int kLimit = 4;
    Mode mode;
    Span spans[N];
    float grid[2][2];
    int size() const { return N; }
};
#include <cstdint>
struct CopiedTilingData { uint16_t left; uint64_t right; uint32_t more; };
}
"""

SOURCE = """
#include "stack_tiling.h"
#include "../op_kernel/shared.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
template <class... Numbers>
void give(gert::TilingContext* context, Numbers... numbers) {
    (*context->GetRawTilingData() << ... << static_cast<double>(numbers));
}
#define GIVE(...) give(context, __VA_ARGS__)

static ge::graphStatus Tile(gert::TilingContext* context) {
    using platform_ascendc::CoreMemType;
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const auto bytes = [&](CoreMemType memory) {
        uint64_t size;
        platform.GetCoreMemSize(memory, size);
        return size;
    };
    const auto fact = [&](const char* label, const char* key) {
        string value = "absent";
        context->GetPlatformInfo()->GetPlatformRes(label, key, value);
        return value;
    };
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    gert::TilingData* raw = context->GetRawTilingData();
    const string snippet = attrs->GetStr(0);
%s
    return ge::GRAPH_SUCCESS;
}
}

namespace ge {
REG_OP(Stack)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .ATTR(epsilon, Float, 1e-5)
    .OP_END_FACTORY_REG(Stack)
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    const gert::Shape& x = *context->GetInputShape(0);
    if (x.IsScalar()) {
        REPORT_INNER_ERR_MSG("E1", "x is a scalar");
        return ge::GRAPH_FAILED;
    }
    context->GetOutputShape(0)->AppendDim(2).AppendDim(x.GetShapeSize());
    *context->GetOutputShape(1) = {-1};
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, ge::DT_FLOAT);
}

namespace ops {
struct Stack : OpDef {
    explicit Stack(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_BF16}).FormatList({ge::FORMAT_NCHW});
        Input("bias").ParamType(OPTIONAL).Follow("x", FollowType::DTYPE);
        Input("more").ParamType(DYNAMIC).DataTypeList({ge::DT_INT32, ge::DT_INT64});
        Output("y").Follow("x");
        Output("found").DataType({ge::DT_BOOL, ge::DT_BOOL}).OutputShapeDependOnCompute();
        Attr("snippet").String();
        Attr("epsilon").AttrType(OPTIONAL).Float(1e-5);
        Attr("keep").AttrType(OPTIONAL).Bool();
        Attr("pads").AttrType(OPTIONAL).ListListInt({{1, 2}, {}, {-3}});
        Attr("scales").AttrType(OPTIONAL).ListFloat({0.5, 2});
        SetInferShape(InferShape).SetInferDataType(InferType);
        OpAICoreConfig wide;
        wide.Input("x").DataType({ge::DT_FLOAT, ge::DT_DOUBLE});
        wide.DynamicShapeSupportFlag(true).ExtendCfgInfo("opFile.value", "stack_wide");
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend910_93");
        AICore().AddConfig("ascend950", wide);
    }
};
OP_ADD(Stack);
}
"""

SNIPPETS = {
    "nothing": "",
    "launch": """
        context->SetBlockDim(7);
        context->SetTilingKey(UINT64_MAX - 1);
        context->SetScheduleMode(1);
        size_t* workspaces = context->GetWorkspaceSizes(2);
        workspaces[0] = platform.GetLibApiWorkSpaceSize();
        workspaces[1] = 5""",
    "platform": """
        GIVE(platform.GetCoreNumAiv(), platform.GetCoreNumAic(), platform.GetCurNpuArch(),
             platform.GetSocVersion(), bytes(CoreMemType::UB), bytes(CoreMemType::L1),
             bytes(CoreMemType::L0_C), stoi(fact("AICoreSpec", "ub_size")))""",
    "names": """
        dlog_error(OP, "%s %s", fact("version", "Short_SoC_version").c_str(),
                   fact("AICoreSpec", "vector_reg_width").c_str());
        return ge::GRAPH_FAILED""",
    "part": 'dlog_error(OP, "%s", fact("version", "SoC_version").c_str()); return ge::FAILED',
    "rates": """
        uint64_t l2, global;
        platform.GetCoreMemBw(CoreMemType::L2, l2);
        platform.GetCoreMemBw(CoreMemType::HBM, global);
        GIVE(l2, global, stoi(fact("AICoreSpec", "cube_freq")))""",
    "attributes": """
        const auto* last = attrs->GetListListInt(3)->Get(2);
        GIVE(*attrs->GetFloat(1), *attrs->GetBool(2), attrs->GetListListInt(3)->GetSize(),
             *static_cast<const int64_t*>(last->GetData()), attrs->GetListFloat(4)->GetData()[1],
             attrs->GetInt(5) == nullptr)""",
    "indices": """
        GIVE(context->GetOptionalInputShape(1) != nullptr,
             context->GetInputShape(1)->GetStorageShape().GetDim(0),
             context->GetDynamicInputShape(2, 1)->GetOriginShape().GetDim(0),
             context->GetDynamicInputDesc(2, 2) == nullptr)""",
    "values": "GIVE(context->GetDynamicInputTensor(2, 0)->GetData<int64_t>()[1] % 1000)",
    "half": "GIVE(*context->GetInputTensor(0)->GetData<uint16_t>())",
    "output": "GIVE(context->GetOutputShape(0)->GetStorageShape().GetShapeSize())",
    "errors": """
        DlogRecord(OP, DLOG_WARN, "only a warning");
        DlogRecord(OP, DLOG_ERROR, "[a/stack.cpp:12][OPS][%d] OpName:[Stack] [8] is odd", 4711);
        REPORT_INNER_ERR_MSG("E1", "so it failed");
        return ge::GRAPH_FAILED""",
    "silent": "memset(raw->GetData(), 1, raw->GetCapacity()); return ge::GRAPH_FAILED",
    "unset": "raw->SetDataSize(raw->GetCapacity())",
    "huge": "context->GetTilingData<std::array<char, 70000>>()",
    "key": "ASCENDC_TPL_SEL_PARAM(context, ge::DT_BF16, int(*attrs->GetFloat(1)), true)",
    "packed": """
        Packed data;
        uint16_t slots[SLOTS] = {1, 2, 3};
        data.set_flag(true);
        data.set_step(-2);
        data.set_slots(slots);
        data.part.set_rows(data.get_step() + 11);
        data.set_scale(0.5);
        data.SaveToBuffer(raw->GetData(), raw->GetCapacity());
        raw->SetDataSize(data.GetDataSize())""",
    "in place": """
        Packed data(raw->GetData());
        data.part.set_rows(9);
        raw->SetDataSize(data.GetDataSize())""",
    "plain": """
        auto* data = context->GetTilingData<shared::Plain<2>>();
        data->total = -5;
        data->mode = shared::Mode::kRows;
        data->spans[1] = {3, 4};
        data->grid[1][0] = INFINITY""",
    "copied": """
        shared::CopiedTilingData data = {1, 2, 3};
        memcpy(raw->GetData(), &data, sizeof data);
        raw->SetDataSize(sizeof data)""",
    "secure": """
        char text[6] = "ab";
        GIVE(strcat_s(text, 6, "cde") == EOK);
        GIVE(strlen(text));
        GIVE(strcat_s(text, 6, "f") == EOK);
        GIVE(memcpy_s(text, 6, "too long", 8) == EOK, snprintf_s(text, 6, 5, "%d", 123456))""",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "stack"
    cases = "\n".join(f'if (snippet == "{name}") {{ {text}; }}' for name, text in SNIPPETS.items())
    files = {
        "op_host/stack.cpp": SOURCE % cases,
        "op_host/stack_tiling.h": DATA,
        "op_kernel/shared.h": SHARED,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def definition(folder):
    return definition_of(Trees(folder))


@pytest.fixture(scope="module")
def host(folder, definition):
    return Host(Trees(folder), definition, "a2")


def call(snippet, platform=A2, x=X, bias=(), more=(), epsilon=0.25, infers=False):
    outputs = (Tensor((3,), "float16"),), (Tensor((4,), "bool"),)
    attributes = snippet, epsilon, True, ((1, 2), (), (-3,)), (0.5, 2.0)
    return Call(platform, ((x,), bias, more), outputs, attributes, infers)


def plan(host, *arguments, values=None, **options):
    return host.plans([(values or {}, [call(*arguments, **options)])], 10)[0][0]


def numbers(host, *arguments, **options):
    data = bytes.fromhex(plan(host, *arguments, **options).tiling_data)
    return [value for (value,) in struct.iter_unpack("d", data)]


def test_lists_of_dtypes_go_with_every_position(definition):
    halves = ("float16", "float16", "bfloat16", "bfloat16")
    config = definition.configs["ascend910b"]
    assert config.inputs == (
        Parameter("x", "required", halves, ("NCHW",) * 4),
        Parameter("bias", "optional", halves, ("ND",) * 4),
        Parameter("more", "dynamic", ("int32", "int64") * 2, ("ND",) * 4),
    )
    assert config.outputs[0] == Parameter("y", "required", halves, ("NCHW",) * 4)


def test_a_chip_changes_only_what_it_names(definition):
    config = definition.configs["ascend950"]
    wide = ("float32", "float32", "float64", "float64")
    assert config.inputs[0] == Parameter("x", "required", wide, ("NCHW",) * 4)
    assert config.options == {"opFile.value": "stack_wide"}
    assert definition.configs["ascend910b"].options == {}


def test_attributes_have_their_defaults(definition):
    assert definition.attributes == (
        Attribute("snippet", "string", None, required=True),
        Attribute("epsilon", "float", 1e-5),
        Attribute("keep", "bool", False),
        Attribute("pads", "list_list_int", ((1, 2), (), (-3,))),
        Attribute("scales", "list_float", (0.5, 2.0)),
    )


def test_a_plan_has_all_that_the_tiling_set(host):
    found = plan(host, "launch")
    assert found[:4] == (7, 2**64 - 2, (16 << 20) + 5, "")
    assert found.settings == (("schedule_mode", 1),)


def test_the_platform_has_the_facts_of_its_family(host):
    assert numbers(host, "platform") == [48, 24, 2201, 1, 196352, 524032, 131072, 196608]
    assert numbers(host, "platform", A5) == [64, 32, 3510, 4, 253952, 524288, 262144, 253952]
    assert plan(host, "names", A3).cause == "Ascend910_93 absent"
    assert plan(host, "names", A5).cause == "Ascend950 256"
    assert plan(host, "part").cause == "Ascend910B2C"
    assert plan(host, "part", A5).cause == "Ascend950PR_957b"


def test_a_fact_that_is_not_known_fails_by_name(host):
    cause = "the platform's version.SoC_version, which is not known"
    assert plan(host, "part", A3) == Failure("unsupported", cause)


def test_rates_are_told_only_for_the_parts_that_are_known(host):
    assert numbers(host, "rates", A5._replace(soc="ascend950dt_9591")) == [100, 80, 1800]
    assert "AICoreMemoryRates.ddr_rate" in plan(host, "rates", A5).cause


def test_attributes_reach_the_tiling(host):
    assert numbers(host, "attributes") == [0.25, 1, 3, -3, 2, 1]


def test_an_absent_input_takes_no_index(host):
    more = Tensor((5,), "int32"), Tensor((6,), "int32")
    assert numbers(host, "indices", more=more) == [0, 5, 6, 1]
    assert numbers(host, "indices", more=more, bias=(X,)) == [1, 8, 6, 1]


def test_a_tiling_reads_the_values_that_are_given(host):
    assert numbers(host, "values", more=(Tensor((2,), "int64", values=(0, 10**18 + 7)),)) == [7]
    assert numbers(host, "half", x=Tensor((), "float16", values=(1.0,))) == [0x3C00]
    assert numbers(host, "half", x=Tensor((), "bfloat16", values=(1.007,))) == [0x3F81]


def test_data_is_never_made_up(host):
    cause = "the data of more; give that tensor's `values`"
    assert plan(host, "values", more=(Tensor((2,), "int64"),)) == Failure("unsupported", cause)
    with pytest.raises(InputError, match="more: its `values` do not all fit int32"):
        plan(host, "values", more=(Tensor((1,), "int32", values=(2**31,)),))


def test_outputs_are_inferred_where_the_operator_knows_them(host):
    inferred = (Tensor((2, 800), "float32"),), (Tensor((4,), "bool"),)
    assert plan(host, "nothing", infers=True).outputs == inferred
    assert numbers(host, "output", infers=True) == [1600]
    assert numbers(host, "output") == [3]


def test_a_refusal_has_the_first_error_as_its_cause(host):
    scalar = Tensor((), "float16")
    assert plan(host, "nothing", x=scalar, infers=True) == Failure("refused", "x is a scalar")
    assert plan(host, "errors") == Failure("refused", "stack.cpp:12: [8] is odd")


def test_nothing_is_left_from_the_last_call(host):
    [[_, silent, unset]] = host.plans([({}, [call("errors"), call("silent"), call("unset")])], 10)
    assert silent == Failure("refused", "the tiling function failed, and logged no error")
    assert set(unset.tiling_data) == {"0"}


def test_data_that_is_too_large_fails_by_name(host):
    assert plan(host, "huge") == Failure("unsupported", "over 65536 bytes of tiling data")


@pytest.mark.parametrize(("tile", "place"), [(10, 0), (12, 2), (21, 4), (64, 5), (32, 6)])
def test_a_key_holds_the_place_of_an_unsigned_value(host, tile, place):
    assert plan(host, "key", epsilon=tile).tiling_key == 27 | place << 8 | 1 << 12


def test_a_key_that_no_kernel_has_is_a_refusal(host):
    refusal = Failure("refused", "13 is not a declared value of TILE")
    assert plan(host, "key", epsilon=13) == refusal


def test_macros_pack_data_as_cann_does(host):
    found = plan(host, "packed")
    assert found.tiling_data == struct.pack("<?3xi3H2xH6xf4x", True, -2, 1, 2, 3, 9, 0.5).hex()
    fields = {"flag": True, "step": -2, "slots": [1, 2, 3], "part": {"rows": 9}, "scale": 0.5}
    assert host.fields(found, {}) == fields
    assert host.fields(plan(host, "in place"), {})["part"] == {"rows": 9}
    assert host.layouts({}).registered == {"Stack": "Packed", "Stack_7": "Part"}


def test_a_layout_follows_the_constant_in_an_arrays_length(host, folder):
    values = {Site(folder / "op_host" / "stack_tiling.h", "SLOTS"): 5}
    members = host.layouts(values).structures["Packed"].members
    assert members[2:4] == (Member("slots", "uint16_t", 8, 5), Member("part", "Part", 24, None))
    assert host.fields(plan(host, "packed", values=values), values)["slots"] == [1, 2, 3, 0, 0]


def test_a_plain_structure_has_its_fields_by_name(host):
    assert host.fields(plan(host, "plain"), {}) == {
        "total": -5,
        "mode": 2,
        "spans": [{"first": 0, "last": 0}, {"first": 3, "last": 4}],
        "grid": [0, 0, "inf", 0],
    }


def test_copied_bytes_are_named_only_by_a_structure_of_their_size(host):
    assert host.fields(plan(host, "copied"), {}) == {"left": 1, "right": 2, "more": 3}
    assert host.fields(plan(host, "output"), {}) == {}


def test_secure_functions_refuse_to_overrun(host):
    assert numbers(host, "secure") == [1, 5, 0, 0, -1]


def test_a_host_can_be_sent_to_another_process(host):
    found = plan(host, "packed")
    fields = host.fields(found, {})
    copy = pickle.loads(pickle.dumps(host))
    assert (plan(copy, "packed"), copy.fields(found, {})) == (found, fields)
