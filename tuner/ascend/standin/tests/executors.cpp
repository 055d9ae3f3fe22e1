// Runs a described call, and compares its plan with the one expected.
#include "executors.h"

#include "gtest/assertions.h"
#include "operators.h"

namespace standin::tests {
namespace {

constexpr size_t kElementwiseBytes = 80;

Side side_of(const Description::Tensors& tensors, const Description::Counts& counts) {
    Side side{counts.empty() ? Description::Counts(tensors.size(), 1) : counts};
    for (const auto& each : tensors) {
        side.tensors.push_back({each.shape_, {each.originFormat_, each.format_, {}}, gert::kOnHost,
                                each.dtype_, each.isConst_ ? each.constValue_ : nullptr});
    }
    return side;
}

Draft draft_of(const Description& given) {
    Draft draft{given.opName_, side_of(given.inputTensorDesc_, given.inputInstanceNum_),
                side_of(given.outputTensorDesc_, given.outputInstanceNum_)};
    for (const auto& each : given.attrs_) draft.attributes.push_back(each.attr_.value);
    draft.compile_info = given.compileInfo_;
    draft.data_capacity = given.tilingDataSize_;
    return draft;
}

// The helper's own chip: that of the build, with fixed sizes for what a test does not set.
fe::PlatFormInfos platform_of(const Description& given) {
    fe::PlatFormInfos platform;
    const std::string& chip = given.socVersion_;
    const char* built_for = fe::PlatFormInfos::current().short_soc_version();
    platform.SetPlatformRes("version", version_of(chip.empty() ? built_for : chip));
    platform.SetPlatformRes("SoCInfo", {{"ai_core_cnt", std::to_string(given.coreNum_)},
                                        {"core_type_list", "AICore"},
                                        {"l2_size", std::to_string(32 << 20)}});
    platform.SetPlatformRes("AICoreSpec", {{"ub_size", std::to_string(given.ubSize_)},
                                           {"l1_size", std::to_string(512 << 10)},
                                           {"l0_a_size", std::to_string(64 << 10)},
                                           {"l0_b_size", std::to_string(64 << 10)},
                                           {"l0_c_size", std::to_string(128 << 10)},
                                           {"bt_size", "0"}});
    platform.SetPlatformRes("AICoreintrinsicDtypeMap", {{"Intrinsic_data_move_l12ub", "float16"},
                                                        {"Intrinsic_data_move_l0c2ub", "float16"}});
    platform.SetCoreNumByCoreType("AICore");
    return platform;
}

struct Tiled {
    explicit Tiled(const Description& given) : platform(platform_of(given)) {
        Draft draft = draft_of(given);
        draft.platform = &platform;
        holder = {draft, Kind::tiling};
        auto* context = holder.GetContext<gert::TilingContext>();
        const auto tile = Registry::GetInstance().GetOpImpl(given.opName_)->tiling;
        if (!tile) unsupported("a tiling of " + given.opName_ + ", and no source has one");
        status = tile(context);
        key = context->GetTilingKey();
        block_dim = context->GetBlockDim();
        const size_t count = context->GetWorkspaceNum();
        const size_t* sizes = context->GetWorkspaceSizes(count);
        workspaces.assign(sizes, sizes + count);
        data = static_cast<const char*>(context->GetRawTilingData()->GetData());
        data_size = context->GetRawTilingData()->GetDataSize();
    }

