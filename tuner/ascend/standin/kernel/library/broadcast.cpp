// The counts and the checks of a broadcast.
#include "broadcast.h"

#include "repeats.h"

namespace standin {

void count_broadcast(const Local& dst, const Local& src, const uint32_t* dst_shape,
                     const uint32_t* src_shape, int rank) {
    int64_t from = 1, to = 1;
    for (int n = 0; n < rank; ++n) from *= src_shape[n], to *= dst_shape[n];
    const int64_t bytes = dst.bytes_of(to);
    reads("Broadcast", src, src.bytes_of(from), HAS_REGISTERS ? 1 : BLOCK_BYTES);
    writes("Broadcast", dst, bytes, HAS_REGISTERS ? 1 : BLOCK_BYTES);

    const bool along_rows = from > 1 && to > from && src_shape[rank - 1] == 1;
    if (HAS_REGISTERS || !along_rows) return count_repeats(repeats_in(bytes), 0, 1);

    // Each value is spread over a block, and that over its row. Ragged rows are then closed up.
    const int64_t row_bytes = bytes / from;
    const int64_t passes = row_bytes % BLOCK_BYTES ? 2 : 1;
    const int64_t copies = ceil_div(from, AscendC::MAX_REPEAT_TIMES);
    count_repeats(repeats_in(from * BLOCK_BYTES) + passes * from * repeats_in(row_bytes), 0,
                  passes + copies);
}

}  // namespace standin
