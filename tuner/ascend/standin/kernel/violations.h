// The limits that a launch has broken so far.
#pragma once

#include <string>
#include <vector>

#include "core.h"

namespace standin {

struct Violation {
    Limit kind;
    std::string place;
    int64_t excess;
    bool writes;
    std::string cause;
};

extern std::vector<Violation> violations;

}  // namespace standin
