// Adds up the shares of all cores. In a long launch, cores that repeat others are not run.
#pragma once

#include "share.h"

namespace standin {

struct Totals {
    Counters sum{}, most{};  // over the cores
    int64_t ub_bytes = 0;
    std::vector<ByteSet> written;  // by region
    std::vector<int> queue_depths;
};

Totals run_launch(const Arguments& arguments);

}  // namespace standin
