// A set of byte offsets, kept as strided rows so that a tiled tensor takes few entries.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "global_memory.h"

namespace standin {

class ByteSet {
public:
    struct Summary {
        int64_t bytes;
        uint64_t digest;  // equal for equal sets, however they were put together
    };

    bool empty() const { return parts_.empty(); }
    void add(int64_t begin, Rows rows);
    void add(const ByteSet& other, int64_t shift);

    // How far `other` lies from this, if it is the same but for that.
    std::optional<int64_t> shift_to(const ByteSet& other) const;

    // Of the offsets from 0 to `size`.
    Summary summary(int64_t size);

private:
    struct Part {
        int64_t begin;
        Rows rows;
    };

    static bool absorbs(Part& part, const Part& next);
    bool coalesce();

    std::vector<Part> parts_;
};

}  // namespace standin
