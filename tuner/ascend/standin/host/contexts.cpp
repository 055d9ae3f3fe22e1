// What the contexts of inference and tiling write.
#include <sys/mman.h>
#include <unistd.h>

#include "../batch.h"
#include "inference_context.h"
#include "tiling_context.h"

namespace gert {
namespace {

alignas(64 << 10) unsigned char buffer[64 << 10];  // whole pages, of any size
const std::type_info* buffer_structure;

}  // namespace

Shape* InferShapeContext::GetOutputShape(size_t i) {
    return outputs().at(i) ? &inferred_[i] : nullptr;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t i, ge::DataType type) {
    if (i >= outputs_->size()) return ge::GRAPH_FAILED;
    if (type != ge::DT_UNDEFINED) (*outputs_)[i].SetDataType(type);
    return ge::GRAPH_SUCCESS;
}

// Most tilings touch only the first page. Dropping the others zeroes them, and faults none in.
TilingData::TilingData() : TilingData(buffer, sizeof buffer) {
    const size_t page = getpagesize();
    const bool dropped = madvise(buffer + page, sizeof buffer - page, MADV_DONTNEED) == 0;
    std::memset(buffer, 0, dropped ? page : sizeof buffer);
    buffer_structure = nullptr;
}

std::unique_ptr<uint8_t[]> TilingData::CreateCap(size_t capacity) {
    auto bytes = std::make_unique<uint8_t[]>(sizeof(TilingData) + capacity);
    new (bytes.get()) TilingData(&bytes[sizeof(TilingData)], capacity);
    return bytes;
}

const std::type_info* TilingData::structure() const { return buffer_structure; }

void TilingData::note_structure(const void* address, const std::type_info& type) {
    if (address == buffer) buffer_structure = &type;
}

void* TilingData::Expand(size_t size) {
    if (size_ > capacity_ || size > capacity_ - size_) {
        if (data_ != buffer) return nullptr;  // a test chose the capacity
        standin::unsupported("over " + std::to_string(sizeof buffer) + " bytes of tiling data");
    }
    size_ += size;
    return static_cast<char*>(data_) + size_ - size;
}

size_t* TilingContext::GetWorkspaceSizes(size_t count) {
    if (!plan_->workspaces || plan_->workspaces->SetSize(count) != ge::GRAPH_SUCCESS) return {};
    return static_cast<size_t*>(plan_->workspaces->MutableData());
}

const Stride* TilingContext::stride_of(const Tensor* tensor) {
    return tensor && tensor->GetStride().GetDimNum() ? &tensor->GetStride() : nullptr;
}

int64_t TilingContext::offset_of(const Tensor* tensor) {
    return stride_of(tensor) ? tensor->GetOffset() : -1;
}

void* TilingContext::output(size_t index) {
    if (index > 1) standin::unsupported("the context's output " + std::to_string(index));
    return index ? static_cast<void*>(&plan_->block_dim) : &plan_->tiling_key;
}

void* TilingContext::data_as(const std::type_info& type, size_t size) {
    if (!plan_->data) return nullptr;
    plan_->data->SetDataSize(0);
    buffer_structure = &type;
    return plan_->data->Expand(size);
}

}  // namespace gert
