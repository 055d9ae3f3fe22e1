// Statuses, data types and formats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The name, code, size and a workload's name. A size is in bytes, or 1000 more than its bits.
#define STANDIN_DATA_TYPES(X)                  \
    X(FLOAT, 0, 4, "float32")                  \
    X(FLOAT16, 1, 2, "float16")                \
    X(INT8, 2, 1, "int8")                      \
    X(INT32, 3, 4, "int32")                    \
    X(UINT8, 4, 1, "uint8")                    \
    X(INT16, 6, 2, "int16")                    \
    X(UINT16, 7, 2, "uint16")                  \
    X(UINT32, 8, 4, "uint32")                  \
    X(INT64, 9, 8, "int64")                    \
    X(UINT64, 10, 8, "uint64")                 \
    X(DOUBLE, 11, 8, "float64")                \
    X(BOOL, 12, 1, "bool")                     \
    X(STRING, 13, -1, "string")                \
    X(DUAL_SUB_INT8, 14, 1, "dual_sub_int8")   \
    X(DUAL_SUB_UINT8, 15, 1, "dual_sub_uint8") \
    X(COMPLEX64, 16, 8, "complex64")           \
    X(COMPLEX128, 17, 16, "complex128")        \
    X(QINT8, 18, 1, "qint8")                   \
    X(QINT16, 19, 2, "qint16")                 \
    X(QINT32, 20, 4, "qint32")                 \
    X(QUINT8, 21, 1, "quint8")                 \
    X(QUINT16, 22, 2, "quint16")               \
    X(RESOURCE, 23, 8, "resource")             \
    X(STRING_REF, 24, -1, "string_ref")        \
    X(DUAL, 25, 5, "dual")                     \
    X(VARIANT, 26, 8, "variant")               \
    X(BF16, 27, 2, "bfloat16")                 \
    X(UNDEFINED, 28, -1, "undefined")          \
    X(INT4, 29, 1004, "int4")                  \
    X(UINT1, 30, 1001, "uint1")                \
    X(INT2, 31, 1002, "int2")                  \
    X(UINT2, 32, 1002, "uint2")                \
    X(COMPLEX32, 33, 4, "complex32")           \
    X(HIFLOAT8, 34, 1, "hifloat8")             \
    X(FLOAT8_E5M2, 35, 1, "float8_e5m2")       \
    X(FLOAT8_E4M3FN, 36, 1, "float8_e4m3fn")   \
    X(FLOAT8_E8M0, 37, 1, "float8_e8m0")       \
    X(FLOAT6_E3M2, 38, 1006, "float6_e3m2")    \
    X(FLOAT6_E2M3, 39, 1006, "float6_e2m3")    \
    X(FLOAT4_E2M1, 40, 1004, "float4_e2m1")    \
    X(FLOAT4_E1M2, 41, 1004, "float4_e1m2")    \
    X(HIFLOAT4, 42, 1004, "hifloat4")

// In the order of their codes.
#define STANDIN_FORMATS(X)                                                                     \
    X(NCHW) X(NHWC) X(ND) X(NC1HWC0) X(FRACTAL_Z) X(NC1C0HWPAD) X(NHWC1C0) X(FSR_NCHW)         \
    X(FRACTAL_DECONV) X(C1HWNC0) X(FRACTAL_DECONV_TRANSPOSE) X(FRACTAL_DECONV_SP_STRIDE_TRANS) \
    X(NC1HWC0_C04) X(FRACTAL_Z_C04) X(CHWN) X(FRACTAL_DECONV_SP_STRIDE8_TRANS) X(HWCN)         \
    X(NC1KHKWHWC0) X(BN_WEIGHT) X(FILTER_HWCK) X(HASHTABLE_LOOKUP_LOOKUPS)                     \
    X(HASHTABLE_LOOKUP_KEYS) X(HASHTABLE_LOOKUP_VALUE) X(HASHTABLE_LOOKUP_OUTPUT)              \
    X(HASHTABLE_LOOKUP_HITS) X(C1HWNCoC0) X(MD) X(NDHWC) X(FRACTAL_ZZ) X(FRACTAL_NZ) X(NCDHW)  \
    X(DHWCN) X(NDC1HWC0) X(FRACTAL_Z_3D) X(CN) X(NC) X(DHWNC) X(FRACTAL_Z_3D_TRANSPOSE)        \
    X(FRACTAL_ZN_LSTM) X(FRACTAL_Z_G) X(RESERVED) X(ALL) X(NULL) X(ND_RNN_BIAS)                \
    X(FRACTAL_ZN_RNN) X(NYUV) X(NYUV_A) X(NCL) X(FRACTAL_Z_WINO) X(C1HWC0) X(FRACTAL_NZ_C0_16) \
    X(FRACTAL_NZ_C0_32) X(FRACTAL_NZ_C0_2) X(FRACTAL_NZ_C0_4) X(FRACTAL_NZ_C0_8) X(END)

