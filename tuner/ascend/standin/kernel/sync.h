// Barriers, events, syncs between cores, and atomic copies. Only full barriers and syncs cost.
#pragma once

#include "tensors.h"

enum event_t {
    EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7,
};
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

inline void pipe_barrier(pipe_t pipe) { standin::core.counters.barriers += pipe == PIPE_ALL; }
inline void set_flag(pipe_t, pipe_t, int) {}
inline void wait_flag(pipe_t, pipe_t, int) {}
inline void dsb(mem_dsb_t) {}
inline void asc_dcci_entire_out() {}
inline void set_atomic_none() { standin::core.atomic = false; }
inline void set_atomic_add() { standin::core.atomic = true; }

namespace AscendC {

enum class HardEvent : uint8_t {
    MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V,
    MTE3_MTE1, MTE1_MTE3, MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3,
    S_V, V_S, S_MTE2, MTE2_S, S_MTE3, MTE3_S, MTE2_FIX, FIX_MTE2, FIX_S, M_S, FIX_MTE3,
    MTE1_FIX, FIX_MTE1, FIX_FIX, FIX_V, V_FIX, MAX,
};
enum class MemDsbT { ALL, DDR, UB, SEQ };
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

using TEventID = int8_t;
using MutexID = uint8_t;

template <pipe_t pipe>
void PipeBarrier() { standin::core.counters.barriers += pipe == PIPE_ALL; }
template <HardEvent>
void SetFlag(int32_t) {}
template <HardEvent>
void WaitFlag(int32_t) {}
template <MemDsbT>
void DataSyncBarrier() {}

template <pipe_t, pipe_t>
struct TQueSync {
    void SetFlag(TEventID) {}
    void WaitFlag(TEventID) {}
};

struct Mutex {
    template <pipe_t>
    static void Lock(MutexID) {}
    template <pipe_t>
    static void Unlock(MutexID) {}
};
inline MutexID AllocMutexID() { return 0; }
inline void ReleaseMutexID(MutexID) {}

template <bool isAIVOnly = true>
void SyncAll() {
    ++standin::core.counters.syncs;
    ++standin::core.full_syncs;
}

// These wait on flags in global memory, and may leave some cores out.
template <bool isAIVOnly = true>
void SyncAll(const standin::Global&, const standin::Local&, int32_t cores = 0) {
    ++standin::core.counters.syncs;
}
template <bool isAIVOnly = true>
void IBSet(const standin::Global&, const standin::Local&, int32_t block, int32_t event) {}
template <bool isAIVOnly = true>
void IBWait(const standin::Global&, const standin::Local&, int32_t block, int32_t event) {
    ++standin::core.counters.syncs;
}
inline void InitDetermineComputeWorkspace(const standin::Global&, const standin::Local&) {}
inline void NotifyNextBlock(const standin::Global&, const standin::Local&) {}
inline void WaitPreBlock(const standin::Global&, const standin::Local&) {
    standin::uncounted("it makes its cores take turns, which is not modelled");
}

// Modes 0 and 1 are among vector cores. A flag that no vector core has set is the cube's.
template <uint8_t mode, pipe_t>
void CrossCoreSetFlag(uint16_t flag) {
    if (mode > 1) standin::uses_cube();
    standin::core.flags_set |= 1u << flag % 32;
}
template <uint8_t mode = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t flag) {
    if (!(standin::core.flags_set & 1u << flag % 32)) standin::uses_cube();
    ++standin::core.counters.syncs;
}

template <class T = void>
void SetAtomicAdd() { standin::core.atomic = true; }
template <class T = void>
void SetAtomicMax() { standin::core.atomic = true; }
template <class T = void>
void SetAtomicMin() { standin::core.atomic = true; }
template <class T>
void SetAtomicType() {}
inline void SetAtomicNone() { standin::core.atomic = false; }
inline void DisableDmaAtomic() { SetAtomicNone(); }

template <class T, CacheLine, DcciDst = DcciDst::CACHELINE_OUT, class Tensor>
void DataCacheCleanAndInvalid(const Tensor&) {}
template <class T = void, class Offset>
void DataCachePreload(const standin::Global&, Offset) {}
inline void ICachePreLoad(int64_t) {}

}  // namespace AscendC
