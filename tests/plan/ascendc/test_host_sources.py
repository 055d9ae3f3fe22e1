"""Which sources of a library make an operator's host side."""

import pytest

from tuner.errors import InputError
from tuner.plan.ascendc.definition import definition_of
from tuner.plan.ascendc.host import Host
from tuner.plan.ascendc.records import Call, Platform, Tensor
from tuner.plan.ascendc.sources import host_sources
from tuner.plan.cpp.trees import Trees

DEFINITION = """
namespace ops {
struct %(type)s : OpDef {
    explicit %(type)s(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(%(type)s);
}
"""
BLEND = DEFINITION % {"type": "Blend"}
TILING = "IMPL_OP_OPTILING(Blend).Tiling(Tile);"
INFERENCE = "IMPL_OP_INFERSHAPE(Blend)\n    .InferShape(Infer);"


def library(root, files):
    for name, text in {"CMakeLists.txt": "", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Trees(root / "blend")


def chosen(root, files, family="a2"):
    sources = host_sources(library(root, files), "Blend", family)
    return [[str(file.relative_to(root)) for file in group] for group in sources]


def test_only_what_a_plan_may_need_is_built(tmp_path):
    files = {
        "blend/op_host/blend_def.cpp": BLEND,
        "blend/op_host/blend_infershape.cpp": INFERENCE,
        "blend/op_host/blend_tiling.cpp": TILING,
        "blend/op_host/op_tiling/small.cpp": 'REGISTER_TILING_TEMPLATE("Blend", Small, 1);',
        "blend/op_host/aclnn_blend.cpp": "int Tiling(aclTensor* x);",
        "blend/op_host/op_api/blend.cpp": "int Tiling();",
        "blend/op_host/other.cpp": DEFINITION % {"type": "Other"} + "AICore().SetTiling(Tile);",
        "blend/op_graph/blend_graph.cpp": "IMPL_OP(Blend).InferDataType(Infer);",
        "blend/op_graph/fusion.cpp": "int Tiling();",
        "blend/op_kernel/blend.cpp": "GET_TILING_DATA(data, tiling);",
    }
    assert chosen(tmp_path, files) == [
        ["blend/op_host/blend_tiling.cpp", "blend/op_host/op_tiling/small.cpp"],
        ["blend/op_host/blend_infershape.cpp", "blend/op_graph/blend_graph.cpp"],
    ]


@pytest.mark.parametrize(("family", "folder"), [("a2", "ascend910b"), ("950", "arch35")])
def test_each_family_has_its_own_folder(tmp_path, family, folder):
    files = {f"blend/op_host/{name}/tiling.cpp": TILING for name in ("ascend910b", "arch35")}
    assert chosen(tmp_path, files, family)[0] == [f"blend/op_host/{folder}/tiling.cpp"]


def test_an_architectures_own_tiling_comes_before_the_general_one(tmp_path):
    files = {"blend/op_host/a.cpp": TILING, "blend/op_host/arch22/z.cpp": TILING}
    assert chosen(tmp_path, files)[0] == ["blend/op_host/arch22/z.cpp", "blend/op_host/a.cpp"]


def test_registrations_are_found_in_other_folders_but_not_in_a_twin(tmp_path):
    files = {
        "blend/op_host/blend_def.cpp": BLEND,
        "shared/op_host/all_tilings.cpp": TILING,
        "shared/op_host/all_shapes.cpp": INFERENCE,
        "shared/op_host/large.cpp": "REGISTER_OPS_TILING_TEMPLATE(Blend, Large, 2);",
        "shared/op_host/longer_name.cpp": "IMPL_OP_OPTILING(BlendV2).Tiling(Tile);",
        "new/blend/op_host/blend_def.cpp": BLEND,
        "new/blend/op_host/arch22/blend.cpp": TILING + "\n" + INFERENCE,
    }
    assert chosen(tmp_path, files) == [
        ["shared/op_host/all_tilings.cpp", "shared/op_host/large.cpp"],
        ["shared/op_host/all_shapes.cpp"],
    ]


def test_an_operators_own_registrations_leave_out_those_of_other_folders(tmp_path):
    both = TILING + "\n" + INFERENCE
    files = {"blend/op_host/blend.cpp": both, "shared/op_host/all.cpp": both}
    assert chosen(tmp_path, files) == [["blend/op_host/blend.cpp"], []]


def test_a_folder_with_no_definition_says_so(tmp_path):
    trees = library(tmp_path, {"blend/op_host/blend.cpp": "// OP_ADD(Blend);\n" + TILING})
    with pytest.raises(InputError, match="blend: no source in op_host/ defines an operator"):
        definition_of(trees)


def test_of_several_definitions_the_folders_name_picks_one(tmp_path):
    text = DEFINITION % {"type": "Fade"} + BLEND
    trees = library(tmp_path, {f"{name}/op_host/all.cpp": text for name in ("blend", "project")})
    assert definition_of(trees).type == "Blend"
    with pytest.raises(InputError, match="but it defines Fade, Blend"):
        definition_of(Trees(tmp_path / "project"))


def test_a_library_operator_plans_though_its_inference_does_not_build(tmp_path):
    tiling = """
        struct Info { uint32_t cores; };
        static ge::graphStatus Parse(gert::TilingParseContext* context) {
            context->GetCompiledInfo<Info>()->cores = context->GetPlatformInfo()->GetCoreNum();
            return ge::GRAPH_SUCCESS;
        }
        static ge::graphStatus Tile(gert::TilingContext* context) {
            context->SetTilingKey(*context->GetAttrs()->GetInt(0));
            return context->SetBlockDim(context->GetCompileInfo<Info>()->cores);
        }
        IMPL_OP_OPTILING(Blend).Tiling(Tile).TilingParse<Info>(Parse).PrivateAttr("mode", 9L);
    """
    files = {
        "blend/op_host/blend_def.cpp": BLEND,
        "blend/op_host/arch22/blend_tiling.cpp": tiling,
        "blend/op_host/blend_infershape.cpp": INFERENCE,
    }
    trees = library(tmp_path, files)
    definition = definition_of(trees)
    platform = Platform("ascend910b", "a2", 40, 20, 196352, 1 << 20)
    tensors = ((Tensor((8,), "float32"),),)
    call = Call(platform, tensors, tensors, (), infers_outputs=True)
    [[plan]] = Host(trees, definition, "a2").plans([({}, [call])], 10)
    assert (plan.block_dim, plan.tiling_key, plan.outputs) == (40, 9, tensors)
    with pytest.raises(InputError, match="no source has a tiling of Blend for the 950 family"):
        Host(trees, definition, "950")


def test_shared_code_that_is_split_into_sides_is_no_operator(tmp_path):
    names = [f"{folder}/op_host/round.cpp" for folder in ("src/op_common", "list_utils", "fade")]
    trees = library(tmp_path, dict.fromkeys(["blend/op_host/blend.cpp", *names], ""))
    assert [trees.is_other_operators(tmp_path / name) for name in names] == [False, False, True]
