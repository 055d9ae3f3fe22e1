// A call of an operator, and how the runtime would plan it.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "../batch.h"
#include "tiling_context.h"

namespace standin {

struct Call {
    Platform platform;
    gert::ComputeNodeInfo node;
    bool infers_outputs;  // if so, the node's outputs hold only where the operator infers none
    std::list<std::string> kept;  // the tensors' names and data
};

Platform read_platform(Reader& request);

// Reads what tuner/plan/ascendc/calls.py writes.
Call read_call(Reader& request);

// Infers the call's outputs and fills `plan`, or returns why the operator refuses.
// If `dirty`, the tiling finds other bytes than usual in all memory that it has not set.
std::optional<std::string> make_plan(Call& call, Plan& plan, bool dirty = false);

}  // namespace standin
