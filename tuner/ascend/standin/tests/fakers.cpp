// What each method of a faker sets.
#include "fakers.h"

#include <numeric>

namespace standin::tests {
namespace {

constexpr size_t kRoomBytes = 64 << 10;

// By the address of the empty structure whose place each takes.
thread_local std::map<const void*, std::vector<char>> rooms;

void describe(gert::Tensor& tensor, ge::DataType type, ge::Format origin, ge::Format storage) {
    tensor.SetDataType(type);
    tensor.SetOriginFormat(origin);
    tensor.SetStorageFormat(storage);
}

void reshape(gert::Tensor& tensor, const void* shape) {
    tensor.GetShape() = *static_cast<const gert::StorageShape*>(shape);
}

void reshape(gert::Tensor& tensor, const gert::Shape* shape) {
    tensor.MutableOriginShape() = tensor.MutableStorageShape() = *shape;
}

void retype(Side& side, const std::vector<void*>& types) {
    for (size_t i = 0; i < types.size(); ++i) {
        if (types[i]) side.at(i).SetDataType(*static_cast<ge::DataType*>(types[i]));
    }
}

}  // namespace

AnyValue::AnyValue() = default;
AnyValue::AnyValue(Attribute value) : value(std::move(value)) {}
AnyValue::AnyValue(const AnyValue&) = default;
AnyValue& AnyValue::operator=(const AnyValue&) = default;
AnyValue::~AnyValue() = default;

AnyValue AnyValue::of(bool value) { return AnyValue(value); }
AnyValue AnyValue::of(int64_t value) { return AnyValue(value); }
AnyValue AnyValue::of(float value) { return AnyValue(value); }
AnyValue AnyValue::of(const char* value) { return of(std::string(value)); }
AnyValue AnyValue::of(const std::string& value) { return AnyValue(value); }
AnyValue AnyValue::of(const ge::AscendString& value) { return of(value.GetString()); }
AnyValue AnyValue::of(const std::vector<bool>& value) { return AnyValue(value); }
AnyValue AnyValue::of(const std::vector<int64_t>& value) { return AnyValue(value); }
AnyValue AnyValue::of(const std::vector<float>& value) { return AnyValue(value); }
AnyValue AnyValue::of(const std::vector<std::vector<int64_t>>& value) { return AnyValue(value); }

Faker::Faker(Kind kind) : kind_(kind) {}
Faker::Faker(const Faker&) = default;
Faker::~Faker() = default;

template <class Shapes>
Faker& Faker::shapes_of(Side& side, const Shapes& shapes) {
    size_t index = 0;
    for (const auto* shape : shapes) {
        gert::Tensor& tensor = side.at(index);
        if (shape) reshape(tensor, shape);
        if (!shape && &side == &draft_.inputs) absent_.push_back(index);
        ++index;
    }
    return *this;
}

#define STANDIN_SETS(method, ...) \
    Faker& Faker::method {        \
        __VA_ARGS__;              \
        return *this;             \
    }

STANDIN_SETS(SetOpType(const std::string& type), draft_.type = type)
STANDIN_SETS(KernelIONum(size_t inputs, size_t outputs), NodeIoNum(inputs, outputs))
STANDIN_SETS(IrInputNum(size_t inputs), draft_.inputs.counts.resize(inputs, 1))
STANDIN_SETS(InputShapes(std::initializer_list<void*> all), shapes_of(draft_.inputs, all))
STANDIN_SETS(InputShapes(const std::vector<void*>& all), shapes_of(draft_.inputs, all))
STANDIN_SETS(InputShapes(const std::vector<gert::Shape*>& all), shapes_of(draft_.inputs, all))
STANDIN_SETS(InputShapes(const std::vector<gert::StorageShape*>& all),
             shapes_of(draft_.inputs, all))
STANDIN_SETS(OutputShapes(std::initializer_list<gert::Shape*> all), shapes_of(draft_.outputs, all))
STANDIN_SETS(OutputShapes(std::initializer_list<gert::StorageShape*> all),
             shapes_of(draft_.outputs, all))
STANDIN_SETS(OutputShapes(const std::vector<void*>& all), shapes_of(draft_.outputs, all))
STANDIN_SETS(OutputShapes(const std::vector<gert::Shape*>& all), shapes_of(draft_.outputs, all))
STANDIN_SETS(OutputShapes(const std::vector<gert::StorageShape*>& all),
             shapes_of(draft_.outputs, all))
STANDIN_SETS(InputTensors(const std::vector<gert::Tensor*>& all), tensors_ = all)
STANDIN_SETS(OutputTensors(const std::vector<gert::Tensor*>& all), draft_.outputs.assign(all))
STANDIN_SETS(InputDataTypes(const std::vector<void*>& all), retype(draft_.inputs, all))
STANDIN_SETS(OutputDataTypes(const std::vector<void*>& all), retype(draft_.outputs, all))
STANDIN_SETS(CompileInfo(const void* info),
             draft_.compile_info = rooms.count(info) ? rooms[info].data() : info)
STANDIN_SETS(PlatformInfo(const void* platform), draft_.platform = platform)
STANDIN_SETS(TilingData(const void* data), draft_.data = data)
STANDIN_SETS(Workspace(const gert::ContinuousVector* sizes), draft_.workspaces = sizes)
STANDIN_SETS(DeterministicInfo(int32_t mode), draft_.deterministic = mode)
STANDIN_SETS(DeterministicInfo(int32_t* mode), draft_.deterministic = intptr_t(mode))
STANDIN_SETS(DeterministicLevelInfo(int32_t level), draft_.deterministic_level = level)
STANDIN_SETS(Outputs(const std::vector<void*>& all), rooms.erase(all.at(0)), CompileInfo(all[0]))

const void* Faker::add_room_for(const void* info) {
    rooms[info].resize(kRoomBytes);
    return info;
}

Faker& Faker::Inputs(const std::vector<void*>& values) {
    draft_.json = static_cast<const char*>(values.at(0));
    return PlatformInfo(values.back());
}

Faker& Faker::NodeIoNum(size_t inputs, size_t outputs) {
    draft_.outputs.counts.resize(outputs, 1);
    return IrInputNum(inputs);
}

// Tests rely on too short a list being ignored.
Faker& Faker::IrInstanceNum(const Counts& inputs) {
    if (inputs.size() >= draft_.inputs.counts.size()) draft_.inputs.counts = inputs;
    return *this;
}

Faker& Faker::IrInstanceNum(const Counts& inputs, const Counts& outputs) {
    draft_.inputs.counts = inputs;
    draft_.outputs.counts = outputs;
    return *this;
}

Faker& Faker::NodeInputTd(int32_t index, ge::DataType type, ge::Format origin,
                          ge::Format storage) {
    const Counts& counts = draft_.inputs.counts;
    std::vector<size_t> present;
    for (size_t i = 0; i < counts.size(); ++i) {
        if (counts[i]) present.push_back(i);
    }
    const size_t parameter = size_t(index) < present.size() ? present[index] : index;
    if (parameter >= counts.size()) return *this;
    const size_t start = std::accumulate(&counts[0], &counts[parameter], size_t{0});
    for (size_t i = 0; i < counts[parameter]; ++i) {
        describe(draft_.inputs.at(start + i), type, origin, storage);
    }
    return *this;
}

Faker& Faker::NodeOutputTd(int32_t index, ge::DataType type, ge::Format origin,
                           ge::Format storage) {
    describe(draft_.outputs.at(index), type, origin, storage);
    return *this;
}

Faker& Faker::ConstInput(
    const std::vector<std::pair<size_t, std::unique_ptr<uint8_t[]>>>& tensors) {
    for (const auto& [index, bytes] : tensors) {
        draft_.inputs.at(index).SetData(reinterpret_cast<gert::Tensor*>(bytes.get())->GetAddr());
    }
    return *this;
}

Faker& Faker::NodeAttrs(const std::vector<Named>& attributes) {
    for (const Named& each : attributes) draft_.attributes.push_back(each.second.value);
    return *this;
}

// A test that counts an absent input as zero has left its shape out, so nothing moves up.
Holder Faker::Build() {
    Draft draft = draft_;
    auto& [counts, tensors] = draft.inputs;
    const bool is_packed = std::count(counts.begin(), counts.end(), 0);
    for (auto index = absent_.rbegin(); index != absent_.rend(); ++index) {
        if (*index < counts.size()) counts[*index] = 0;
        if (!is_packed && *index < tensors.size()) tensors.erase(tensors.begin() + *index);
    }
    if (!tensors_.empty()) draft.inputs.assign(tensors_);
    return {draft, kind_};
}

}  // namespace standin::tests
