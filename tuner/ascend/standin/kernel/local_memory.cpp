// Checks each access to the UB, and keeps the values in it that are known.
#include "local_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <deque>
#include <vector>

#include "data.h"
#include "regions.h"

namespace standin {
namespace {

constexpr int64_t UB_CAPACITY = 512 << 10;  // more than any chip has
constexpr int64_t PADDING_BYTES = 512;

// The UB is mapped again for each of the first buffers, so that a pointer which has run into the
// next buffer still tells which it came from. Mapping 0 is for all other pointers.
constexpr uint64_t MAPPINGS = 32, MAPPING_BYTES = uint64_t{1} << 32;

// Raw pointers point here. It has no access until one is used, so that the use is noticed.
uint8_t* raw_ub(uint64_t mapping = 0) {
    static uint8_t* const start = [] {
        uint8_t* range = reserve((MAPPINGS + 1) * MAPPING_BYTES);
        return range + -reinterpret_cast<uintptr_t>(range) % MAPPING_BYTES;
    }();
    return start + mapping * MAPPING_BYTES;
}

void protect_raw_ub(int access) {
    static const bool is_shared = [] {
        mmap(raw_ub(), UB_CAPACITY, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        for (uint64_t n = 1; n < MAPPINGS; ++n) {
            mremap(raw_ub(), 0, UB_CAPACITY, MREMAP_MAYMOVE | MREMAP_FIXED, raw_ub(n));
        }
        return true;
    }();
    for (uint64_t n = 0; is_shared && n < MAPPINGS; ++n) mprotect(raw_ub(n), UB_CAPACITY, access);
}

class UbValues {
public:
    bool load(int64_t offset, int64_t bytes, void* value) const {
        if (offset < begin_ || offset + bytes > end_) return false;
        if (!is_open_ && memchr(known_ + offset, false, bytes)) return false;
        memcpy(value, (is_open_ ? raw_ub() : values_) + offset, bytes);
        return true;
    }

    void store(int64_t offset, int64_t bytes, const void* values) {
        if (offset < 0 || offset + bytes > UB_CAPACITY) return;
        memcpy((is_open_ ? raw_ub() : values_) + offset, values, bytes);
        memset(known_ + offset, true, bytes);
        begin_ = end_ ? std::min(begin_, offset) : offset;
        end_ = std::max(end_, offset + bytes);
    }

    void forget(int64_t offset, int64_t bytes) {
        const int64_t begin = std::max(offset, begin_), end = std::min(offset + bytes, end_);
        if (begin >= end) return;
        if (is_open_) return make_up_words(raw_ub() + begin, end - begin);
        memset(known_ + begin, false, end - begin);
    }

    // From now on the values are kept where raw pointers reach them.
    void open() {
        protect_raw_ub(PROT_READ | PROT_WRITE);
        make_up_words(raw_ub(), UB_CAPACITY);
        for (int64_t at = begin_; at < end_; ++at) {
            if (known_[at]) raw_ub()[at] = values_[at];
        }
        is_open_ = true, begin_ = 0, end_ = UB_CAPACITY;
    }

    bool is_open() const { return is_open_; }

    void clear() {
        if (is_open_) protect_raw_ub(PROT_NONE);
        memset(known_ + begin_, false, end_ - begin_);
        is_open_ = false, begin_ = end_ = 0;
    }

private:
    uint8_t values_[UB_CAPACITY];
    bool known_[UB_CAPACITY];
    int64_t begin_, end_;  // nothing outside is known
    bool is_open_;
} ub_values;

std::deque<Buffer> all_buffers;  // a tensor may outlive its buffer's release
std::vector<Buffer*> live_buffers;
int64_t claimed_bytes, scratch_bytes;

[[gnu::cold]] void report_overrun(const char* call, const Local& tensor, int64_t bytes,
                                  bool is_write) {
    const int64_t begin = tensor.buffer ? tensor.buffer->begin : 0;
    const char* verb = is_write ? "writes" : "reads";
    if (const int64_t excess = begin - tensor.offset; excess > 0) {
        violate(Limit::buffer, call, excess, is_write,
                "%s %s %" PRId64 " bytes before the start of a buffer", call, verb, excess);
    } else if (tensor.buffer) {
        const int64_t past = tensor.offset + bytes - tensor.buffer->end;
        violate(Limit::buffer, call, past, is_write,
                "%s %s %" PRId64 " bytes past the end of a buffer of %" PRId64, call, verb, past,
                tensor.buffer->end - begin);
    }
}

inline void check_local(const char* call, const Local& tensor, int64_t bytes, int alignment,
                        bool is_write) {
    if (bytes <= 0) return;
    const int64_t end = tensor.offset + bytes;
    if (!tensor.buffer) claim_local(end);
    if (tensor.buffer && is_write) tensor.buffer->filled = std::max(tensor.buffer->filled, end);
    if (tensor.buffer ? tensor.offset < tensor.buffer->begin || end > tensor.buffer->end
                      : tensor.offset < 0) {
        report_overrun(call, tensor, bytes, is_write);
    }
    if (tensor.offset & (alignment - 1)) {
        violate(Limit::alignment, call, 0, is_write,
                "%s is given an address in the UB that is not a multiple of %d", call, alignment);
    }
}

Local element_of(const Local& tensor, int64_t index) {
    return {tensor.offset + static_cast<int32_t>(index) * int64_t{tensor.bits} / 8, tensor.buffer,
            tensor.bytes_of(1), tensor.bits};
}

}  // namespace

Local local_at(const void* pointer, int bits) {
    const int64_t offset = static_cast<int32_t>(reinterpret_cast<uintptr_t>(pointer));
    const uint64_t mapping = ((const uint8_t*)pointer - offset - raw_ub()) / MAPPING_BYTES;
    if (0 < mapping && mapping < MAPPINGS && mapping <= all_buffers.size()) {
        Buffer* buffer = &all_buffers[mapping - 1];
        return {offset, buffer, buffer->end - offset, bits};
    }
    for (Buffer* buffer : live_buffers) {
        if (buffer->begin <= offset && offset < buffer->end) {
            return {offset, buffer, buffer->end - offset, bits};
        }
    }
    return {offset, nullptr, 0, bits};
}

uint64_t local_address(const Buffer* buffer, int64_t offset) {
    const uint64_t mapping = buffer && buffer->number < MAPPINGS ? buffer->number : 0;
    return reinterpret_cast<uintptr_t>(raw_ub(mapping)) + offset;
}

Local placed(AscendC::TPosition position, int64_t offset, int64_t bytes, int bits) {
    require_ub(position);
    return {offset, nullptr, bytes, bits};
}

void require_ub(AscendC::TPosition position) {
    using AscendC::TPosition;
    const bool is_vector = position >= TPosition::VECIN && position <= TPosition::VECCALC;
    if (!is_vector && position != TPosition::GM) uses_cube();
}

void reads(const char* call, const Local& tensor, int64_t bytes, int alignment) {
    check_local(call, tensor, bytes, alignment, false);
}

void writes(const char* call, const Local& tensor, int64_t bytes, int alignment) {
    check_local(call, tensor, bytes, alignment, true);
    ub_values.forget(tensor.offset, bytes);
}

int64_t filled_elements(const Local& tensor, int64_t elements) {
    if (!tensor.buffer || ub_values.is_open()) return elements;  // it may be written unseen
    return std::clamp<int64_t>((tensor.buffer->filled - tensor.offset) * 8 / tensor.bits, 0,
                               std::max<int64_t>(elements, 0));
}

void check_filled(const char* call, const Local& tensor, int64_t bytes) {
    const int64_t missing = bytes - filled_elements({tensor.offset, tensor.buffer}, bytes);
    if (missing < PADDING_BYTES) return;
    violate(Limit::result, "a copy", 0, true,
            "%s copies out %" PRId64 " bytes of the UB that were never computed", call, missing);
}

bool load(const Local& tensor, int64_t index, void* value) {
    const Local element = element_of(tensor, index);
    ++core.counters.scalar_accesses;
    check_local("GetValue", element, element.bytes, 1, false);
    return ub_values.load(element.offset, element.bytes, value);
}

void store(const Local& tensor, int64_t index, const void* value) {
    const Local element = element_of(tensor, index);
    ++core.counters.scalar_accesses;
    check_local("SetValue", element, element.bytes, 1, true);
    ub_values.store(element.offset, element.bytes, value);
}

void remember(int64_t offset, const void* values, int64_t bytes) {
    ub_values.store(offset, bytes, values);
}

Buffer* new_buffer(int64_t begin, int64_t bytes) {
    const auto overlaps = [&](Buffer* old) {
        return old->begin < begin + bytes && begin < old->end;
    };
    live_buffers.erase(std::remove_if(live_buffers.begin(), live_buffers.end(), overlaps),
                       live_buffers.end());
    all_buffers.push_back({begin, begin + bytes, all_buffers.size() + 1});
    if (bytes) live_buffers.push_back(&all_buffers.back());
    return &all_buffers.back();
}

void release_buffers() { live_buffers.clear(); }

void claim_local(int64_t end) { claimed_bytes = std::max(claimed_bytes, end); }

void need_scratch(int64_t bytes) { scratch_bytes = std::max(scratch_bytes, bytes); }

int64_t local_bytes_needed() { return claimed_bytes + scratch_bytes; }

void reset_local_memory() {
    ub_values.clear();
    live_buffers.clear();
    all_buffers.clear();
    claimed_bytes = scratch_bytes = 0;
}

bool open_local_memory(const void* fault) {
    const uint64_t at = static_cast<const uint8_t*>(fault) - raw_ub();
    if (at / MAPPING_BYTES >= MAPPINGS || at % MAPPING_BYTES >= UB_CAPACITY) return false;
    ub_values.open();
    return true;
}

}  // namespace standin
