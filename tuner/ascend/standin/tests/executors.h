// The helpers that run a whole case from a description. fallback/ gives them their names.
#pragma once

#include "fakers.h"

namespace standin::tests {

// Libraries end the description in different ways. Its text is a chip, and its numbers are the
// cores, the UB's bytes and the data's capacity.
struct Setting {
    Setting() = default;
    template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
    Setting(T value) : is_number(true), number(value) {}
    Setting(const char* chip) : chip(chip) {}
    Setting(const std::string& chip) : chip(chip.c_str()) {}

    bool is_number = false;
    uint64_t number = 0;
    const char* chip = nullptr;
};

// Tests read and set the members, so they keep the libraries' names.
class Description {
public:
    struct TensorDescription {
        TensorDescription(const gert::StorageShape& shape, ge::DataType dtype, ge::Format format,
                          bool is_const = false, const void* value = nullptr,
                          ge::Format origin_format = ge::FORMAT_ND);

        gert::StorageShape shape_;
        ge::DataType dtype_;
        ge::Format format_;
        ge::Format originFormat_;
        bool isConst_;
        void* constValue_;
    };

    struct OpAttr {
        OpAttr(const std::string& name, const AnyValue& value);

        std::string attrName_;
        AnyValue attr_;
    };

    using Tensors = std::vector<TensorDescription>;
    using Attributes = std::vector<OpAttr>;
    using Counts = std::vector<uint32_t>;

#define STANDIN_DESCRIPTION(...)                                                                \
    Description(const std::string& type, const Tensors& inputs, const Tensors& outputs,         \
                __VA_ARGS__ const void* info = nullptr, Setting = {}, Setting = {}, Setting = {}, \
                Setting = {})
    STANDIN_DESCRIPTION();
    STANDIN_DESCRIPTION(const Attributes&, );
    STANDIN_DESCRIPTION(const Counts&, const Counts&, );
    STANDIN_DESCRIPTION(const Attributes&, const Counts&, const Counts&, );
    Description(const Description&);
    ~Description();

    std::string opName_;
    Tensors inputTensorDesc_;
    Tensors outputTensorDesc_;
    Attributes attrs_;
    Counts inputInstanceNum_;
    Counts outputInstanceNum_;
    void* compileInfo_;
    std::string socVersion_;
    uint64_t coreNum_ = 64;
    uint64_t ubSize_ = 256 << 10;
    uint64_t tilingDataSize_ = 4096;
};

struct TilingDescription : Description {
    using Description::Description;
};

struct InferenceDescription : Description {
    using Description::Description;
};

struct TilingInfo {
    int64_t tilingKey = -1;
    std::vector<int64_t> workspaceSizes;
    std::unique_ptr<uint8_t[]> tilingData;
    size_t tilingDataSize = 0;
    size_t blockNum = 0;
};

// As a default argument, it is the place of the call, where the failures belong.
struct Caller {
    explicit Caller(const char* file, int line) : file(file), line(line) {}

    const char* file;
    int line;
};
#define STANDIN_CALLER Caller = Caller(__builtin_FILE(), __builtin_LINE())

inline const char kAnyTilingData[] = "EMPTY_EXPECT_TILING_DATA";

namespace tiling {

void ExecuteTestCase(const TilingDescription&, ge::graphStatus status = ge::GRAPH_FAILED,
                     uint64_t key = 0, const std::string& data = "",
                     const std::vector<size_t>& workspaces = {}, STANDIN_CALLER);
void ExecuteTestCase(const TilingDescription&, ge::graphStatus status, uint64_t key,
                     const std::vector<size_t>& workspaces, STANDIN_CALLER);
// For the data of the elementwise template, whose second and third fields have 32 bits.
void ExecuteTestCaseForEle(const TilingDescription&, ge::graphStatus status, bool checks_key,
                           uint64_t key, bool checks_data, const std::string& data,
                           const std::vector<size_t>& workspaces, STANDIN_CALLER);
bool ExecuteTiling(const TilingDescription&, TilingInfo& info);

}  // namespace tiling

namespace inference {

void ExecuteTestCase(const InferenceDescription&, ge::graphStatus status = ge::GRAPH_FAILED,
                     const std::vector<std::vector<int64_t>>& shapes = {}, STANDIN_CALLER);

}  // namespace inference

std::vector<int64_t> ToVector(const gert::Shape& shape);

}  // namespace standin::tests
