// Vector functions. One is a single call to the vector unit, however long its loops are.
#pragma once

#include "simt.h"

// The bodies of these are marked before they are compiled, by vector_functions.py.
#define __simd_vf__
#define __simt_vf__
#define __simt_callee__

#define __simd_callee__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__ if (standin::VectorScope standin_scope; true)

namespace standin {

// A function that is launched may open a scope of its own, so only the outermost counts.
struct VectorScope {
    VectorScope() { core.counters.vector_calls += core.vector_scopes++ == 0; }
    VectorScope(const VectorScope&) = delete;
    ~VectorScope() { --core.vector_scopes; }
};

}  // namespace standin

template <auto function, class... Arguments>
void asc_vf_call(Arguments&&... arguments) {
    if constexpr ((std::is_same_v<std::decay_t<Arguments>, dim3> || ...)) {
        standin::uses_simt();
    } else {
        standin::VectorScope scope;
        function(arguments...);
    }
}

namespace AscendC {

using ::asc_vf_call;

template <auto function, class... Arguments>
void VF_CALL(Arguments&&... arguments) { asc_vf_call<function>(arguments...); }

namespace Simt {
using AscendC::VF_CALL;
}

}  // namespace AscendC
