// The fakers of contexts that libraries keep for their tests. fallback/ gives them their names.
#pragma once

#include "builders.h"

namespace standin::tests {

class AnyValue {
public:
    AnyValue();
    explicit AnyValue(Attribute value);
    AnyValue(const AnyValue&);
    AnyValue& operator=(const AnyValue&);
    ~AnyValue();

    template <class T>
    static AnyValue CreateFrom(const T& value) {
        if constexpr (std::is_same_v<T, bool> || !std::is_arithmetic_v<T>) {
            return of(value);
        } else {
            return of(static_cast<std::conditional_t<std::is_integral_v<T>, int64_t, float>>(value));
        }
    }

    static AnyValue of(bool value);
    static AnyValue of(int64_t value);
    static AnyValue of(float value);
    static AnyValue of(const char* value);
    static AnyValue of(const std::string& value);
    static AnyValue of(const ge::AscendString& value);
    static AnyValue of(const std::vector<bool>& value);
    static AnyValue of(const std::vector<int64_t>& value);
    static AnyValue of(const std::vector<float>& value);
    static AnyValue of(const std::vector<std::vector<int64_t>>& value);

    Attribute value;
};

// One class has the methods of every kind of faker.
class Faker {
public:
    using Counts = std::vector<uint32_t>;
    using Named = std::pair<std::string, AnyValue>;

    explicit Faker(Kind kind);
    Faker(const Faker&);
    ~Faker();

    Faker& SetOpType(const std::string& type);
    Faker& NodeIoNum(size_t inputs, size_t outputs);
    Faker& KernelIONum(size_t inputs, size_t outputs);
    Faker& IrInputNum(size_t inputs);
    Faker& IrInstanceNum(const Counts& inputs);
    Faker& IrInstanceNum(const Counts& inputs, const Counts& outputs);
    // For an input, `index` counts the parameters that are present, and stands for all their tensors.
    Faker& NodeInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage);
    Faker& NodeOutputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage);

    // A null input is absent. An untyped pointer is to a StorageShape.
    Faker& InputShapes(std::initializer_list<void*> shapes);
    Faker& InputShapes(const std::vector<void*>& shapes);
    Faker& InputShapes(const std::vector<gert::StorageShape*>& shapes);
    Faker& InputShapes(const std::vector<gert::Shape*>& shapes);
    Faker& OutputShapes(std::initializer_list<gert::StorageShape*> shapes);
    Faker& OutputShapes(std::initializer_list<gert::Shape*> shapes);
    Faker& OutputShapes(const std::vector<void*>& shapes);
    Faker& OutputShapes(const std::vector<gert::StorageShape*>& shapes);
    Faker& OutputShapes(const std::vector<gert::Shape*>& shapes);
    Faker& InputTensors(const std::vector<gert::Tensor*>& tensors);
    Faker& OutputTensors(const std::vector<gert::Tensor*>& tensors);
    Faker& InputDataTypes(const std::vector<void*>& types);
    Faker& OutputDataTypes(const std::vector<void*>& types);
    // Each has the bytes of a tensor.
    Faker& ConstInput(const std::vector<std::pair<size_t, std::unique_ptr<uint8_t[]>>>& tensors);

    Faker& NodeAttrs(const std::vector<Named>& attributes);
    template <class T>
    Faker& Attr(const std::string& name, const T& value) {
        return NodeAttrs({{name, AnyValue::CreateFrom(value)}});
    }

    Faker& CompileInfo(const void* info);
    Faker& PlatformInfo(const void* platform);
    Faker& TilingData(const void* data);
    Faker& Workspace(const gert::ContinuousVector* sizes);
    Faker& DeterministicInfo(int32_t mode);
    Faker& DeterministicInfo(int32_t* mode);  // tests cast the number to a pointer
    Faker& DeterministicLevelInfo(int32_t level);

    // For TilingParse: the JSON and the platform, and then the compile information.
    Faker& Inputs(const std::vector<void*>& values);
    Faker& Outputs(const std::vector<void*>& values);
    // Many tests give an empty structure, and TilingParse would write over its neighbours.
    template <class Info, class = std::enable_if_t<std::is_empty_v<Info>>>
    Faker& Outputs(std::initializer_list<Info*> values) {
        return CompileInfo(add_room_for(*values.begin()));
    }

    Holder Build();

private:
    template <class Shapes>
    Faker& shapes_of(Side& side, const Shapes& shapes);

    static const void* add_room_for(const void* info);

    Kind kind_;
    Draft draft_;
    std::vector<size_t> absent_;  // the inputs whose shapes are null
    std::vector<gert::Tensor*> tensors_;  // which override the inputs' shapes and types
};

template <Kind kind>
struct FakerOf : Faker {
    FakerOf() : Faker(kind) {}
};

using Facts = std::map<std::string, std::string>;

// Sorts the `hardware_info` of a compiler's JSON into the sections of a platform file.
void read_hardware_info(const char* json, Facts& soc, Facts& core, Facts& intrinsics);
void read_hardware_info(const char* json, Facts& soc, Facts& core, Facts& intrinsics,
                        Facts& version);
Facts version_of(const std::string& short_soc_version);

}  // namespace standin::tests
