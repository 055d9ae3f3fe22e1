// Makes a context from what a test gives.
#include "builders.h"

#include <optional>

#include "operators.h"

namespace standin::tests {
namespace {

constexpr size_t kMaxWorkspaces = 4096;

Arguments arguments_of(const Side& side) {
    Arguments arguments{side.tensors};
    size_t start = 0;
    for (const uint32_t count : side.counts) {
        arguments.parameters.emplace_back(std::exchange(start, start + count), count);
    }
    return arguments;
}

}  // namespace

gert::Tensor& Side::at(size_t index) {
    if (index >= tensors.size()) tensors.resize(index + 1, gert::Tensor({}, {}, ge::DT_FLOAT));
    return tensors[index];
}

void Side::assign(const std::vector<gert::Tensor*>& given) {
    tensors.clear();
    for (gert::Tensor* tensor : given) {
        if (!tensor) continue;
        gert::Tensor& copy = tensors.emplace_back(*tensor);
        if (copy.GetPlacement() == gert::kFollowing) copy.SetData(tensor->GetAddr());
    }
}

struct Holder::Contents {
    gert::ComputeNodeInfo node;
    Plan plan;
    std::unique_ptr<uint8_t[]> data, workspaces;
    std::optional<gert::TilingContext> tiling;
    std::optional<gert::TilingParseContext> parse;
    std::optional<gert::InferShapeContext> shapes;
    std::optional<gert::InferDataTypeContext> data_types;
    void* context;

    ~Contents() {
        if (tiling) forget_context(*tiling);
    }
};

Holder::Holder() = default;
Holder::Holder(Holder&&) = default;
Holder& Holder::operator=(Holder&&) = default;
Holder::~Holder() = default;

void* Holder::context() const { return contents_ ? contents_->context : nullptr; }

Holder::Holder(const Draft& draft, Kind kind) : contents_(new Contents()) {
    Contents& own = *contents_;
    own.node = {draft.type, arguments_of(draft.inputs), arguments_of(draft.outputs)};
    for (const Attribute& attribute : draft.attributes) {
        std::visit([&](const auto& value) { own.node.attributes.append(value); }, attribute);
    }
    const auto unlocked = [](const void* pointer) { return const_cast<void*>(pointer); };
    auto* platform = static_cast<fe::PlatFormInfos*>(unlocked(draft.platform));
    void* info = unlocked(draft.compile_info);
    if (kind == Kind::parse) own.context = &own.parse.emplace(own.node, platform, info, draft.json);
    if (kind == Kind::shapes) own.context = &own.shapes.emplace(own.node);
    if (kind == Kind::data_types) own.context = &own.data_types.emplace(own.node);
    if (kind != Kind::tiling) return;

    if (!draft.data) own.data = gert::TilingData::CreateCap(draft.data_capacity);
    if (!draft.workspaces) own.workspaces = gert::ContinuousVector::Create<size_t>(kMaxWorkspaces);
    own.plan.data = static_cast<gert::TilingData*>(unlocked(draft.data ?: own.data.get()));
    own.plan.workspaces =
        static_cast<gert::ContinuousVector*>(unlocked(draft.workspaces ?: own.workspaces.get()));
    own.context = &own.tiling.emplace(own.node, platform, info, own.plan);
    own.tiling->deterministic = draft.deterministic;
    own.tiling->deterministic_level = draft.deterministic_level;
    note_context(*own.tiling, draft);
}

}  // namespace standin::tests

namespace gert {

using Tiling = OpTilingContextBuilder;
using Parse = OpTilingParseContextBuilder;
using standin::tests::Kind;

Tiling& Tiling::CompileInfo(const void* info) { return set(draft_.compile_info, info); }
Tiling& Tiling::Deterministic(int32_t mode) { return set(draft_.deterministic, mode); }
Tiling& Tiling::DeterministicLevel(int32_t level) { return set(draft_.deterministic_level, level); }
Tiling& Tiling::TilingData(const gert::TilingData* data) { return set(draft_.data, data); }
Tiling& Tiling::TilingDataSize(size_t capacity) { return set(draft_.data_capacity, capacity); }
Tiling& Tiling::Workspace(const ContinuousVector* sizes) { return set(draft_.workspaces, sizes); }

Tiling& Tiling::InputTensors(const std::vector<Tensor*>& tensors) {
    draft_.inputs.assign(tensors);
    return *this;
}

Tiling& Tiling::OutputTensors(const std::vector<Tensor*>& tensors) {
    draft_.outputs.assign(tensors);
    return *this;
}

ContextHolder<TilingContext> Tiling::Build() { return {draft_, Kind::tiling}; }

Parse& Parse::CompiledJson(const char* json) { return set(draft_.json, json); }
Parse& Parse::CompiledInfo(const void* info) { return set(draft_.compile_info, info); }
ContextHolder<TilingParseContext> Parse::Build() { return {draft_, Kind::parse}; }

}  // namespace gert
