// What a tiling function reads, and the plan that it writes.
#pragma once

#include <cstring>
#include <typeinfo>

#include "node.h"
#include "platform_info.h"

namespace gert {

struct Dim3 {
    Dim3(uint32_t x, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
    uint32_t x, y, z;
};

// The bytes that the kernel gets. They start as zeros.
class TilingData {
public:
    TilingData();  // a workload's, of which there is one at a time
    TilingData(void* data, size_t capacity) : data_(data), capacity_(capacity) {}
    TilingData(const TilingData&) = delete;

    static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity);
    void Init(size_t capacity, void* data) { new (this) TilingData(data, capacity); }

    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    void* Expand(size_t size);

    template <class T>
    ge::graphStatus Append(const T* values, size_t count) {
        void* end = Expand(count * sizeof(T));
        if (end) std::memcpy(end, values, count * sizeof(T));
        return end ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }

    template <class T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

    // Notes the data's type, if `address` is the start of the buffer.
    static void note_structure(const void* address, const std::type_info& type);
    const std::type_info* structure() const;

private:
    void* data_;
    size_t capacity_;
    size_t size_ = 0;
};

template <class T>
TilingData& operator<<(TilingData& data, const T& value) {
    data.Append(value);
    return data;
}

}  // namespace gert

namespace standin {

// All that a tiling function sets.
struct Plan {
    gert::TilingData* data;
    gert::ContinuousVector* workspaces;
    uint32_t block_dim = 0;
    uint64_t tiling_key = 0;
    uint32_t schedule_mode = 0;
    uint32_t local_memory_bytes = 0;
    uint32_t aicpu_block_dim = 0;
    int32_t tiling_cond = 0;
    bool need_atomic = false;
    gert::Dim3 simt_grid_dim = {0, 0, 0};
    gert::Dim3 simt_block_dim = {0, 0, 0};
};

}  // namespace standin

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    // The compiler of Ascend C kernels leaves nothing in the JSON.
    TilingParseContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, void* info,
                       const char* json = "{}")
        : ExtendedKernelContext(node), platform_(platform), compile_info_(info), json_(json) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
    const char* GetCompiledJson() const { return json_; }

    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compile_info_);
    }

