// Vector calls that move elements about: broadcasts, gathers, transposes and sorts.
#pragma once

#include <initializer_list>

#include "elementwise.h"

namespace AscendC {

struct BrcbRepeatParams {
    uint16_t dstBlkStride, dstRepStride;

    constexpr BrcbRepeatParams(uint16_t block = 1, uint16_t repeat = 8)
        : dstBlkStride(block), dstRepStride(repeat) {}
};
using GatherRepeatParams = BrcbRepeatParams;

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

struct GatherMaskParams {
    uint8_t src0BlockStride;
    uint16_t repeatTimes, src0RepeatStride;
    uint8_t src1RepeatStride;

    constexpr GatherMaskParams(uint8_t block = 1, uint16_t repeats = 0, uint16_t repeat = 8,
                               uint8_t patternRepeat = 8)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(repeat),
          src1RepeatStride(patternRepeat) {}
};

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct TransDataTo5HDParams {
    bool dstHighHalf, srcHighHalf;
    uint8_t repeatTimes;
    uint16_t dstRepStride, srcRepStride;

    constexpr TransDataTo5HDParams(bool dstHigh = false, bool srcHigh = false, uint8_t repeats = 1,
                                   uint16_t dstRepeat = 0, uint16_t srcRepeat = 0)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats),
          dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}
};

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW,
};

struct TransposeParamsExt {
    uint16_t nSize, cSize, hSize, wSize;
    TransposeType transposeType;

    constexpr TransposeParamsExt(uint16_t n = 0, uint16_t c = 0, uint16_t h = 0, uint16_t w = 0,
                                 TransposeType type = TransposeType::TRANSPOSE_ND2ND_B16)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
};

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0, repeatTimes = 1;

    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t lengths[], bool suspends, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends), validBit(valid), repeatTimes(repeats) {}
};

template <class T>
struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;

    MrgSortSrcList() = default;
    MrgSortSrcList(LocalTensor<T> a, LocalTensor<T> b, LocalTensor<T> c, LocalTensor<T> d)
        : src1(a), src2(b), src3(c), src4(d) {}
};

}  // namespace AscendC

namespace standin {

// One light call that reads and writes these many bytes.
void rearrange(const char* call, const Local& to, int64_t written, const Local& from,
               int64_t read);

void broadcast_blocks(const Local& to, const Local& from, int64_t repeats, Strides strides);

// Returns how many elements it keeps. A pattern of 0 stands for one in a tensor.
int64_t gather_by_mask(const Local& to, const Local& from, int pattern, bool is_counted,
                       int64_t mask, const AscendC::GatherMaskParams& params);

void transpose_blocks(const Local* to, const Local* from, const AscendC::TransDataTo5HDParams& p);
void transpose_blocks(const uint64_t* to, const uint64_t* from,
                      const AscendC::TransDataTo5HDParams& p);

void merge_sorted(const Local& to, const AscendC::MrgSort4Info& lists);

}  // namespace standin

namespace AscendC {

template <class T = void>
void Brcb(const standin::Local& to, const standin::Local& from, int64_t repeats,
          const BrcbRepeatParams& p) {
    standin::broadcast_blocks(to, from, repeats, {p.dstBlkStride, p.dstRepStride});
}

// Where these read or write is in a tensor of offsets, so that side is not checked.
template <class T = void>
void Gather(const standin::Local& to, const standin::Local& from, const standin::Local& offsets,
            uint32_t base, int32_t count) {
    standin::elementwise({"Gather", standin::Weight::light}, to, offsets, {}, count);
}
template <class T = void>
void Gather(const standin::Local& to, const standin::Local& from, const standin::Local& offsets,
            uint32_t base, standin::Mask mask, int64_t repeats, uint16_t dstRepStride) {
    standin::elementwise({"Gather", standin::Weight::light}, to, {}, mask, repeats,
                         {1, dstRepStride}, {});
}
template <class T = void>
void Gatherb(const standin::Local& to, const standin::Local& from, const standin::Local& offsets,
             int64_t repeats, const GatherRepeatParams& p) {
    standin::elementwise({"Gatherb", standin::Weight::light}, to, {},
                         8 * ONE_REPEAT_BYTE_SIZE / to.bits, repeats,
                         {p.dstBlkStride, p.dstRepStride}, {});
}
template <class T = void>
void Scatter(const standin::Local& to, const standin::Local& from, const standin::Local& offsets,
             uint32_t base, int32_t count) {
    standin::reads("Scatter", offsets, offsets.bytes_of(count));
    standin::rearrange("Scatter", to, to.bytes, from, from.bytes_of(count));
}

template <class T = void, class U = void, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const standin::Local& to, const standin::Local& from,
                const standin::Local& pattern, bool isCounted, uint32_t mask,
                const GatherMaskParams& params, uint64_t& kept) {
    kept = standin::gather_by_mask(to, from, 0, isCounted, mask, params);
}
template <class T = void, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const standin::Local& to, const standin::Local& from, uint8_t pattern,
                bool isCounted, uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    kept = standin::gather_by_mask(to, from, pattern, isCounted, mask, params);
}

