// Counts and checks each access to global memory.
#include "global_memory.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <map>

#include "regions.h"

namespace standin {
namespace {

// Any more read back as made-up values, which can only make a kernel seem to depend on data.
constexpr size_t MAX_STORED_BYTES = 1 << 14;
std::map<const uint8_t*, uint8_t> stored_bytes;

// Returns the region, unless the address is far from all.
Region* reach(const uint8_t* address, Rows rows, bool is_write) {
    const char* verb = is_write ? "writes" : "reads";
    Region* region = regions.at(address);
    if (!region) {
        violate(Limit::tensor, "no tensor", INT32_MAX, is_write,
                "it %s global memory far from any tensor", verb);
        return nullptr;
    }
    const int64_t offset = address - region->begin;
    core.accesses = mixed(mixed(core.accesses, region - regions.all.data()), rows.bytes());
    core.addresses = mixed(mixed(core.addresses, offset), rows.stride);

    const char* name = region->name.c_str();
    if (offset < 0) {
        violate(Limit::tensor, name, -offset, is_write,
                "it %s %" PRId64 " bytes before the start of %s", verb, -offset, name);
    } else if (const int64_t past = offset + rows.span() - region->bytes; past > 0) {
        violate(Limit::tensor, name, past, is_write,
                "it %s %" PRId64 " bytes past the end of %s, which has %" PRId64, verb, past, name,
                region->bytes);
    }
    return region;
}

Region* access_rows(const uint8_t* address, Rows rows, bool is_write) {
    if (rows.length <= 0 || rows.count <= 0) return nullptr;
    if (rows.stride < 0) {
        address += (rows.count - 1) * rows.stride;
        rows.stride = -rows.stride;
    }
    core.counters.bytes += rows.bytes();
    Region* region = reach(address, rows, is_write);
    if (!is_write) return region;

    core.counters.written_bytes += rows.bytes();
    if (region && region->is_tensor) region->written.add(address - region->begin, rows);
    if (!stored_bytes.empty()) {
        stored_bytes.erase(stored_bytes.lower_bound(address),
                           stored_bytes.lower_bound(address + rows.span()));
    }
    return region;
}

bool is_given(const Region* region, const uint8_t* address, int64_t bytes) {
    return region && region->written.empty() && address >= region->begin &&
           address + bytes <= region->begin + region->values.size();
}

// Calls `pass` with the offsets in the UB and in global memory of each pass of the loops.
template <class Pass>
void transfer(const Local& local, const Loops& loops, Pass pass) {
    const int64_t before = core.counters.bytes;
    const auto& [inner, outer] = loops;
    for (int64_t m = 0; m < outer.count; ++m) {
        for (int64_t n = 0; n < inner.count; ++n) {
            Local part = local;
            part.offset += m * outer.local_stride + n * inner.local_stride;
            pass(part, m * outer.global_stride + n * inner.global_stride);
        }
    }
    ++core.counters.transfers;
    if (local.buffer && local.buffer->single) {
        core.counters.single_buffered_bytes += core.counters.bytes - before;
    }
}

void write_rows(const uint8_t* address, Rows rows) {
    access_rows(address, rows, true);
    if (core.atomic) core.counters.atomic_bytes += rows.bytes();
}

const uint8_t* element_address(const Global& tensor, int64_t index) {
    return tensor.address + index * tensor.bits / 8;
}

}  // namespace

Loops loops_in, loops_out;

void copy_in(const char* call, const Local& to, Rows local, const Global& from, Rows global) {
    transfer(to, loops_in, [&](const Local& part, int64_t offset) {
        const uint8_t* source = from.address + offset;
        const Region* region = access_rows(source, global, false);
        writes(call, part, local.span());
        if (!region || region->values.empty()) return;
        for (int64_t row = 0; row < global.count; ++row, source += global.stride) {
            const int64_t length = std::min(global.length, region->begin + region->bytes - source);
            if (length > 0 && is_given(region, source, length)) {
                remember(part.offset + row * local.stride, source, length);
            }
        }
    });
}

void copy_out(const char* call, const Global& to, Rows global, const Local& from, Rows local) {
    transfer(from, loops_out, [&](const Local& part, int64_t offset) {
        reads(call, part, local.span());
        check_filled(call, part, local.span());
        write_rows(to.address + offset, global);
    });
}

void read_global(const void* address, Rows rows) {
    ++core.counters.transfers;
    access_rows(static_cast<const uint8_t*>(address), rows, false);
}

void write_global(const void* address, Rows rows) {
    ++core.counters.transfers;
    write_rows(static_cast<const uint8_t*>(address), rows);
}

bool load(const Global& tensor, int64_t index, void* value) {
    const uint8_t* address = element_address(tensor, index);
    const int64_t bytes = ceil_div(tensor.bits, 8);
    ++core.counters.scalar_reads;
    if (is_given(reach(address, {bytes}, false), address, bytes)) {
        memcpy(value, address, bytes);
        return true;
    }
    auto stored = stored_bytes.find(address);
    for (int64_t n = 0; n < bytes; ++n, ++stored) {
        if (stored == stored_bytes.end() || stored->first != address + n) return false;
        static_cast<uint8_t*>(value)[n] = stored->second;
    }
    return true;
}

void store(const Global& tensor, int64_t index, const void* value) {
    const uint8_t* address = element_address(tensor, index);
    const int64_t bytes = ceil_div(tensor.bits, 8);
    ++core.counters.scalar_accesses;
    access_rows(address, {bytes}, true);
    for (int64_t n = 0; n < bytes && stored_bytes.size() < MAX_STORED_BYTES; ++n) {
        stored_bytes[address + n] = static_cast<const uint8_t*>(value)[n];
    }
}

void reset_global_memory() {
    stored_bytes.clear();
    loops_in = loops_out = {};
    regions.close();
}

}  // namespace standin
