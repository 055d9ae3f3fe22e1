// Vector calls that reduce a tensor, each repeat, each block or each pair.
#pragma once

#include "elementwise.h"

namespace standin {

enum class Reduction { sum, extreme };

// Each writes `results` elements, and may keep each repeat's result in `work`.
void reduce_all(const char* call, Reduction kind, const Local& to, const Local& from,
                const Local& work, int results, int64_t count);
void reduce_all(const char* call, Reduction kind, const Local& to, const Local& from,
                const Local& work, int results, Mask mask, int64_t repeats, int64_t stride);

// Each `group` elements of a repeat give `results`; a group of 0 is the whole repeat.
// `target_stride` is in units of a full repeat's results.
void reduce_groups(Instruction call, const Local& to, const Local& from, int group, int results,
                   Mask mask, int64_t repeats, int64_t target_stride, Strides source);

}  // namespace standin

namespace AscendC {

enum class ReduceOrder {
    ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX,
};

#define STANDIN_REDUCE(Name, kind)                                                                \
    template <class T = void, bool isSetMask = true>                                              \
    void Name(const standin::Local& to, const standin::Local& from, const standin::Local& work,   \
              int32_t count, bool withIndex = false) {                                            \
        standin::reduce_all(#Name, standin::Reduction::kind, to, from, work, 1 + withIndex,       \
                            count);                                                               \
    }                                                                                             \
    template <class T = void>                                                                     \
    void Name(const standin::Local& to, const standin::Local& from, const standin::Local& work,   \
              standin::Mask mask, int32_t repeats, int32_t stride, bool withIndex = false) {      \
        standin::reduce_all(#Name, standin::Reduction::kind, to, from, work, 1 + withIndex,       \
                            mask, repeats, stride);                                               \
    }

#define STANDIN_REDUCE_REPEATS(Name, defaultOrder)                                                \
    template <class T = void, bool isSetMask = true>                                              \
    void Name(const standin::Local& to, const standin::Local& from, standin::Mask mask,           \
              int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,  \
              ReduceOrder order = ReduceOrder::defaultOrder) {                                    \
        standin::reduce_groups(STANDIN_INSTRUCTION(Name, heavy), to, from, 0,                     \
                               order < ReduceOrder::ORDER_ONLY_VALUE ? 2 : 1, mask, repeats,      \
                               dstRepStride, {srcBlkStride, srcRepStride});                       \
    }

#define STANDIN_REDUCE_GROUPS(Name, group)                                                        \
    template <class T = void, bool isSetMask = true>                                              \
    void Name(const standin::Local& to, const standin::Local& from, int32_t repeats,              \
              standin::Mask mask, int32_t dstRepStride, int32_t srcBlkStride,                     \
              int32_t srcRepStride) {                                                             \
        standin::reduce_groups(STANDIN_INSTRUCTION(Name, heavy), to, from, group, 1, mask,        \
                               repeats, dstRepStride, {srcBlkStride, srcRepStride});              \
    }

STANDIN_REDUCE(ReduceSum, sum)
STANDIN_REDUCE(ReduceMax, extreme)
STANDIN_REDUCE(ReduceMin, extreme)
STANDIN_REDUCE_REPEATS(WholeReduceSum, ORDER_ONLY_VALUE)
STANDIN_REDUCE_REPEATS(WholeReduceMax, ORDER_VALUE_INDEX)
STANDIN_REDUCE_REPEATS(WholeReduceMin, ORDER_VALUE_INDEX)
STANDIN_REDUCE_GROUPS(BlockReduceSum, 8 * ONE_BLK_SIZE / from.bits)
STANDIN_REDUCE_GROUPS(BlockReduceMax, 8 * ONE_BLK_SIZE / from.bits)
STANDIN_REDUCE_GROUPS(BlockReduceMin, 8 * ONE_BLK_SIZE / from.bits)
STANDIN_REDUCE_GROUPS(PairReduceSum, 2)

#undef STANDIN_REDUCE
#undef STANDIN_REDUCE_REPEATS
#undef STANDIN_REDUCE_GROUPS

template <class T = void, bool isSetMask = true>
void RepeatReduceSum(const standin::Local& to, const standin::Local& from, int32_t repeats,
                     int32_t mask, int32_t dstBlkStride, int32_t srcBlkStride,
                     int32_t dstRepStride, int32_t srcRepStride) {
    standin::reduce_groups(STANDIN_INSTRUCTION(RepeatReduceSum, heavy), to, from, 0, 1, mask,
                           repeats, dstRepStride, {srcBlkStride, srcRepStride});
}

// Results that a reduction leaves in registers.
template <class T = int64_t>
T GetAccVal() { return standin::made_up<T>(); }
template <class T>
T GetReduceRepeatSumSpr() { return standin::made_up<T>(); }
template <class T>
void GetReduceMaxMinCount(T& value) { value = standin::made_up<T>(); }
template <class T>
void GetReduceMaxMinCount(T& value, T& index) { value = index = standin::made_up<T>(); }

}  // namespace AscendC

inline int64_t get_acc_val() { return AscendC::GetAccVal(); }
