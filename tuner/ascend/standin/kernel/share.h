// Runs one core's share of a launch, and finds out whether it depends on data.
#pragma once

#include <cstdint>
#include <vector>

#include "byte_set.h"
#include "core.h"

namespace standin {

using Arguments = std::vector<uint8_t*>;

// What one core did.
struct Share {
    Core core;
    int64_t ub_bytes;
    std::vector<ByteSet> written;  // by region
    std::vector<int> queue_depths;
};

// With ordinary values for data. A crash that no other values avoid ends the process.
Share run_share(const Arguments& arguments, int64_t index);

// Runs it again with other values, and ends the count if it then does anything else.
void require_independence(const Arguments& arguments, const Share& share);

}  // namespace standin
