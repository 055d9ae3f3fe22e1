// LerpClamp's tiling: the elements are split into a share for each core, and a share into tiles.

#include <algorithm>
#include <cstdint>

#include "../op_kernel/lerp_clamp_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
namespace {

// A core with less to do than this costs more to start than it saves.
constexpr int64_t MIN_ELEMENTS_PER_CORE = 1024;
// The UB has to hold BUFFER_NUM such tiles for each of the three tensors.
constexpr int64_t TILE_BYTES = 4096;
// Copies are fastest from addresses that are multiples of this.
constexpr int64_t CACHE_LINE_BYTES = 512;

struct LerpClampCompileInfo {};

int64_t CeilDiv(int64_t dividend, int64_t divisor) { return (dividend + divisor - 1) / divisor; }

int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }

LerpClampTilingData Split(int64_t elements, int64_t elementBytes, int64_t cores) {
    const int64_t line = CACHE_LINE_BYTES / elementBytes;
    const int64_t least = std::min(elements, MIN_ELEMENTS_PER_CORE);
    const int64_t share = RoundUp(std::max({CeilDiv(elements, cores), least, line}), line);
    // A small share still gets a tile for each buffer, so that copies overlap compute.
    const int64_t tile = std::min(TILE_BYTES / elementBytes, CeilDiv(share, BUFFER_NUM));

    LerpClampTilingData tiling{};
    tiling.elements = elements;
    tiling.coreElements = share;
    tiling.tileElements = static_cast<int32_t>(RoundUp(tile, line));
    return tiling;
}

ge::graphStatus TileLerpClamp(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape != context->GetInputShape(1)->GetStorageShape()) {
        OP_LOGE(context->GetNodeName(), "start and end must have the same shape");
        return ge::GRAPH_FAILED;
    }
    auto* tiling = context->GetTilingData<LerpClampTilingData>();
    size_t* workspaces = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaces == nullptr) {
        OP_LOGE(context->GetNodeName(), "the context has no room for the tiling");
        return ge::GRAPH_FAILED;
    }

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const int64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    *tiling = Split(shape.GetShapeSize(), elementBytes, platform.GetCoreNumAiv());
    tiling->weight = *context->GetAttrs()->GetFloat(0);
    workspaces[0] = 0;

    // A launch needs a core, even for an empty tensor.
    const int64_t cores = std::max<int64_t>(CeilDiv(tiling->elements, tiling->coreElements), 1);
    return context->SetBlockDim(static_cast<uint32_t>(cores));
}

ge::graphStatus ParseLerpClamp(gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; }

}  // namespace

IMPL_OP_OPTILING(LerpClamp)
    .Tiling(TileLerpClamp)
    .TilingParse<LerpClampCompileInfo>(ParseLerpClamp);

}  // namespace optiling
