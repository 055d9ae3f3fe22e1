// The base library's tests of shapes. A dimension of -1 is unknown, and so is the rank of [-2].
#pragma once

namespace Ops::Base {

template <class Rank, class Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
    const int64_t count = rank, index = axis;
    return index == 0 || (-count <= index && index < count);
}

inline bool IsUnknownRank(const gert::Shape& shape) {
    return shape.GetDimNum() == 1 && shape.GetDim(0) == -2;
}

inline void SetUnknownRank(gert::Shape& shape) { shape = gert::Shape({-2}); }

inline bool IsUnknownShape(const gert::Shape& shape) {
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        if (shape.GetDim(axis) == -1) return true;
    }
    return false;
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    if (rank < 0) return;
    shape.SetDimNum(rank);
    for (int64_t axis = 0; axis < rank; ++axis) shape.SetDim(axis, -1);
}

}  // namespace Ops::Base
