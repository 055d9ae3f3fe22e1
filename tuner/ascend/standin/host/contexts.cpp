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
TilingData::TilingData() {
    const size_t page = getpagesize();
    const bool dropped = madvise(buffer + page, sizeof buffer - page, MADV_DONTNEED) == 0;
    std::memset(buffer, 0, dropped ? page : sizeof buffer);
    buffer_structure = nullptr;
}

size_t TilingData::GetCapacity() const { return sizeof buffer; }
void* TilingData::GetData() { return buffer; }
const void* TilingData::GetData() const { return buffer; }
const std::type_info* TilingData::structure() const { return buffer_structure; }

void TilingData::note_structure(const void* address, const std::type_info& type) {
    if (address == buffer) buffer_structure = &type;
}

void* TilingData::Expand(size_t size) {
    if (size_ > sizeof buffer || size > sizeof buffer - size_) {
        standin::unsupported("over " + std::to_string(sizeof buffer) + " bytes of tiling data");
    }
    size_ += size;
    return buffer + size_ - size;
}

size_t* TilingContext::GetWorkspaceSizes(size_t count) {
    if (count > std::size(plan_->workspaces)) return nullptr;
    plan_->workspace_count = count;
    return plan_->workspaces;
}

void* TilingContext::data_as(const std::type_info& type, size_t size) {
    plan_->data.SetDataSize(0);
    buffer_structure = &type;
    return plan_->data.Expand(size);
}

}  // namespace gert
