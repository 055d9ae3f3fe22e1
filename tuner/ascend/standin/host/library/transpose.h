// The temporary memory and the tiling of Transpose, which older code calls ConfusionTranspose.
#pragma once

#include <cstring>
#include <initializer_list>

#include "tiling_data.h"
#include "vector_unit.h"

namespace standin {

inline constexpr uint32_t fractal_elements = 16 * 16;

// The kernel's TransposeType, which the host passes as a number.
enum class Transposition : uint32_t {
    nz_to_nd_0213 = 1,
    nz_to_nz_0213 = 2,
    nz_to_nz_split_heads = 3,
    nz_to_nd_split_heads = 4,
    nz_to_nd_join_heads = 5,
    nz_to_nz_join_heads = 6,
    matrix = 7,
    nd_021 = 13,
    nd_102 = 14,
    nd_210 = 15,
};

// The fields are numbered, and each kind of transposition gives the first few a meaning.
inline void set_parameters(ConfusionTransposeTilingResult result,
                           std::initializer_list<uint32_t> values) {
    auto tiling = result.get();
    std::memcpy(static_cast<void*>(&tiling), values.begin(), values.size() * sizeof(uint32_t));
    result.set(tiling);
}

// The shape is [B, A1, A2, A3].
inline void tile_0213(const ge::Shape& shape, uint32_t space, uint32_t type_size,
                      ConfusionTransposeTilingResult result) {
    const uint32_t a1 = dim(shape, 1);
    const uint32_t a2 = round_up(dim(shape, 2), 16), a3 = round_up(dim(shape, 3), 16);
    const uint32_t held = round_down(space / type_size, fractal_elements), needed = a2 * 16;
    const uint32_t rounds = needed / held;
    set_parameters(result, {block_bytes / type_size, dim(shape, 0), a1, a3, a2, a3 / 16, held,
                            held / 16, needed, rounds, needed % held, a2 * a3, a1 * a2 * a3,
                            a1 * a3, a1 * 16, held / 16 * rounds * a1 * a3});
}

// The shape is [B, N, S, H / N]: N heads of a hidden size H, for a sequence of S.
inline void tile_heads(Transposition kind, const ge::Shape& shape, uint32_t type_size,
                       ConfusionTransposeTilingResult result) {
    const uint32_t block = block_bytes / type_size;
    const uint32_t b = dim(shape, 0), n = dim(shape, 1), head = dim(shape, 3), h = n * head;
    const uint32_t s16 = round_up(dim(shape, 2), 16);
    const uint32_t h16 = round_up(h, 16), head16 = round_up(head, 16);
    const uint32_t split = n * head16 * s16, joined = h16 * s16;
    if (kind == Transposition::nz_to_nz_split_heads) {
        set_parameters(result, {block, b, n, head, 16 / block, h, h16 / 16, s16 / 16, h16, s16,
                                head16 / 16, head16, head16 - head, s16 * 16, n * head16 / 16,
                                split, joined});
    } else if (kind == Transposition::nz_to_nd_split_heads) {
        set_parameters(result, {block, b, n, head, h, h16 / 16, s16 / 16, head16 / 16, head16,
                                head16 - head, s16 * 16, n * head16 / 16, s16 * head16,
                                head16 * 16, head16 * block, split, joined, 16 / block});
    } else {
        set_parameters(result, {block, b, n, head, h, h16 / 16, s16 / 16, head16 / 16, h16,
                                s16 * 16, h16 * 16, h16 * block, split, joined, 16 / block});
    }
}

}  // namespace standin

namespace AscendC {

inline void GetTransposeMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, uint32_t kind,
                                      uint32_t& max, uint32_t& min) {
    using namespace standin;
    switch (static_cast<Transposition>(kind)) {
        case Transposition::nz_to_nd_0213:
        case Transposition::nz_to_nz_0213:
            max = round_up(dim(shape, 2), 16) * 16 * type_size;
            min = fractal_elements * type_size;
            break;
        case Transposition::nz_to_nz_split_heads:
        case Transposition::nz_to_nd_split_heads:
        case Transposition::nz_to_nd_join_heads:
        case Transposition::nz_to_nz_join_heads:
            max = min = 2 * fractal_elements * type_size;
            break;
        case Transposition::matrix:
        case Transposition::nd_021:
        case Transposition::nd_102:
        case Transposition::nd_210:
            max = min = 0;
    }
}

inline void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& shape, uint32_t,
                                                uint32_t type_size,
                                                standin::ConfusionTransposeTilingResult result) {
    using namespace standin;
    const uint32_t block = block_bytes / type_size, rows = dim(shape, 0), row = dim(shape, 1);
    set_parameters(result, {block, rows, row, rows / 16, rows, row / block});
}

inline void GetTransposeTilingInfo(const ge::Shape& shape, uint32_t space, uint32_t type_size,
                                   uint32_t number,
                                   standin::ConfusionTransposeTilingResult result) {
    using namespace standin;
    switch (const auto kind = static_cast<Transposition>(number)) {
        case Transposition::nz_to_nd_0213:
        case Transposition::nz_to_nz_0213:
            return tile_0213(shape, space, type_size, result);
        case Transposition::nz_to_nz_split_heads:
        case Transposition::nz_to_nd_split_heads:
        case Transposition::nz_to_nd_join_heads:
        case Transposition::nz_to_nz_join_heads:
            return tile_heads(kind, shape, type_size, result);
        case Transposition::matrix:
            return GetConfusionTransposeOnlyTilingInfo(shape, space, type_size, result);
        case Transposition::nd_021:
        case Transposition::nd_102:
        case Transposition::nd_210:
            if (shape.GetDimNum() == 3) {
                set_parameters(result, {dim(shape, 0), dim(shape, 1), dim(shape, 2)});
            } else if (shape.GetDimNum() == 2 && kind == Transposition::nd_021) {
                set_parameters(result, {1, dim(shape, 0), dim(shape, 1)});
            }
    }
}

inline void GetConfusionTransposeMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size,
                                               uint32_t kind, uint32_t& max, uint32_t& min) {
    GetTransposeMaxMinTmpSize(shape, type_size, kind, max, min);
}

inline void GetConfusionTransposeTilingInfo(const ge::Shape& shape, uint32_t space,
                                            uint32_t type_size, uint32_t kind,
                                            standin::ConfusionTransposeTilingResult result) {
    GetTransposeTilingInfo(shape, space, type_size, kind, result);
}

}  // namespace AscendC
