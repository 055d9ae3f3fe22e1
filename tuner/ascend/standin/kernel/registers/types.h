// The registers, which hold no data, and the options of the calls that take them.
#pragma once

#include "../core.h"
#include "../modes.h"
#include "../scalars.h"

namespace standin {

constexpr uint32_t REGISTER_BYTES = 256;

template <class T>
struct Vector {};

// The template argument of the same type as `fallback`, or else `fallback`.
template <class Option, class... Given>
constexpr Option option(Option fallback, Given... given) {
    auto take = [&](auto value) {
        if constexpr (std::is_same_v<decltype(value), Option>) fallback = value;
    };
    (take(given), ...);
    return fallback;
}

}  // namespace standin

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = standin::REGISTER_BYTES;
constexpr uint32_t ONE_BLOCK_SIZE = ONE_BLK_SIZE;
constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

enum class ReduceType { SUM, MAX, MIN, NONE };

namespace Reg {

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class Element>
struct TypeGet {
    using T = standin::Vector<Element>;
};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = standin::Vector<T>;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    RegType reg[REG_NUM];

    operator RegType&() { return reg[0]; }
};

// A mask has a bit for each byte of a register. Those that follow from data are not known, so this
// keeps only how many leading bytes are certain to be on: a store is checked as far as that.
struct MaskReg {
    uint32_t leading = 0;
};

struct AddrReg {
    uint32_t bytes = 0;
};

struct UnalignReg {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HistogramsBinType { BIN0, BIN1, BIN2, BIN3, BIN4, BIN5, BIN6, BIN7 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
using AscendC::ReduceType;

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;

    // Calls take this number. g++ 12 crashes where they take a reference to a template's member.
    constexpr operator int() const { return 0; }
};
inline constexpr CastTrait castTrait{};

}  // namespace Reg

namespace MicroAPI = Reg;

// CANN's own traits, which some kernels borrow. A cast costs the same whatever they hold.
inline constexpr Reg::CastTrait layoutZMrgZ, layoutZMrgZRndA, layoutZMrgZRndC, layoutZMrgZRndF,
    layoutZMrgZRndR, layoutZMrgZRndZ, layoutZSatSMrgZ, layoutZSatSMrgZRndA, layoutZSatSMrgZRndH,
    layoutZSatSMrgZRndR;

}  // namespace AscendC

using vector_bool = AscendC::Reg::MaskReg;
using vector_f16 = standin::Vector<half>;
using vector_bf16 = standin::Vector<bfloat16_t>;
using vector_f32 = standin::Vector<float>;
using vector_s8 = standin::Vector<int8_t>;
using vector_s16 = standin::Vector<int16_t>;
using vector_s32 = standin::Vector<int32_t>;
using vector_u8 = standin::Vector<uint8_t>;
using vector_u16 = standin::Vector<uint16_t>;
using vector_u32 = standin::Vector<uint32_t>;
