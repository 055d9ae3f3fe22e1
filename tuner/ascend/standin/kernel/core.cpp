// Counts vector work, and records violations.
#include "core.h"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>

#include "../batch.h"
#include "violations.h"

namespace standin {

Core core;
std::vector<Violation> violations;

void count_vector(Weight weight, int64_t bytes, int64_t calls) {
    core.counters.vector_calls += calls;
    (weight == Weight::heavy ? core.counters.heavy_bytes : core.counters.light_bytes) += bytes;
}

void violate(Limit kind, const char* place, int64_t excess, bool writes, const char* cause, ...) {
    core.addresses = mixed(core.addresses, excess + 1);
    auto known = std::find_if(violations.begin(), violations.end(), [&](const Violation& each) {
        return each.kind == kind && each.writes == writes && each.place == place;
    });
    if (known != violations.end() && known->excess >= excess) return;
    if (known == violations.end()) known = violations.emplace(known);

    char text[256];
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    *known = {kind, place, excess, writes, text};
}

void check_range(const char* call, const char* what, int64_t value, int64_t most) {
    if (value >= 0 && value <= most) return;
    violate(Limit::limit, call, value < 0 ? -value : value - most, false,
            "%s has a %s of %" PRId64 ", outside 0 to %" PRId64, call, what, value, most);
}

void uncounted(const char* cause) { unsupported(cause); }

void uses_cube() { uncounted("it uses the cube"); }

void depends_on_data() { uncounted("it does work that depends on tensor data"); }

}  // namespace standin
