// CANN's builders of contexts, on which a library writes its own fakers.
#pragma once

#include <memory>
#include <variant>

#include "../host/inference_context.h"
#include "../host/tiling_context.h"

namespace standin::tests {

using Attribute = std::variant<bool, int64_t, float, std::string, std::vector<bool>,
                               std::vector<int64_t>, std::vector<float>,
                               std::vector<std::vector<int64_t>>>;

// The inputs or the outputs, as a test gives them.
struct Side {
    gert::Tensor& at(size_t index);  // it adds those that are missing
    void assign(const std::vector<gert::Tensor*>& given);

    std::vector<uint32_t> counts;  // of tensors, for each parameter
    std::vector<gert::Tensor> tensors;
};

// All that a context is made from.
struct Draft {
    std::string type = "fakeOp";
    Side inputs;
    Side outputs;
    std::vector<Attribute> attributes;
    const void* platform = nullptr;
    const void* compile_info = nullptr;
    const char* json = "{}";
    const void* data = nullptr;
    const void* workspaces = nullptr;
    size_t data_capacity = 0;  // if the test gives no data
    int32_t deterministic = 0;
    int32_t deterministic_level = 0;
};

enum class Kind { tiling, parse, shapes, data_types };

// Owns a context, with all that it points to.
class Holder {
public:
    Holder();
    Holder(const Draft& draft, Kind kind);
    Holder(Holder&&);
    Holder& operator=(Holder&&);
    ~Holder();

    template <class Context>
    Context* GetContext() const {
        return static_cast<Context*>(context());
    }

private:
    struct Contents;
    void* context() const;

    std::unique_ptr<Contents> contents_;
};

}  // namespace standin::tests

namespace gert {

template <class Context>
class ContextHolder : public standin::tests::Holder {
public:
    using Holder::Holder;
    Context* GetContext() const { return Holder::GetContext<Context>(); }
};

template <class Builder>
class OpContextBuilderBase {
public:
    Builder& OpType(const ge::AscendString& type) { return set(draft_.type, type.GetString()); }
    Builder& OpName(const ge::AscendString&) { return self(); }

    Builder& IONum(size_t inputs, size_t outputs) {
        return IOInstanceNum(std::vector<uint32_t>(inputs, 1), std::vector<uint32_t>(outputs, 1));
    }

    Builder& IOInstanceNum(const std::vector<uint32_t>& inputs,
                           const std::vector<uint32_t>& outputs) {
        draft_.inputs.counts = inputs;
        return set(draft_.outputs.counts, outputs);
    }

    Builder& AppendAttr(const ge::AscendString& text) {
        return AppendAttr(std::string(text.GetString()));
    }

    template <class T, class = std::enable_if_t<!std::is_convertible_v<T, ge::AscendString>>>
    Builder& AppendAttr(const T& value) {
        draft_.attributes.emplace_back(value);
        return self();
    }

    Builder& PlatformInfo(const void* platform) { return set(draft_.platform, platform); }

protected:
    Builder& self() { return static_cast<Builder&>(*this); }

    template <class Setting, class T>
    Builder& set(Setting& setting, const T& value) {
        setting = value;
        return self();
    }

    standin::tests::Draft draft_;
};

class OpTilingContextBuilder : public OpContextBuilderBase<OpTilingContextBuilder> {
public:
    using Builder = OpTilingContextBuilder;
    Builder& CompileInfo(const void* info);
    Builder& Deterministic(int32_t mode);
    Builder& DeterministicLevel(int32_t level);
    Builder& TilingData(const gert::TilingData* data);
    Builder& TilingDataSize(size_t capacity);
    Builder& Workspace(const ContinuousVector* sizes);
    Builder& InputTensors(const std::vector<Tensor*>& tensors);
    Builder& OutputTensors(const std::vector<Tensor*>& tensors);
    ContextHolder<TilingContext> Build();
};

class OpTilingParseContextBuilder : public OpContextBuilderBase<OpTilingParseContextBuilder> {
public:
    OpTilingParseContextBuilder& CompiledJson(const char* json);
    OpTilingParseContextBuilder& CompiledInfo(const void* info);
    ContextHolder<TilingParseContext> Build();
};

}  // namespace gert
