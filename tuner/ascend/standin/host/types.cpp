// The names and sizes of data types and formats.
#include "types.h"

#include <algorithm>
#include <iterator>

namespace {

struct DataTypeFacts {
    ge::DataType type;
    int size;
    std::string_view enumerator;
    std::string_view name;
};

#define FACTS(enumerator, code, size, name) {ge::DT_##enumerator, size, "DT_" #enumerator, name},
constexpr DataTypeFacts kDataTypes[] = {STANDIN_DATA_TYPES(FACTS)};

#define NAME(name) #name,
constexpr std::string_view kFormats[] = {STANDIN_FORMATS(NAME)};

template <class Value>
const DataTypeFacts& data_type_with(Value DataTypeFacts::*fact, Value value) {
    for (const DataTypeFacts& facts : kDataTypes) {
        if (facts.*fact == value) return facts;
    }
    return data_type_with(&DataTypeFacts::type, ge::DT_UNDEFINED);
}

const DataTypeFacts& facts_of(ge::DataType type) {
    return data_type_with(&DataTypeFacts::type, type);
}

}  // namespace

namespace ge {

const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

int GetSizeByDataType(DataType type) { return facts_of(type).size; }

int64_t GetSizeInBytes(int64_t elements, DataType type) {
    uint32_t size;
    if (elements < 0 || !TypeUtils::GetDataTypeLength(type, size)) return -1;
    const bool in_bits = size > kDataTypeSizeBitOffset;
    int64_t total;
    if (MulOverflow(elements, size % kDataTypeSizeBitOffset, total)) return -1;
    return in_bits ? total / 8 + (total % 8 != 0) : total;
}

const char* GetFormatName(Format format) {
    const size_t code = GetPrimaryFormat(format);
    return code < std::size(kFormats) ? kFormats[code].data() : "UNKNOWN";
}

std::string TypeUtils::DataTypeToSerialString(DataType type) {
    return std::string(type == DT_BF16 ? "DT_BFLOAT16" : facts_of(type).enumerator);
}

DataType TypeUtils::SerialStringToDataType(const std::string& name) {
    if (name == "DT_BFLOAT16") return DT_BF16;
    if (name == "DT_FLOAT32") return DT_FLOAT;
    return data_type_with<std::string_view>(&DataTypeFacts::enumerator, name).type;
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

Format TypeUtils::SerialStringToFormat(const std::string& name) {
    const auto found = std::find(std::begin(kFormats), std::end(kFormats), name);
    return found == std::end(kFormats) ? FORMAT_RESERVED : Format(found - kFormats);
}

Format TypeUtils::DataFormatToFormat(const std::string& name) {
    return SerialStringToFormat(name);
}

AscendString TypeUtils::DataTypeToAscendString(DataType type) {
    return DataTypeToSerialString(type).c_str();
}

AscendString TypeUtils::FormatToAscendString(Format format) { return GetFormatName(format); }

DataType TypeUtils::AscendStringToDataType(const AscendString& name) {
    return SerialStringToDataType(name.GetString());
}

Format TypeUtils::AscendStringToFormat(const AscendString& name) {
    return SerialStringToFormat(name.GetString());
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length) {
    const int size = type == DT_STRING || type == DT_STRING_REF ? 16 : GetSizeByDataType(type);
    if (size > 0) length = size;
    return size > 0;
}

}  // namespace ge

namespace standin {

const char* name_of(ge::DataType type) { return facts_of(type).name.data(); }

ge::DataType data_type_named(std::string_view name) {
    return data_type_with(&DataTypeFacts::name, name).type;
}

}  // namespace standin
