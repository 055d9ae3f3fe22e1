// The counts and the checks of an element-wise function.
#include "elementwise.h"

#include <algorithm>
#include <string>

#include "repeats.h"

namespace standin {
namespace {

Instructions instructions_of(const Routine& routine) {
    const bool as_on_a2 = __NPU_ARCH__ == 2201 || routine.same_on_310p;
    const auto known = HAS_REGISTERS ? routine.on_950 : as_on_a2 ? routine.on_a2 : std::nullopt;
    if (!known) uncounted((std::string("it calls ") + routine.name).c_str());
    return *known;
}

// A function goes through its elements in as many passes as its scratch space requires.
int64_t passes_of(const char* name, int64_t count, int64_t bytes_each, const Local* scratch) {
    constexpr int64_t GRAIN = 32;  // a pass takes a multiple of this many elements
    if (bytes_each == 0) return 1;
    const int64_t least = GRAIN * bytes_each;
    if (!scratch) {
        need_scratch(least);
    } else if (scratch->bytes < least) {
        violate(Limit::buffer, name, least - scratch->bytes, true,
                "%s needs %lld bytes of scratch space", name, static_cast<long long>(least));
    } else {
        writes(name, *scratch, least);
    }
    const int64_t room = scratch ? scratch->bytes : local_bytes_left();
    const int64_t elements = std::max(room / least, int64_t{1}) * GRAIN;
    return ceil_div(count, elements);
}

}  // namespace

void apply(const Routine& routine, const Local& dst, std::initializer_list<Local> sources,
           const Local* scratch, int64_t count) {
    const Instructions each = instructions_of(routine);
    for (const Local& source : sources) reads(routine.name, source, source.bytes_of(count));
    writes(routine.name, dst, dst.bytes_of(count));

    const bool casts = each.width == Instructions::float32 && dst.bits < 32;
    const int64_t width = casts ? 4 : dst.bits / 8;
    const int64_t light = each.light + (casts ? sources.size() + 1 : 0);
    const int64_t scratch_bytes = HAS_REGISTERS ? 0 : (each.temporaries + casts) * width;
    const int64_t passes = passes_of(routine.name, count, scratch_bytes, scratch);
    const int64_t repeats = repeats_in(count * width);
    count_repeats(light * repeats, each.heavy * repeats, (light + each.heavy) * passes);
}

// Each repeat is the one before it plus a constant. The first is built a block at a time.
void count_progression(const Local& dst, int64_t count) {
    const int64_t bytes = dst.bytes_of(count);
    writes("ArithProgression", dst, bytes);
    const int64_t first = blocks_in(std::min(bytes, REPEAT_BYTES));
    const int64_t additions = repeats_in(bytes) + (HAS_REGISTERS ? 0 : first - 2);
    if (additions > 0) count_repeats(additions, 0, additions);
}

}  // namespace standin
