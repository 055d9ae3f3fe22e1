// Memory on the device: fill it, and compare it with a reference.
//
// Inputs repeat a short pattern, and so does the reference. A large tensor then costs the host
// little more than its copies, though every element is compared.
#pragma once

#include <algorithm>
#include <cinttypes>

#include "aclnn/acl_meta.h"
#include "arguments.h"
#include "values.h"

namespace harness {

// A prime, so that no share or tile lines up with a pattern and hides a wrong offset.
constexpr int64_t PERIOD = 65521;
// In each floating dtype these bytes are a NaN, which equals no reference.
constexpr int NOT_A_NUMBER = 0xff;

class Buffer {
  public:
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { release(); }

    // Always filled: the memory may still hold the right answer from the last candidate's run.
    void allocate(size_t bytes, int byte) {
        release();
        if (bytes == 0) return;
        MUST(aclrtMalloc, &data_, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
        MUST(aclrtMemset, data_, bytes, byte, bytes);
        bytes_ = bytes;
    }

    char* data() const { return static_cast<char*>(data_); }
    size_t bytes() const { return bytes_; }

  private:
    void release() {
        if (data_) MUST(aclrtFree, data_);
        data_ = nullptr;
        bytes_ = 0;
    }

    void* data_ = nullptr;
    size_t bytes_ = 0;
};

// Contiguous, and all NaN until it is written.
class Tensor {
  public:
    Tensor(const char* name, const Shape& shape, Dtype dtype)
        : name_(name), dtype_(dtype), count_(elements(shape)) {
        memory_.allocate(count_ * dtype.bytes, NOT_A_NUMBER);
        Shape strides(shape.size(), 1);
        for (size_t axis = shape.size(); axis-- > 1;)
            strides[axis - 1] = strides[axis] * shape[axis];
        handle_ = aclCreateTensor(shape.data(), shape.size(), dtype.code, strides.data(), 0,
                                  ACL_FORMAT_ND, shape.data(), shape.size(), memory_.data());
        if (!handle_) fail("aclCreateTensor failed for %s", name);
    }

    ~Tensor() { MUST(aclDestroyTensor, handle_); }

    operator aclTensor*() const { return handle_; }

    void fill(const Values& pattern) { fill(pattern, 0, count_); }

    void fill(const Values& pattern, int64_t start, int64_t count) {
        std::vector<char> bytes(pattern.size() * dtype_.bytes);
        for (size_t i = 0; i < pattern.size(); ++i)
            dtype_.store(pattern[i], &bytes[i * dtype_.bytes]);
        fill_raw(bytes.data(), pattern.size(), start, count);
    }

    void fill_raw(const void* pattern, int64_t period, int64_t start, int64_t count) {
        const int64_t step = block_length(period, count);
        std::vector<char> block(step * dtype_.bytes);
        for (int64_t at = 0; at < step; at += period)
            std::memcpy(&block[at * dtype_.bytes], pattern,
                        std::min(period, step - at) * dtype_.bytes);
        for (int64_t at = 0; at < count; at += step) {
            const size_t bytes = std::min(step, count - at) * dtype_.bytes;
            MUST(aclrtMemcpy, address(start + at), bytes, block.data(), bytes,
                 ACL_MEMCPY_HOST_TO_DEVICE);
        }
    }

    void expect(const Values& pattern, float tolerance) const {
        expect(pattern, tolerance, 0, count_);
    }

    // The tolerance is absolute near 0, and relative from 1 up.
    void expect(const Values& pattern, float tolerance, int64_t start, int64_t count) const {
        const int64_t step = block_length(pattern.size(), count);
        std::vector<char> block, passed;
        for (int64_t at = 0; at < count; at += step) {
            const int64_t length = std::min(step, count - at);
            block.resize(length * dtype_.bytes);
            MUST(aclrtMemcpy, block.data(), block.size(), address(start + at), block.size(),
                 ACL_MEMCPY_DEVICE_TO_HOST);
            if (at > 0 && std::memcmp(block.data(), passed.data(), block.size()) == 0) continue;
            for (int64_t i = 0, phase = 0; i < length; ++i) {
                const float found = dtype_.load(&block[i * dtype_.bytes]), wanted = pattern[phase];
                if (!(std::fabs(found - wanted) <= tolerance * (1 + std::fabs(wanted))))
                    fail("wrong result: %s[%" PRId64 "] of %" PRId64 " is %.9g, not %.9g", name_,
                         start + at + i, count_, found, wanted);
                if (++phase == int64_t(pattern.size())) phase = 0;
            }
            passed.swap(block);
        }
    }

  private:
    // Whole periods, and enough of them that a copy's fixed cost is small.
    static int64_t block_length(int64_t period, int64_t count) {
        return std::min(count, ((1 << 19) / period + 1) * period);
    }

    char* address(int64_t index) const { return memory_.data() + index * dtype_.bytes; }

    const char* name_;
    Dtype dtype_;
    int64_t count_;
    Buffer memory_;
    aclTensor* handle_;
};

}  // namespace harness