private:
    fe::PlatFormInfos* platform_;
    void* compile_info_;
    const char* json_;
};

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, const void* info,
                  standin::Plan& plan)
        : ExtendedKernelContext(node), platform_(platform), compile_info_(info), plan_(&plan) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
    const void* GetCompileInfo() const { return compile_info_; }

    template <class T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compile_info_);
    }

    // The runtime's default: results need not be the same from run to run.
    int32_t deterministic = 0;
    int32_t deterministic_level = 0;
    int32_t GetDeterministic() const { return deterministic; }
    int32_t GetDeterministicLevel() const { return deterministic_level; }

    const StorageShape* GetOutputShape(size_t i) const { return outputs().at(i); }
    const StorageShape* GetInputShape(size_t i) const { return inputs().at(i); }
    const StorageShape* GetRequiredInputShape(size_t i) const { return inputs().of(i); }
    const StorageShape* GetOptionalInputShape(size_t i) const { return inputs().of(i); }
    const StorageShape* GetDynamicInputShape(size_t i, size_t instance) const {
        return inputs().of(i, instance);
    }

    // A workload's tensors are contiguous, so only a test's can be views.
    bool InputIsView(size_t i) const { return stride_of(inputs().at(i)); }
    bool RequiredInputIsView(size_t i) const { return stride_of(inputs().of(i)); }
    bool OptionalInputIsView(size_t i) const { return stride_of(inputs().of(i)); }
    bool DynamicInputIsView(size_t i, size_t n) const { return stride_of(inputs().of(i, n)); }
    bool OutputIsView(size_t i) const { return stride_of(outputs().at(i)); }
    const Stride* GetInputStride(size_t i) const { return stride_of(inputs().at(i)); }
    const Stride* GetRequiredInputStride(size_t i) const { return stride_of(inputs().of(i)); }
    const Stride* GetOptionalInputStride(size_t i) const { return stride_of(inputs().of(i)); }
    const Stride* GetDynamicInputStride(size_t i, size_t n) const {
        return stride_of(inputs().of(i, n));
    }
    const Stride* GetOutputStride(size_t i) const { return stride_of(outputs().at(i)); }
    int64_t GetInputOffset(size_t i) const { return offset_of(inputs().at(i)); }
    int64_t GetRequiredInputOffset(size_t i) const { return offset_of(inputs().of(i)); }
    int64_t GetOptionalInputOffset(size_t i) const { return offset_of(inputs().of(i)); }
    int64_t GetDynamicInputOffset(size_t i, size_t n) const {
        return offset_of(inputs().of(i, n));
    }
    int64_t GetOutputOffset(size_t i) const { return offset_of(outputs().at(i)); }

    ge::graphStatus SetTilingKey(uint64_t key) { return set(plan_->tiling_key, key); }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return set(plan_->block_dim, blocks); }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    ge::graphStatus SetAicpuBlockDim(uint32_t n) { return set(plan_->aicpu_block_dim, n); }
    ge::graphStatus SetAicpuNumBlocks(uint32_t blocks) { return SetAicpuBlockDim(blocks); }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return set(plan_->schedule_mode, mode); }
    ge::graphStatus SetLocalMemorySize(uint32_t n) { return set(plan_->local_memory_bytes, n); }
    ge::graphStatus SetDynUBufSize(uint32_t bytes) { return SetLocalMemorySize(bytes); }
    ge::graphStatus SetTilingCond(int32_t cond) { return set(plan_->tiling_cond, cond); }
    ge::graphStatus SetNeedAtomic(bool needed) { return set(plan_->need_atomic, needed); }
    ge::graphStatus SetSimtGridDim(const Dim3& dim) { return set(plan_->simt_grid_dim, dim); }
    ge::graphStatus SetSimtBlockDim(const Dim3& dim) { return set(plan_->simt_block_dim, dim); }

    uint64_t GetTilingKey() const { return plan_->tiling_key; }
    uint32_t GetBlockDim() const { return plan_->block_dim; }
    uint32_t GetSimdNumBlocks() const { return plan_->block_dim; }
    uint32_t GetAicpuBlockDim() const { return plan_->aicpu_block_dim; }
    uint32_t GetAicpuNumBlocks() const { return plan_->aicpu_block_dim; }
    uint32_t GetScheduleMode() const { return plan_->schedule_mode; }
    uint32_t GetLocalMemorySize() const { return plan_->local_memory_bytes; }
    uint32_t GetDynUBufSize() const { return plan_->local_memory_bytes; }
    int32_t GetTilingCond() const { return plan_->tiling_cond; }
    bool NeedAtomic() const { return plan_->need_atomic; }
    const Dim3* GetSimtGridDim() const { return &plan_->simt_grid_dim; }
    const Dim3* GetSimtBlockDim() const { return &plan_->simt_block_dim; }

    size_t* GetWorkspaceSizes(size_t count);
    size_t GetWorkspaceNum() const { return plan_->workspaces ? plan_->workspaces->GetSize() : 0; }

    TilingData* GetRawTilingData() { return plan_->data; }

    template <class T>
    T* GetTilingData() {
        return static_cast<T*>(data_as(typeid(T), sizeof(T)));
    }

    // By the runtime's numbers: the tiling key, and then the block dim.
    template <class T>
    T* GetOutputPointer(size_t index) {
        return static_cast<T*>(output(index));
    }

private:
    static const Stride* stride_of(const Tensor* tensor);
    static int64_t offset_of(const Tensor* tensor);
    void* output(size_t index);

    template <class T>
    static ge::graphStatus set(T& setting, const T& value) {
        setting = value;
        return ge::GRAPH_SUCCESS;
    }

    void* data_as(const std::type_info& type, size_t size);

    fe::PlatFormInfos* platform_;
    const void* compile_info_;
    standin::Plan* plan_;
};

}  // namespace gert
