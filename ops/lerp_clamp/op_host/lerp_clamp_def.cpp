// LerpClamp blends two tensors of one shape: y = clamp(start + weight * (end - start), 0, 1).

#include "register/op_def_registry.h"

namespace ops {

class LerpClamp : public OpDef {
public:
    explicit LerpClamp(const char* name) : OpDef(name) {
        Describe(Input("start"));
        Describe(Input("end"));
        Describe(Output("y"));
        Attr("weight").AttrType(OPTIONAL).Float(0.5f);
        AICore().AddConfig("ascend910b");
        AICore().AddConfig("ascend910_93");
    }

private:
    static void Describe(OpParamDef& tensor) {
        tensor.ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND})
            .UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND});
    }
};

OP_ADD(LerpClamp);

}  // namespace ops
