// How attributes are stored.
#include "attributes.h"

#include <cstdlib>
#include <cstring>

namespace gert {

std::unique_ptr<uint8_t[]> ContinuousVector::create(size_t capacity, size_t element_bytes) {
    auto bytes = std::make_unique<uint8_t[]>(sizeof(ContinuousVector) + capacity * element_bytes);
    (new (bytes.get()) ContinuousVector(&bytes[sizeof(ContinuousVector)], capacity))->SetSize(0);
    return bytes;
}

ge::graphStatus ContinuousVector::SetSize(size_t size) {
    if (size > capacity_) return ge::GRAPH_FAILED;
    size_ = size;
    return ge::GRAPH_SUCCESS;
}

const void* RuntimeAttrs::at(size_t index) const {
    return index < values_.size() ? values_[index] : nullptr;
}

// Zeros follow the copy: they end a string, and operators read a bool as a wider integer.
void* RuntimeAttrs::keep(const void* bytes, size_t size) {
    void* copy = std::calloc(size + sizeof(int64_t), 1);
    storage_.emplace_back(copy, std::free);
    return size == 0 ? copy : std::memcpy(copy, bytes, size);
}

template <class T>
ContinuousVector RuntimeAttrs::keep_list(const std::vector<T>& values) {
    return {keep(values.data(), values.size() * sizeof(T)), values.size()};
}

template <class View>
void RuntimeAttrs::append_view(View view) {
    storage_.push_back(std::make_shared<View>(std::move(view)));
    values_.push_back(storage_.back().get());
}

void RuntimeAttrs::append(bool value) { values_.push_back(keep(&value, sizeof value)); }
void RuntimeAttrs::append(int64_t value) { values_.push_back(keep(&value, sizeof value)); }
void RuntimeAttrs::append(float value) { values_.push_back(keep(&value, sizeof value)); }

void RuntimeAttrs::append(const std::string& value) {
    values_.push_back(keep(value.data(), value.size()));
}

void RuntimeAttrs::append(const std::vector<bool>& values) {
    append_view(keep_list(std::vector<uint8_t>(values.begin(), values.end())));
}

void RuntimeAttrs::append(const std::vector<int64_t>& values) { append_view(keep_list(values)); }
void RuntimeAttrs::append(const std::vector<float>& values) { append_view(keep_list(values)); }

void RuntimeAttrs::append(const std::vector<std::vector<int64_t>>& lists) {
    std::vector<ContinuousVector> views;
    for (const auto& list : lists) views.push_back(keep_list(list));
    append_view(ContinuousVectorVector(std::move(views)));
}

void RuntimeAttrs::extend(const RuntimeAttrs& others) {
    values_.insert(values_.end(), others.values_.begin(), others.values_.end());
    storage_.insert(storage_.end(), others.storage_.begin(), others.storage_.end());
}

}  // namespace gert
