// Matmul tiling. Its search is not reproduced, so its methods fail by name.
#pragma once

#include "tiling_data.h"

namespace optiling {
using standin::data::TCubeTiling;
}

namespace matmul_tiling {

using half = double;

inline constexpr int32_t UINT8_BYTES = 1;
inline constexpr int32_t INT8_BYTES = 1;
inline constexpr int32_t FP16_BYTES = 2;
inline constexpr int32_t FP32_BYTES = 4;
inline constexpr int32_t C0_SIZE = 16;
inline constexpr int32_t C0_BYTE_SIZE = 32;
inline constexpr int32_t BITS_PER_BYTE = 8;

enum class DataType : int32_t {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32,
    DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL, DT_STRING, DT_DUAL_SUB_INT8, DT_DUAL_SUB_UINT8,
    DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16,
    DT_RESOURCE, DT_STRING_REF, DT_DUAL, DT_VARIANT, DT_BF16, DT_UNDEFINED, DT_INT4, DT_UINT1,
    DT_INT2, DT_UINT2, DT_BFLOAT16, DT_HIFLOAT8, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2, DT_FLOAT4_E2M1,
    DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};

enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM,
    TSCM, MAX,
};

enum class CubeFormat : int32_t {
    ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND,
};

enum class TilingPolicy : int32_t { FIXED_A_TSCM, FIXED_B_TSCM, FIXED_A_B_TSCM, NO_POLICY };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
    int32_t ubSize = 0;
    int32_t l1Size = 0;
    int32_t l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0;
    uint64_t l0CSize = 0;
    uint64_t ubSize = 0;
    uint64_t l0ASize = 0;
    uint64_t l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool caches = false, ScheduleType schedule = {},
                       MatrixTraverse order = {}, bool converts = false)
        : mmConfigType(type),
          enableL1CacheUB(caches),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(converts) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

// An operator may hold one on a path that never uses it, so making one succeeds.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    explicit MatmulApiTilingBase(const PlatformInfo&) {}

    int32_t SetAType(TPosition, CubeFormat, DataType, bool = false);
    int32_t SetBType(TPosition, CubeFormat, DataType, bool = false);
    int32_t SetCType(TPosition, CubeFormat, DataType);
    int32_t SetBiasType(TPosition, CubeFormat, DataType);
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false);
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true);
    int32_t SetDequantType(DequantType);
    int32_t SetShape(int32_t, int32_t, int32_t);
    int32_t SetOrgShape(int32_t, int32_t, int32_t);
    int32_t SetOrgShape(int32_t, int32_t, int32_t, int32_t);
    int32_t SetALayout(int32_t, int32_t, int32_t, int32_t, int32_t);
    int32_t SetBLayout(int32_t, int32_t, int32_t, int32_t, int32_t);
    int32_t SetCLayout(int32_t, int32_t, int32_t, int32_t, int32_t);
    int32_t SetBatchInfoForNormal(int32_t, int32_t, int32_t, int32_t, int32_t);
    int32_t SetBatchNum(int32_t);
    int32_t EnableBias(bool = false);
    int32_t SetBias(bool = false);
    int32_t SetFixSplit(int32_t = -1, int32_t = -1, int32_t = -1);
    int32_t SetBufferSpace(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1);
    int32_t SetTraverse(MatrixTraverse);
    int32_t SetMadType(MatrixMadType);
    int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1,
                          int32_t = -1);
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true);
    int32_t SetSparse(bool = false);
    void SetMatmulConfigParams(const MatmulConfigParams&);
    void SetMatmulConfigParams(int32_t = 1, bool = false, ScheduleType = {}, MatrixTraverse = {},
                               bool = false);

    int32_t GetBaseM() const;
    int32_t GetBaseN() const;
    int32_t GetBaseK() const;
    int64_t GetTiling(standin::TCubeTilingResult);
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t);
    int32_t SetSingleShape(int32_t = -1, int32_t = -1, int32_t = -1);
    int32_t SetSingleRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1,
                           int32_t = -1);
    int32_t SetAlignSplit(int32_t, int32_t, int32_t);
    void EnableMultiCoreSplitK(bool);
    void SetSplitK(bool);
    bool EnableL1BankConflictOptimise();

    int32_t GetSingleShape(int32_t&, int32_t&, int32_t&);
    int32_t GetCoreNum(int32_t&, int32_t&, int32_t&);
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t&, int32_t&, int32_t&, int32_t&, int32_t&);
};

}  // namespace matmul_tiling

#define STANDIN_MATMUL_SIZES(Name) \
    int32_t Name##GetTmpBufSize(optiling::TCubeTiling&, matmul_tiling::SysTilingTempBufSize&); \
    int32_t Name##GetTmpBufSizeV2(AscendC::tiling::TCubeTiling&, \
                                  matmul_tiling::SysTilingTempBufSize&);
STANDIN_MATMUL_SIZES(Matmul)
STANDIN_MATMUL_SIZES(MultiCoreMatmul)
STANDIN_MATMUL_SIZES(BatchMatmul)
#undef STANDIN_MATMUL_SIZES
