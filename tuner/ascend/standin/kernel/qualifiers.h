// The device compiler's qualifiers and built-in names, as a host compiler must see them.
#pragma once

#include <cstdint>

#define __global__
#define __aicore__
#define __host_aicore__
#define __host__
#define __vector__
#define __cube__
#define __mix__(...)
#define __schedmode__(...)
#define __forceinline__ inline
#define __sync_alias__
#define __sync_noalias__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)

#define __gm__
#define __ubuf__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __BLOCK_LOCAL__

#define __fp16 half
#define __bf16 bfloat16_t

#define GM_ADDR __gm__ uint8_t*

#define PRELOAD(length)
#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))

// A release build for the device drops these too.
#define ASSERT(...)
#define ASSERT_MSG(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#define ascendc_assert(...)
#undef assert
#define assert(...)
