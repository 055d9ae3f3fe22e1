// The base library's integer arithmetic for kernels.
#pragma once

namespace Ops::Base {

template <class T>
T FloorDiv(T a, T b) { return a / b; }

template <class T>
T FloorAlign(T a, T b) { return a / b * b; }

// In 64 bits without a sign, as the library does, so that the sum does not overflow.
template <class T>
T CeilDiv(T a, T b) {
    const auto divisor = static_cast<uint64_t>(b);
    return static_cast<T>((static_cast<uint64_t>(a) + divisor - 1) / divisor);
}

template <class T>
T CeilAlign(T a, T b) { return CeilDiv(a, b) * b; }

}  // namespace Ops::Base
