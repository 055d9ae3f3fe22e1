// Mask registers: how they are made, and what is still known of them after each call.
#pragma once

#include <algorithm>

#include "types.h"

namespace AscendC::Reg {

enum class MaskPattern {
    ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15,
};

}  // namespace AscendC::Reg

namespace standin {

constexpr uint32_t leading_bytes(AscendC::Reg::MaskPattern pattern, uint32_t lane_bytes) {
    using Pattern = AscendC::Reg::MaskPattern;
    const int number = static_cast<int>(pattern);
    if (pattern == Pattern::ALL) return REGISTER_BYTES;
    if (pattern <= Pattern::VL4) return number * lane_bytes;
    if (pattern <= Pattern::VL128) return std::min(REGISTER_BYTES, lane_bytes << (number - 2));
    if (pattern <= Pattern::M4) return lane_bytes;  // every third or fourth lane
    if (pattern == Pattern::H) return REGISTER_BYTES / 2;
    return pattern == Pattern::Q ? REGISTER_BYTES / 4 : 0;
}

// The mask of the next register of a loop, whose lanes it takes from `remaining`.
template <uint32_t lane_bytes>
AscendC::Reg::MaskReg take_lanes(uint32_t& remaining) {
    constexpr uint32_t most = REGISTER_BYTES / lane_bytes;
    const uint32_t lanes = remaining < most ? remaining : most;
    remaining -= lanes;
    return {lanes * lane_bytes};
}

}  // namespace standin

namespace AscendC::Reg {

template <class T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& remaining) {
    return standin::take_lanes<sizeof(T) / trait.REG_NUM>(remaining);
}

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask() {
    constexpr uint32_t leading = standin::leading_bytes(pattern, sizeof(T) / trait.REG_NUM);
    return {leading};
}

template <class T>
MaskReg MoveMask() { return {}; }

template <class T = DefaultType, int16_t offset, class U>
void MaskGenWithRegTensor(MaskReg& dst, const U&) { dst = {}; }

inline void Move(MaskReg& dst, MaskReg src) { dst = src; }
inline void Move(MaskReg& dst, MaskReg src, MaskReg mask) {
    dst = {std::min(src.leading, mask.leading)};
}
inline void Not(MaskReg& dst, MaskReg, MaskReg) { dst = {}; }
inline void Xor(MaskReg& dst, MaskReg, MaskReg, MaskReg) { dst = {}; }
inline void And(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) {
    dst = {std::min({a.leading, b.leading, mask.leading})};
}
inline void Or(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) {
    dst = {std::min(std::max(a.leading, b.leading), mask.leading)};
}
inline void Select(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) {
    dst = {std::min(a.leading, std::max(b.leading, mask.leading))};
}

template <HighLowPart part = HighLowPart::LOWEST>
void Pack(MaskReg& dst, MaskReg src) {
    dst = {part == HighLowPart::LOWEST ? src.leading / 2 : 0};
}

template <class T>
void Interleave(MaskReg& low, MaskReg& high, MaskReg a, MaskReg b) {
    const uint32_t both = 2 * std::min(a.leading, b.leading);
    low = {std::min(both, VECTOR_REG_WIDTH)};
    high = {both - low.leading};
}

template <HighLowPart part = HighLowPart::LOWEST>
void UnPack(MaskReg& dst, MaskReg src) {
    MaskReg low, high;
    Interleave<uint8_t>(low, high, src, src);
    dst = part == HighLowPart::LOWEST ? low : high;
}

template <class T>
void DeInterleave(MaskReg& even, MaskReg& odd, MaskReg low, MaskReg high) {
    const uint32_t both = low.leading + (low.leading == VECTOR_REG_WIDTH ? high.leading : 0);
    const uint32_t lanes = both / sizeof(T), lane_bytes = sizeof(T);
    even = {(lanes + 1) / 2 * lane_bytes};
    odd = {lanes / 2 * lane_bytes};
}

// The older names.
inline void MaskMov(MaskReg& dst, MaskReg src) { Move(dst, src); }
inline void MaskMov(MaskReg& dst, MaskReg src, MaskReg mask) { Move(dst, src, mask); }
inline void MaskNot(MaskReg& dst, MaskReg src, MaskReg mask) { Not(dst, src, mask); }
inline void MaskXor(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) { Xor(dst, a, b, mask); }
inline void MaskAnd(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) { And(dst, a, b, mask); }
inline void MaskOr(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) { Or(dst, a, b, mask); }
inline void MaskSel(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) { Select(dst, a, b, mask); }
template <HighLowPart part = HighLowPart::LOWEST>
void MaskPack(MaskReg& dst, MaskReg src) { Pack<part>(dst, src); }
template <HighLowPart part = HighLowPart::LOWEST>
void MaskUnPack(MaskReg& dst, MaskReg src) { UnPack<part>(dst, src); }
template <class T>
void MaskInterleave(MaskReg& low, MaskReg& high, MaskReg a, MaskReg b) {
    Interleave<T>(low, high, a, b);
}
template <class T>
void MaskDeInterleave(MaskReg& even, MaskReg& odd, MaskReg low, MaskReg high) {
    DeInterleave<T>(even, odd, low, high);
}

}  // namespace AscendC::Reg

// The compiler's own forms of UpdateMask and CreateMask.
inline constexpr struct PostUpdate {} POST_UPDATE;
inline constexpr struct PatternAll {} PAT_ALL;
inline vector_bool plt_b8(uint32_t& count, PostUpdate) { return standin::take_lanes<1>(count); }
inline vector_bool plt_b16(uint32_t& count, PostUpdate) { return standin::take_lanes<2>(count); }
inline vector_bool plt_b32(uint32_t& count, PostUpdate) { return standin::take_lanes<4>(count); }
inline vector_bool pset_b8(PatternAll) { return {standin::REGISTER_BYTES}; }
inline vector_bool pset_b16(PatternAll) { return {standin::REGISTER_BYTES}; }
inline vector_bool pset_b32(PatternAll) { return {standin::REGISTER_BYTES}; }
