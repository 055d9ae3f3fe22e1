// LerpClamp's kernel: each core streams its share through the UB, a tile at a time.

#include "kernel_operator.h"
#include "lerp_clamp_tiling_data.h"

using namespace AscendC;

template <typename T>
class LerpClampKernel {
public:
    __aicore__ inline LerpClampKernel(TPipe& pipe, GM_ADDR start, GM_ADDR end, GM_ADDR y,
                                      const LerpClampTilingData& tiling)
        : tile_(tiling.tileElements), weight_(static_cast<T>(tiling.weight)) {
        const int64_t first = GetBlockIdx() * tiling.coreElements;
        share_ = Least(tiling.coreElements, tiling.elements - first);
        start_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(start) + first, share_);
        end_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(end) + first, share_);
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + first, share_);
        pipe.InitBuffer(startQueue_, BUFFER_NUM, tile_ * sizeof(T));
        pipe.InitBuffer(endQueue_, BUFFER_NUM, tile_ * sizeof(T));
        pipe.InitBuffer(yQueue_, BUFFER_NUM, tile_ * sizeof(T));
    }

    __aicore__ inline void Process() {
        for (int64_t offset = 0; offset < share_; offset += tile_) {
            const auto count = static_cast<int32_t>(Least(tile_, share_ - offset));
            // DataCopyPad moves exactly these bytes, so a ragged tail stays inside its tensor.
            const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
            CopyIn(startQueue_, start_[offset], copy);
            CopyIn(endQueue_, end_[offset], copy);
            Compute(count);
            CopyOut(y_[offset], copy);
        }
    }

private:
    using InputQueue = TQue<TPosition::VECIN, 1>;

    __aicore__ static inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }

    __aicore__ inline void CopyIn(InputQueue& queue, const GlobalTensor<T>& source,
                                  const DataCopyExtParams& copy) {
        LocalTensor<T> tile = queue.AllocTensor<T>();
        DataCopyPad(tile, source, copy, DataCopyPadExtParams<T>{false, 0, 0, 0});
        queue.EnQue(tile);
    }

    __aicore__ inline void Compute(int32_t count) {
        LocalTensor<T> start = startQueue_.DeQue<T>();
        LocalTensor<T> end = endQueue_.DeQue<T>();
        LocalTensor<T> y = yQueue_.AllocTensor<T>();
        Sub(y, end, start, count);
        PipeBarrier<PIPE_V>();
        Muls(y, y, weight_, count);
        PipeBarrier<PIPE_V>();
        Add(y, y, start, count);
        PipeBarrier<PIPE_V>();
        Maxs(y, y, static_cast<T>(0.0f), count);
        PipeBarrier<PIPE_V>();
        Mins(y, y, static_cast<T>(1.0f), count);
        yQueue_.EnQue(y);
        startQueue_.FreeTensor(start);
        endQueue_.FreeTensor(end);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<T>& target, const DataCopyExtParams& copy) {
        LocalTensor<T> tile = yQueue_.DeQue<T>();
        DataCopyPad(target, tile, copy);
        yQueue_.FreeTensor(tile);
    }

    InputQueue startQueue_, endQueue_;
    TQue<TPosition::VECOUT, 1> yQueue_;
    GlobalTensor<T> start_, end_, y_;
    int64_t share_;
    int64_t tile_;
    T weight_;
};

extern "C" __global__ __aicore__ void lerp_clamp(GM_ADDR start, GM_ADDR end, GM_ADDR y,
                                                 GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(LerpClampTilingData);
    GET_TILING_DATA_WITH_STRUCT(LerpClampTilingData, data, tiling);
    TPipe pipe;
    LerpClampKernel<DTYPE_START>(pipe, start, end, y, data).Process();
}