#define STANDIN_C_DATA_TYPE(name, code, ...) C_DT_##name = code,
#define STANDIN_DATA_TYPE(name, code, ...) DT_##name = code,
#define STANDIN_C_FORMAT(name) C_FORMAT_##name,
#define STANDIN_FORMAT(name) FORMAT_##name,

enum C_DataType { STANDIN_DATA_TYPES(STANDIN_C_DATA_TYPE) C_DT_MAX };
enum C_Format { STANDIN_FORMATS(STANDIN_C_FORMAT) C_FORMAT_MAX = 0xff };
using UINT32 = uint32_t;

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xffffffff;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;
constexpr graphStatus GRAPH_NULL_PTR = 50331538;
constexpr graphStatus GRAPH_ADD_OVERFLOW = 50331428;
constexpr graphStatus GRAPH_MUL_OVERFLOW = 50331427;

using Status = uint32_t;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xffffffff;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;

enum DataType { STANDIN_DATA_TYPES(STANDIN_DATA_TYPE) DT_MAX };
enum Format { STANDIN_FORMATS(STANDIN_FORMAT) FORMAT_MAX = 0xff };

constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;

int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t elements, DataType type);
const char* GetFormatName(Format format);

// From its lowest bit, a format has 8 bits of primary format, 16 of sub-format and 4 of C0.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }
inline int32_t GetC0Format(int32_t format) { return format >> 24 & 0xf; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) != 0; }
inline bool HasC0Format(int32_t format) { return GetC0Format(format) != 0; }
inline int64_t GetC0Value(int32_t format) {
    return HasC0Format(format) ? 1 << (GetC0Format(format) - 1) : -1;
}
inline int32_t GetFormatFromSub(int32_t primary, int32_t sub) {
    return (primary & 0xff) | (sub & 0xffff) << 8;
}

template <class A, class B, class Result>
bool AddOverflow(A a, B b, Result& sum) {
    return __builtin_add_overflow(a, b, &sum);
}

template <class A, class B, class Result>
bool MulOverflow(A a, B b, Result& product) {
    return __builtin_mul_overflow(a, b, &product);
}

class AscendString {
public:
    AscendString() = default;
    AscendString(const char* text) : text_(text ? text : "") {}
    AscendString(const char* text, size_t length) : text_(text, length) {}

    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    size_t Find(const AscendString& part) const { return text_.find(part.text_); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

class TypeUtils {
public:
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
    static DataType SerialStringToDataType(const std::string& name);
    static Format SerialStringToFormat(const std::string& name);
    static Format DataFormatToFormat(const std::string& name);
    static AscendString DataTypeToAscendString(DataType type);
    static AscendString FormatToAscendString(Format format);
    static DataType AscendStringToDataType(const AscendString& name);
    static Format AscendStringToFormat(const AscendString& name);
    static bool GetDataTypeLength(DataType type, uint32_t& length);
};

}  // namespace ge

namespace standin {

// A data type's name in a workload, such as float32. An unknown name gives DT_UNDEFINED.
const char* name_of(ge::DataType type);
ge::DataType data_type_named(std::string_view name);

}  // namespace standin
