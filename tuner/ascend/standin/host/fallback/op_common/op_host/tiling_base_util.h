// The base library's small helpers of a tiling function.
#pragma once

namespace Ops::Base {

// The stand-in has one platform at a time.
inline bool IsRegbaseSocVersion(const gert::TilingContext*) { return standin::has_registers(); }
inline bool IsRegbaseSocVersion(const gert::TilingParseContext*) {
    return standin::has_registers();
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one({1});
    return shape.IsScalar() ? one : shape;
}

}  // namespace Ops::Base
