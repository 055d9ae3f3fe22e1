// Turns the parameters of each kind of copy into rows on both sides, and checks their limits.
#include "copies.h"

#include <algorithm>
#include <cinttypes>

namespace standin {
namespace {

using AscendC::DataCopyExtParams;
using AscendC::DataCopyParams;
using AscendC::PaddingMode;

constexpr int64_t MAX_BLOCK_COUNT = __CCE_AICORE__ == 310 ? UINT16_MAX : 4095;
constexpr int64_t MAX_PADDED_LENGTH = (1 << 21) - 1;

Rows block_rows(const DataCopyParams& blocks, int64_t gap) {
    check_range("DataCopy", "block count", blocks.blockCount, MAX_BLOCK_COUNT);
    const int64_t length = blocks.blockLen * BLOCK_BYTES;
    return {length, blocks.blockCount, length + gap * BLOCK_BYTES};
}

// In the UB each row starts a block, unless they are packed.
Rows padded_rows(const DataCopyExtParams& rows, int64_t length, int64_t gap, PaddingMode mode) {
    check_range("DataCopyPad", "block count", rows.blockCount, MAX_BLOCK_COUNT);
    check_range("DataCopyPad", "block length", rows.blockLen, MAX_PADDED_LENGTH);
    if (mode == PaddingMode::Compact) return {rows.blockLen, rows.blockCount, rows.blockLen};
    return {length, rows.blockCount, whole_blocks(length) + gap * BLOCK_BYTES};
}

Rows global_rows(const DataCopyExtParams& rows, int64_t gap) {
    return {rows.blockLen, rows.blockCount, rows.blockLen + gap};
}

}  // namespace

DataCopyParams blocks_of(int64_t elements, int bits) {
    const int64_t bytes = elements * bits / 8;
    if (bytes % BLOCK_BYTES) {
        violate(Limit::alignment, "DataCopy", 0, false,
                "DataCopy is given %" PRId64 " bytes, which is not whole blocks of 32", bytes);
    }
    check_range("DataCopy", "block length", bytes / BLOCK_BYTES, UINT16_MAX);
    return {1, static_cast<uint16_t>(bytes / BLOCK_BYTES)};
}

void copy_blocks(const Local& to, const Global& from, const DataCopyParams& blocks) {
    copy_in("DataCopy", to, block_rows(blocks, blocks.dstStride), from,
            block_rows(blocks, blocks.srcStride));
}

void copy_blocks(const Global& to, const Local& from, const DataCopyParams& blocks) {
    copy_out("DataCopy", to, block_rows(blocks, blocks.dstStride), from,
             block_rows(blocks, blocks.srcStride));
}

void copy_blocks(const Local& to, const Local& from, const DataCopyParams& blocks) {
    const Rows source = block_rows(blocks, blocks.srcStride);
    reads("DataCopy", from, source.span());
    writes("DataCopy", to, block_rows(blocks, blocks.dstStride).span());
    count_vector(Weight::light, source.bytes());
}

void copy_padded(const Local& to, const Global& from, const DataCopyExtParams& rows, int left,
                 int right, PaddingMode mode) {
    // Packed rows ignore their padding.
    if (mode != PaddingMode::Compact) {
        const int64_t widest = to.bytes_of(std::max(left, right));
        check_range("DataCopyPad", "padding in bytes", widest, BLOCK_BYTES);
    }
    const int64_t length = rows.blockLen + to.bytes_of(left + right);
    copy_in("DataCopyPad", to, padded_rows(rows, length, rows.dstStride, mode), from,
            global_rows(rows, rows.srcStride));
}

void copy_padded(const Global& to, const Local& from, const DataCopyExtParams& rows,
                 PaddingMode mode) {
    copy_out("DataCopyPad", to, global_rows(rows, rows.dstStride), from,
             padded_rows(rows, rows.blockLen, rows.srcStride, mode));
}

// It fills the free part of the UB once, up to the most that one call can, and copies that out.
void fill_global(const Global& tensor, int64_t elements) {
    const int64_t bytes = elements * tensor.bits / 8;
    if (bytes <= 0) return;
    const int64_t piece =
        std::clamp(local_bytes_left(), BLOCK_BYTES, AscendC::MAX_REPEAT_TIMES * REPEAT_BYTES);
    count_vector(Weight::light, std::min(bytes, piece));
    write_global(tensor.address, {bytes});
    core.counters.transfers += ceil_div(bytes, piece) - 1;
}

}  // namespace standin