    fe::PlatFormInfos platform;
    Holder holder;
    ge::graphStatus status;
    uint64_t key;
    uint32_t block_dim;
    std::vector<size_t> workspaces;
    const char* data;
    size_t data_size;
};

// Each number is followed by a space.
template <class Number>
std::string numbers_in(const char* data, size_t start, size_t end) {
    std::string text;
    for (; start + sizeof(Number) <= end; start += sizeof(Number)) {
        text += std::to_string(*reinterpret_cast<const Number*>(data + start)) + " ";
    }
    return text;
}

template <class T>
bool expect(Caller caller, const char* name, const char* expected_name, const T& value,
            const T& expected) {
    return equal({caller.file, caller.line, "EXPECT_EQ", {name, expected_name}}, value, expected);
}

// Whether there is a plan to compare. A tiling that asks for no workspace suits any.
bool expect_plan(Caller caller, const Tiled& tiled, ge::graphStatus status,
                 const std::vector<size_t>& workspaces) {
    if (!expect(caller, "status", "expectResult", tiled.status, status)) return false;
    if (status == ge::GRAPH_FAILED) return false;
    if (!tiled.workspaces.empty()) {
        expect(caller, "workspaces", "expectWorkspaces", tiled.workspaces, workspaces);
    }
    return true;
}

}  // namespace

Description::TensorDescription::TensorDescription(const gert::StorageShape& shape,
                                                  ge::DataType dtype, ge::Format format,
                                                  bool is_const, const void* value,
                                                  ge::Format origin_format)
    : shape_(shape), dtype_(dtype), format_(format), originFormat_(origin_format),
      isConst_(is_const), constValue_(const_cast<void*>(value)) {}

Description::OpAttr::OpAttr(const std::string& name, const AnyValue& value)
    : attrName_(name), attr_(value) {}

#define STANDIN_DESCRIBED(...)                                                                   \
    Description::Description(const std::string& type, const Tensors& inputs,                     \
                             const Tensors& outputs, __VA_ARGS__ const void* info, Setting a,    \
                             Setting b, Setting c, Setting d)

STANDIN_DESCRIBED() : Description(type, inputs, outputs, Attributes(), info, a, b, c, d) {}

STANDIN_DESCRIBED(const Attributes& attributes, )
    : Description(type, inputs, outputs, attributes, Counts(), Counts(), info, a, b, c, d) {}

STANDIN_DESCRIBED(const Counts& in, const Counts& out, )
    : Description(type, inputs, outputs, Attributes(), in, out, info, a, b, c, d) {}

STANDIN_DESCRIBED(const Attributes& attributes, const Counts& in, const Counts& out, )
    : opName_(type), inputTensorDesc_(inputs), outputTensorDesc_(outputs), attrs_(attributes),
      inputInstanceNum_(in), outputInstanceNum_(out), compileInfo_(const_cast<void*>(info)) {
    uint64_t* const numbers[] = {&coreNum_, &ubSize_, &tilingDataSize_};
    size_t next = 0;
    for (const Setting& setting : {a, b, c, d}) {
        if (setting.chip) socVersion_ = setting.chip;
        if (setting.is_number && next < std::size(numbers)) *numbers[next++] = setting.number;
    }
}

Description::Description(const Description&) = default;
Description::~Description() = default;

void tiling::ExecuteTestCase(const TilingDescription& given, ge::graphStatus status, uint64_t key,
                             const std::string& data, const std::vector<size_t>& workspaces,
                             Caller caller) {
    const Tiled tiled(given);
    if (!expect_plan(caller, tiled, status, workspaces)) return;
    expect(caller, "tilingKey", "expectTilingKey", tiled.key, key);
    if (data == kAnyTilingData) return;
    const std::string own = numbers_in<int64_t>(tiled.data, 0, tiled.data_size);
    expect(caller, "tilingData", "expectTilingData", own, data);
}

void tiling::ExecuteTestCase(const TilingDescription& given, ge::graphStatus status, uint64_t key,
                             const std::vector<size_t>& workspaces, Caller caller) {
    ExecuteTestCase(given, status, key, kAnyTilingData, workspaces, caller);
}

void tiling::ExecuteTestCaseForEle(const TilingDescription& given, ge::graphStatus status,
                                   bool checks_key, uint64_t key, bool checks_data,
                                   const std::string& data, const std::vector<size_t>& workspaces,
                                   Caller caller) {
    const Tiled tiled(given);
    if (!expect_plan(caller, tiled, status, workspaces)) return;
    if (checks_key) expect(caller, "tilingKey", "expectTilingKey", tiled.key, key);
    if (!checks_data) return;
    const std::string own = numbers_in<int64_t>(tiled.data, 0, 8) +
                            numbers_in<int32_t>(tiled.data, 8, 16) +
                            numbers_in<int64_t>(tiled.data, 16, kElementwiseBytes);
    expect(caller, "tilingData", "expectTilingData", own, data);
}

bool tiling::ExecuteTiling(const TilingDescription& given, TilingInfo& info) {
    const Tiled tiled(given);
    if (tiled.status != ge::GRAPH_SUCCESS) return false;
    info.tilingKey = tiled.key;
    info.blockNum = tiled.block_dim;
    for (const size_t bytes : tiled.workspaces) info.workspaceSizes.push_back(bytes);
    info.tilingDataSize = tiled.data_size;
    info.tilingData = std::make_unique<uint8_t[]>(tiled.data_size);
    std::memcpy(info.tilingData.get(), tiled.data, tiled.data_size);
    return true;
}

void inference::ExecuteTestCase(const InferenceDescription& given, ge::graphStatus status,
                                const std::vector<std::vector<int64_t>>& shapes, Caller caller) {
    const Holder holder(draft_of(given), Kind::shapes);
    auto* context = holder.GetContext<gert::InferShapeContext>();
    const auto infer = Registry::GetInstance().GetOpImpl(given.opName_)->infer_shape;
    if (!infer) unsupported("the shape inference of " + given.opName_ + ", which was not built");
    if (!expect(caller, "status", "expectResult", infer(context), status)) return;
    for (size_t i = 0; status != ge::GRAPH_FAILED && i < shapes.size(); ++i) {
        const auto shape = ToVector(*context->GetOutputShape(i));
        expect(caller, "outputShape", "expectOutputShape", shape, shapes[i]);
    }
}

std::vector<int64_t> ToVector(const gert::Shape& shape) {
    return {&shape[0], &shape[0] + shape.GetDimNum()};
}

}  // namespace standin::tests
