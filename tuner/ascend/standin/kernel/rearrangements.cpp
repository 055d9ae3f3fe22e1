// Counts and checks the calls that move elements about.
#include "rearrangements.h"

#include <algorithm>

namespace standin {

void rearrange(const char* call, const Local& to, int64_t written, const Local& from,
               int64_t read) {
    reads(call, from, read);
    writes(call, to, written);
    count_vector(Weight::light, std::min(read, written));
}

void broadcast_blocks(const Local& to, const Local& from, int64_t repeats, Strides strides) {
    check_range("Brcb", "number of repeats", repeats, AscendC::MAX_REPEAT_TIMES);
    const Lanes bytes{repeats, REPEAT_BYTES, REPEAT_BYTES, repeats * REPEAT_BYTES};
    reads("Brcb", from, from.bytes_of(AscendC::DEFAULT_BLK_NUM * repeats));
    writes("Brcb", to, bytes.span(8, strides));
    count_vector(Weight::light, bytes.elements);
}

int64_t gather_by_mask(const Local& to, const Local& from, int pattern, bool is_counted,
                       int64_t mask, const AscendC::GatherMaskParams& params) {
    const int64_t each = is_counted ? mask : REPEAT_BYTES * 8 / from.bits;
    const Lanes lanes{params.repeatTimes, each, each, params.repeatTimes * each};
    reads("GatherMask", from,
          lanes.span(from.bits, {params.src0BlockStride, params.src0RepeatStride}));
    count_vector(Weight::light, from.bytes_of(lanes.elements));
    reset_mask();
    if (pattern == 0) {
        // How far it writes is not known, so any of the buffer may have changed.
        writes("GatherMask", to, std::min(to.bytes, to.bytes_of(lanes.elements)));
        return made_up_count(lanes.elements);
    }
    // Patterns 1 and 2 keep one element in two, 3 to 6 one in four, and 7 all.
    const int64_t kept = lanes.elements / (pattern <= 2 ? 2 : pattern <= 6 ? 4 : 1);
    writes("GatherMask", to, to.bytes_of(kept));
    return kept;
}

void transpose_blocks(const Local* to, const Local* from, const AscendC::TransDataTo5HDParams& p) {
    const auto span = [&](int64_t stride) {
        return Rows{BLOCK_BYTES, p.repeatTimes, stride * BLOCK_BYTES}.span();
    };
    for (int n = 0; n < AscendC::NCHW_CONV_ADDR_LIST_SIZE; ++n) {
        reads("TransDataTo5HD", from[n], span(p.srcRepStride));
        writes("TransDataTo5HD", to[n], span(p.dstRepStride));
    }
    count_vector(Weight::light, p.repeatTimes * AscendC::NCHW_CONV_ADDR_LIST_SIZE * BLOCK_BYTES);
}

void transpose_blocks(const uint64_t* to, const uint64_t* from,
                      const AscendC::TransDataTo5HDParams& p) {
    Local targets[AscendC::NCHW_CONV_ADDR_LIST_SIZE], sources[AscendC::NCHW_CONV_ADDR_LIST_SIZE];
    for (int n = 0; n < AscendC::NCHW_CONV_ADDR_LIST_SIZE; ++n) {
        targets[n] = local_at(reinterpret_cast<const void*>(to[n]));
        sources[n] = local_at(reinterpret_cast<const void*>(from[n]));
    }
    transpose_blocks(targets, sources, p);
}

void merge_sorted(const Local& to, const AscendC::MrgSort4Info& lists) {
    int64_t bytes = 0;
    for (int n = 0; n < AscendC::MRG_SORT_ELEMENT_LEN; ++n) {
        if (lists.validBit >> n & 1) bytes += 8 * lists.elementLengths[n];
    }
    bytes *= lists.repeatTimes;
    if (lists.ifExhaustedSuspension) depends_on_data();
    writes("MrgSort", to, bytes);
    count_vector(Weight::heavy, bytes);
}

}  // namespace standin
