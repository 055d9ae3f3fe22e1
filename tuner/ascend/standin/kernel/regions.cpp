// Reserves the tensors' addresses, and serves reads through raw pointers.
#include "regions.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "../batch.h"
#include "data.h"

namespace standin {
namespace {

constexpr int64_t MIN_SLOT_BYTES = int64_t{1} << 28;
// Only the first raw read of a tensor is noticed. In one this small, the rest hit the cache.
constexpr int64_t MAX_RAW_BYTES = 512;
// A kernel may read a larger structure than its tiling wrote.
constexpr int64_t SLACK_BYTES = 64 << 10;

template <class T>
void make_up_all(uint8_t* memory) {
    std::generate_n(reinterpret_cast<T*>(memory), MAX_RAW_BYTES / sizeof(T), made_up<T>);
}

void make_up_tensor(const Region& region) {
    const std::string& dtype = region.dtype;
    if (dtype == "float32") return make_up_all<float>(region.begin);
    if (dtype == "float16") return make_up_all<half>(region.begin);
    if (dtype == "bfloat16") return make_up_all<bfloat16_t>(region.begin);
    if (dtype == "int64" || dtype == "uint64") return make_up_all<int64_t>(region.begin);
    if (dtype == "bool") return make_up_all<bool>(region.begin);
    make_up_words(region.begin, MAX_RAW_BYTES);
}

}  // namespace

Regions regions;

uint8_t* reserve(uint64_t bytes) {
    constexpr int FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void* range = mmap(nullptr, bytes, PROT_NONE, FLAGS, -1, 0);
    if (range == MAP_FAILED) uncounted("it needs more address space than this machine gives");
    return static_cast<uint8_t*>(range);
}

void Regions::reset(int64_t count, int64_t bytes) {
    if (range_) munmap(range_, range_bytes_);
    all.clear();
    all.reserve(count);
    for (slot_bits_ = 0; slot_bits_ < 48; ++slot_bits_) {
        if (int64_t{1} << slot_bits_ >= std::max(MIN_SLOT_BYTES, 4 * bytes)) break;
    }
    range_bytes_ = uint64_t(count) << slot_bits_;
    range_ = reserve(range_bytes_);
}

Region& Regions::add(Region region) {
    region.begin = range_ + (all.size() << slot_bits_) + (uint64_t{1} << slot_bits_) / 4;
    if (const size_t size = region.values.size()) {
        mprotect(region.begin, size + SLACK_BYTES, PROT_READ | PROT_WRITE);
        memcpy(region.begin, region.values.data(), size);
        mprotect(region.begin, size + SLACK_BYTES, PROT_READ);
    }
    return all.emplace_back(std::move(region));
}

bool Regions::open(const void* fault) {
    Region* region = at(fault);
    if (!region) return false;
    const uint64_t offset = static_cast<const uint8_t*>(fault) - region->begin;
    if (region->is_open || !region->values.empty() || region->bytes > MAX_RAW_BYTES ||
        offset >= MAX_RAW_BYTES) {
        unsupported("it reaches " + region->name + " through a raw pointer, which is not counted");
    }
    mprotect(region->begin, MAX_RAW_BYTES, PROT_READ | PROT_WRITE);
    make_up_tensor(*region);
    mprotect(region->begin, MAX_RAW_BYTES, PROT_READ);
    ++core.counters.scalar_reads;
    return region->is_open = true;
}

void Regions::close() {
    for (Region& region : all) {
        if (region.is_open) mprotect(region.begin, MAX_RAW_BYTES, PROT_NONE);
        region.is_open = false;
        region.written = {};
    }
}

}  // namespace standin
