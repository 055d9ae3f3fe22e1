"""An operator with tied inputs, whose tiling checks what an attribute tells it to."""

from tests.plan.cpp.test_includes import lay_out

SOC = "ascend910b1"
DEFINITION = """#include "register/op_def_registry.h"
namespace ops {
struct ScaleRows : OpDef {
    explicit ScaleRows(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_INT32});
        Input("scale").DataType({ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_INT32});
        Input("x_shape").ParamType(OPTIONAL).DataTypeList({ge::DT_INT64});
        Output("y").DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_INT32});
        Attr("check").AttrType(REQUIRED).String();
        Attr("epsilon").AttrType(OPTIONAL).Float(0.001f);
        Attr("row_size").AttrType(OPTIONAL).Int(0);
        Attr("axis").AttrType(OPTIONAL).Int(0);
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(ScaleRows);
}
"""
TILING = """#include <string>
#include "register/op_impl_registry.h"
constexpr int CORES = 8;
static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& scale = context->GetInputShape(1)->GetStorageShape();
    const std::string check = context->GetAttrs()->GetStr(0);
    const int64_t rows = x.GetDim(0), columns = x.GetDim(x.GetDimNum() - 1);
    const int64_t scales = scale.GetShapeSize();
    const bool fits = check == "nothing" || (check == "rows" && scales == rows) ||
                      (check == "columns" && scales == columns) ||
                      (check == "aligned" && scales == columns && columns % 32 == 0) ||
                      (check == "scalar" && scales == 1);
    if (!fits) return ge::GRAPH_FAILED;
    context->SetTilingKey(columns > 5000 ? 2 : 1);
    return context->SetBlockDim(CORES);
}
IMPL_OP_OPTILING(ScaleRows).Tiling(Tile);
"""
CASES = (
    "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,attributes,remark\n"
    "a,scale_rows,\"((12, 96), (96,), (2,))\",\"('float16', 'float32', 'int64')\","
    '"((12, 96),)","(\'float16\',)",'
    "\"{'check': 'columns', 'epsilon': 0.5, 'x_shape': [12, 96], 'row_size': 96}\",算子\n"
)


def lay_out_operator(cases=None):
    sources = {"op_host/scale_rows_def.cpp": DEFINITION, "op_host/scale_rows_tiling.cpp": TILING}
    files = sources | {f"tests/st/{name}": text for name, text in (cases or {}).items()}
    lay_out({f"scale_rows/{name}": text for name, text in files.items()})
