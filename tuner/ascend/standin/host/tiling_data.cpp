// Lays out and saves the tiling data that macros make.
#include "tiling_data.h"

#include <cstdlib>

#include "logging.h"
#include "tiling_context.h"

namespace optiling {
namespace {

constexpr size_t kStructureAlignment = 8;

size_t aligned(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
std::ptrdiff_t address_of(const TilingDef* data) { return reinterpret_cast<intptr_t>(data); }

}  // namespace

TilingDef::TilingDef(const char* name, const std::type_info& type)
    : class_name_(name), type_(&type) {}

TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::add_field(const char* name, const char* type, size_t size,
                            std::ptrdiff_t length) {
    const size_t offset = aligned(data_size_, size);
    members_.push_back({name, type, offset, length});
    data_size_ = offset + size * (length == standin::kScalar ? 1 : length);
    return offset;
}

size_t TilingDef::add_structure(const char* name, const TilingDef& nested) {
    const size_t offset = aligned(data_size_, kStructureAlignment);
    members_.push_back({name, nested.class_name_, offset, standin::kScalar});
    nested_.push_back({address_of(&nested) - address_of(this), offset});
    data_size_ = offset + nested.data_size_;
    return offset;
}

void TilingDef::finish(void* data) {
    data_size_ = aligned(data_size_, kStructureAlignment);
    if (data) SetDataPtr(data);
}

void TilingDef::finish() {
    finish(nullptr);
    own_data_.reset(std::calloc(data_size_, 1), std::free);
    point_to(own_data_.get());
}

TilingDef& TilingDef::object_of(const Nested& nested) const {
    return *reinterpret_cast<TilingDef*>(address_of(this) + nested.distance);
}

void TilingDef::point_to(void* data) {
    data_ptr_ = static_cast<uint8_t*>(data);
    for (const Nested& nested : nested_) object_of(nested).point_to(data_ptr_ + nested.offset);
}

void TilingDef::SetDataPtr(void* data) {
    own_data_.reset();
    point_to(data);
    gert::TilingData::note_structure(data, *type_);
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) {
    if (!own_data_) return;
    if (data_size_ > capacity) {
        standin::log_error("%s does not fit in %zu bytes", class_name_, capacity);
        return;
    }
    std::memcpy(buffer, data_ptr_, data_size_);
    gert::TilingData::note_structure(buffer, *type_);
}

void TilingDef::describe(standin::Structures& structures) const {
    structures[class_name_] = {data_size_, members_};
    for (const Nested& nested : nested_) object_of(nested).describe(structures);
}

}  // namespace optiling

namespace standin {
namespace {

std::map<std::string, Describe>& registered() {
    static std::map<std::string, Describe> classes;
    return classes;
}

}  // namespace

const std::map<std::string, Describe>& registered_tiling_data() { return registered(); }

bool register_tiling_data(const char* type, Describe describe) {
    return registered().emplace(type, describe).second;
}

}  // namespace standin
