// Answers the host side's requests: `definitions`, `layouts`, and `plan` with a call.
#include <numeric>

#include "call.h"
#include "definition.h"
#include "json.h"
#include "members.h"
#include "tiling_data.h"

namespace standin {
namespace {

std::string hex_of(const gert::TilingData& data) {
    if (data.GetDataSize() > data.GetCapacity()) {
        unsupported("over " + std::to_string(data.GetCapacity()) + " bytes of tiling data");
    }
    const auto* bytes = static_cast<const unsigned char*>(data.GetData());
    std::string hex(2 * data.GetDataSize(), '0');
    for (size_t i = 0; i < data.GetDataSize(); ++i) {
        hex[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    return hex;
}

// Those that are not zero, as words: `schedule_mode 1 need_atomic 1`.
std::string settings_of(const Plan& plan) {
    const std::pair<const char*, int64_t> settings[] = {
        {"schedule_mode", plan.schedule_mode},     {"local_memory_bytes", plan.local_memory_bytes},
        {"aicpu_block_dim", plan.aicpu_block_dim}, {"tiling_cond", plan.tiling_cond},
        {"need_atomic", plan.need_atomic},         {"simt_grid_x", plan.simt_grid_dim.x},
        {"simt_grid_y", plan.simt_grid_dim.y},     {"simt_grid_z", plan.simt_grid_dim.z},
        {"simt_block_x", plan.simt_block_dim.x},   {"simt_block_y", plan.simt_block_dim.y},
        {"simt_block_z", plan.simt_block_dim.z}};
    std::string words;
    for (const auto& [name, value] : settings) {
        if (value) words.append(name).append(" ").append(std::to_string(value)).append(" ");
    }
    return words;
}

// Each tensor's dtype and dimensions, as words: `float16 8 512,int32 8,`.
std::string outputs_of(const Call& call) {
    std::string words;
    for (const gert::Tensor& output : call.node.outputs.tensors) {
        words += name_of(output.GetDataType());
        const gert::Shape& shape = output.GetStorageShape();
        for (size_t i = 0; i < shape.GetDimNum(); ++i) words += " " + std::to_string(shape[i]);
        words += ",";
    }
    return words;
}

// A refusal is its cause. A plan is a flat array, which is the quickest for Python to read.
// Its outputs are empty if they are those of the call.
std::string plan_json(Call call, bool dirty = false) {
    const std::string given = outputs_of(call);
    gert::TilingData data;
    size_t sizes[64] = {};
    gert::ContinuousVector workspaces(sizes, std::size(sizes));
    workspaces.SetSize(0);
    Plan plan{&data, &workspaces};
    if (const auto refusal = make_plan(call, plan, dirty)) return standin::quoted(*refusal);
    const size_t workspace = std::accumulate(sizes, sizes + workspaces.GetSize(), size_t{0});
    const std::string outputs = outputs_of(call);
    const std::type_info* structure = data.structure();
    const std::string items[] = {std::to_string(plan.block_dim),
                                 std::to_string(plan.tiling_key),
                                 std::to_string(workspace),
                                 '"' + hex_of(data) + '"',
                                 standin::quoted(outputs == given ? "" : outputs),
                                 standin::quoted(settings_of(plan)),
                                 standin::quoted(structure ? qualified_name(*structure) : "")};
    return json_array(items, [](const std::string& item) -> const std::string& { return item; });
}

std::string member_json(const Member& member) {
    return json_object(
        {{"name", standin::quoted(member.name)},
         {"type", standin::quoted(member.type)},
         {"offset", std::to_string(member.offset)},
         {"length", member.length == kScalar ? "null" : std::to_string(member.length)}});
}

std::string structure_json(const Structure& structure) {
    return json_object({{"size", std::to_string(structure.size)},
                        {"members", json_array(structure.members, member_json)}});
}

std::string layouts_json() {
    Structures structures = plain_structures();
    const std::string registered = json_object(registered_tiling_data(), [&](Describe describe) {
        return standin::quoted(describe(structures));
    });
    return json_object(
        {{"structures", json_object(structures, structure_json)}, {"registered", registered}});
}

}  // namespace

// The program of an operator's tests has its own.
[[gnu::weak]] std::string answer(Reader& request) {
    const std::string kind = request.text();
    if (kind == "plan") return plan_json(read_call(request));
    if (kind == "dirty_plan") return plan_json(read_call(request), true);
    if (kind == "layouts") return layouts_json();
    if (kind == "definitions") return definitions_json();
    unsupported("the unknown request " + kind);
}

}  // namespace standin