template <class T = void>
void Interleave(const standin::Local& to0, const standin::Local& to1, const standin::Local& a,
                const standin::Local& b, int32_t count) {
    standin::elementwise({"Interleave", standin::Weight::light}, to0, a, {}, count);
    standin::elementwise({"Interleave", standin::Weight::light}, to1, b, {}, count);
}
template <class T = void>
void DeInterleave(const standin::Local& to0, const standin::Local& to1, const standin::Local& a,
                  const standin::Local& b, int32_t count) {
    standin::elementwise({"DeInterleave", standin::Weight::light}, to0, a, {}, count);
    standin::elementwise({"DeInterleave", standin::Weight::light}, to1, b, {}, count);
}
template <class T = void>
void DeInterleave(const standin::Local& to0, const standin::Local& to1, const standin::Local& from,
                  int32_t count) {
    for (const standin::Local* to : {&to0, &to1}) {
        standin::rearrange("DeInterleave", *to, to->bytes_of(count / 2), from,
                           from.bytes_of(count));
    }
}

template <class T = void>
void Transpose(const standin::Local& to, const standin::Local& from) {
    standin::rearrange("Transpose", to, to.bytes_of(16 * 16), from, from.bytes_of(16 * 16));
}
template <class T = void>
void Transpose(const standin::Local& to, const standin::Local& from, const standin::Local& work,
               const TransposeParamsExt& p) {
    if (p.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(to, from);
    const int64_t bytes = from.bytes_of(int64_t{p.nSize} * p.cSize * p.hSize * p.wSize);
    standin::rearrange("Transpose", to, bytes, from, bytes);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T>* to, const LocalTensor<T>* from,
                    const TransDataTo5HDParams& params) {
    standin::transpose_blocks(to, from, params);
}
template <class T = void>
void TransDataTo5HD(const uint64_t* to, const uint64_t* from, const TransDataTo5HDParams& params) {
    standin::transpose_blocks(to, from, params);
}
template <class T>
void TransDataTo5HDImpl(T* const* to, T* const* from, const TransDataTo5HDParams& params) {
    standin::transpose_blocks((const uint64_t*)to, (const uint64_t*)from, params);
}
// The addresses are in the UB, and mostly computed there.
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& to, const LocalTensor<uint64_t>& from,
                    const TransDataTo5HDParams& params) {
    standin::count_vector(standin::Weight::light, params.repeatTimes * 16 * ONE_BLK_SIZE);
}

// A sorted element takes 8 bytes, with its index.
template <class T = void>
void Sort32(const standin::Local& to, const standin::Local& values, const standin::Local& indices,
            int32_t repeats) {
    standin::check_range("Sort32", "number of repeats", repeats, MAX_REPEAT_TIMES);
    standin::reads("Sort32", values, values.bytes_of(32 * repeats));
    standin::reads("Sort32", indices, indices.bytes_of(32 * repeats));
    standin::writes("Sort32", to, 8 * 32 * repeats);
    standin::count_vector(standin::Weight::heavy, 8 * 32 * repeats);
}
template <class T>
void MrgSort(const standin::Local& to, const MrgSortSrcList<T>&, const MrgSort4Info& lists) {
    standin::merge_sorted(to, lists);
}
inline void GetMrgSortResult(uint16_t& a, uint16_t& b, uint16_t& c, uint16_t& d) {
    for (uint16_t* taken : {&a, &b, &c, &d}) *taken = standin::made_up_count(4095);
}

}  // namespace AscendC
