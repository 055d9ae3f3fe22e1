// The base library's arithmetic. A divisor of zero gives a value here, as it does there.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

template <class T>
std::enable_if_t<std::is_integral_v<T>, T> FloorDiv(T n, T divisor) {
    return divisor == 0 ? n : n / divisor;
}

template <class T>
std::enable_if_t<std::is_integral_v<T>, T> FloorAlign(T n, T unit) {
    return unit == 0 ? 0 : n - n % unit;
}

template <class T>
std::enable_if_t<std::is_arithmetic_v<T>, T> CeilDiv(T n, T divisor) {
    if (divisor == 0) return n;
    return n / divisor + (n % divisor != 0 && (n < 0) == (divisor < 0));
}

// It saturates.
template <class T>
std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T n, T unit) {
    constexpr T most = std::numeric_limits<T>::max();
    if (unit == 0) return 0;
    const T units = CeilDiv(n, unit);
    return units > most / unit ? most : units * unit;
}

// The real one finds an infinity equal to any number of its sign.
template <class T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b) {
    if (std::isunordered(a, b)) return false;
    if (std::isfinite(a) && std::isfinite(b)) {
        return std::abs(a - b) <= std::numeric_limits<T>::epsilon();
    }
    return std::signbit(a) == std::signbit(b);
}

inline uint64_t LastPow2(uint64_t n) { return uint64_t{1} << (63 - __builtin_clzll(n | 1)); }

struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0;
    int64_t splitTailFactor = 0;
};

}  // namespace Ops::Base

namespace standin {

inline Ops::Base::SplitResult split_into(int64_t length, int64_t part) {
    const int64_t count = Ops::Base::CeilDiv(length, part);
    return {static_cast<int32_t>(count), part, length - (count - 1) * part};
}

}  // namespace standin

namespace Ops::Base {

inline bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result) {
    if (length <= 0 || parts <= 0) return false;
    result = standin::split_into(length, CeilDiv<int64_t>(length, parts));
    return true;
}

// A single part counts as the tail alone.
inline bool SplitIntoEqualByFactor(int64_t length, int32_t part, SplitResult& result) {
    if (length <= 0 || part <= 0) return false;
    result = standin::split_into(length, part);
    if (result.splitCount == 1) result.splitFactor = 0;
    return true;
}

uint32_t MurmurHash(const void* data, uint32_t size, uint32_t seed = 271828);

}  // namespace Ops::Base
