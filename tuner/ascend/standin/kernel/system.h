// What a kernel can ask about its core and its launch, and how it declares its type.
#pragma once

#include "core.h"
#include "data.h"
#include "launch.h"
#include "modes.h"

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1, KERNEL_TYPE_MIX_AIC_1_2, KERNEL_TYPE_AICORE, KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE, KERNEL_TYPE_MIX_VECTOR_CORE, KERNEL_TYPE_MAX,
};

namespace standin {

// The type for one tiling key holds over the default, whichever comes first.
inline void declare_type(KernelMetaType type, bool is_for_key) {
    if (launch.is_typed_for_key && !is_for_key) return;
    launch.is_typed_for_key = is_for_key;
    launch.cores_per_block = type == KERNEL_TYPE_MIX_AIC_1_2 ? 2 : 1;
    launch.is_cube_only = type == KERNEL_TYPE_AIC_ONLY || type == KERNEL_TYPE_MIX_AIC_1_0;
}

// The device compiler's variables.
namespace builtins {
inline int64_t block_idx, block_num;
}

}  // namespace standin

using namespace standin::builtins;

#define KERNEL_TASK_TYPE_DEFAULT(type) standin::declare_type(type, false);
#define KERNEL_TASK_TYPE(key, type) \
    TILING_KEY_IS(key) ? standin::declare_type(type, true) : void();

namespace AscendC {

// Only the vector side of a mixed kernel is compiled.
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

}  // namespace AscendC

constexpr int32_t g_coreType = AscendC::AIV;
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV

inline int64_t get_block_idx() { return standin::core.index / standin::launch.cores_per_block; }
inline int64_t get_block_num() { return standin::launch.block_dim; }
inline int64_t get_subblockid() { return standin::core.index % standin::launch.cores_per_block; }
inline int64_t get_subblockdim() { return standin::launch.cores_per_block; }
inline uint8_t* GetSysWorkSpacePtr() { return standin::launch.workspace; }

namespace AscendC {

using ::g_coreType;
using ::GetSysWorkSpacePtr;

#if __CCE_AICORE__ == 310
constexpr uint32_t TOTAL_UB_SIZE = 248 * 1024, TOTAL_VEC_LOCAL_SIZE = 248 * 1024;
#elif __CCE_AICORE__ == 220
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024, TOTAL_VEC_LOCAL_SIZE = 184 * 1024;
#else
constexpr uint32_t TOTAL_UB_SIZE = 256 * 1024, TOTAL_VEC_LOCAL_SIZE = 248 * 1024;
#endif
constexpr uint32_t TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = TOTAL_VEC_LOCAL_SIZE;

inline int64_t GetBlockIdx() { return standin::core.index; }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return standin::launch.ub_bytes; }

// The framework has set the system's workspace before the kernel starts.
inline uint8_t* GetUserWorkspace(uint8_t*) { return standin::launch.workspace; }
inline void SetSysWorkspace(uint8_t*) {}
inline void SetSysWorkspaceForce(uint8_t*) {}
inline int64_t GetSystemCycle() { return standin::made_up_integer(); }
inline void InitSocState() {}
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

[[noreturn]] inline void Trap() { __builtin_trap(); }

// Prints show nothing.
template <class... Arguments>
void printf(const char*, const Arguments&...) {}
template <class... Arguments>
void PRINTF(const char*, const Arguments&...) {}
template <class... Arguments>
void DumpTensor(const Arguments&...) {}
template <class... Arguments>
void DumpAccChkPoint(const Arguments&...) {}

}  // namespace AscendC
