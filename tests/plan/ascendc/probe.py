"""An operator that runs one of many C++ snippets in its tiling, and gives back its numbers."""

import json
import struct

from tests.support import cli, json_lines

SOCS = {"a2": "ascend910b1", "950": "ascend950pr_9589", "310p": "ascend310p3"}

SOURCE = """
#include "register/op_def_registry.h"
%(head)s
namespace optiling {

template <class... Numbers>
void give(gert::TilingContext* context, Numbers... numbers) {
    const double values[] = {static_cast<double>(numbers)...};
    memcpy(context->GetRawTilingData()->GetData(), values, sizeof values);
    context->GetRawTilingData()->SetDataSize(sizeof values);
}
#define GIVE(...) give(context, __VA_ARGS__)

static ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(1);
    switch (*context->GetAttrs()->GetInt(0)) {
%(cases)s
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

struct Probe : OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("n").ParamType(OPTIONAL).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("snippet").AttrType(REQUIRED).Int();
        SetInferShape(%(inference)s);
        AICore().SetTiling(optiling::Tile);
        AICore().AddConfig("ascend910b").AddConfig("ascend950").AddConfig("ascend310p");
    }
};
OP_ADD(Probe);

}  // namespace ops
"""


def answers(folder, head, cases, inference="nullptr"):
    """For each (family, snippet, inputs), the numbers that it gives or else the error.

    Some snippet must need what is not reproduced, and that must leave the others answered.
    """
    snippets = list(dict.fromkeys(snippet for _, snippet, _ in cases))
    switch = "\n".join(f"case {n}: {{ {snippet}; break; }}" for n, snippet in enumerate(snippets))
    (folder / "op_host").mkdir()
    source = SOURCE % {"head": head, "cases": switch, "inference": inference}
    (folder / "op_host" / "probe.cpp").write_text(source)
    requests = [
        {"soc": SOCS[family], "input": {"inputs": inputs, "attrs": {"snippet": snippets.index(s)}}}
        for family, s, inputs in cases
    ]
    lines = "\n".join(map(json.dumps, requests))
    done = cli("plan", folder, "--jsonl", stdin=lines, status=2)
    return [reply.get("error") or _numbers(reply) for reply in json_lines(done.stdout)]


def _numbers(plan):
    return [value for (value,) in struct.iter_unpack("d", bytes.fromhex(plan["tiling_data"]))]
