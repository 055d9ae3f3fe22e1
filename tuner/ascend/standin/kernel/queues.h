// TPipe and the pools, which give out the UB, and the queues and buffers that hold it.
#pragma once

#include "sync.h"
#include "tensors.h"

namespace standin {

class Queue {
public:
    static constexpr int MAX_BUFFERS = 64;

    Queue(AscendC::TPosition source, AscendC::TPosition target, int depth)
        : source_(source), target_(target), depth_(depth) {}

    bool HasTensorInQue() const { return queued_ > 0; }
    int32_t GetTensorCountInQue() const { return queued_; }
    bool VacantInQue() const { return queued_ < depth_; }
    bool HasIdleBuffer() const;
    void FreeAllEvent() {}
    void FreeTensor(const Local& tensor);

protected:
    Local allocate();
    bool enqueue(const Local& tensor);
    Local dequeue();
    Local whole() const;

private:
    friend class Pool;

    AscendC::TPosition source_, target_;
    int depth_;
    int buffers_ = 0, next_ = 0, head_ = 0, queued_ = 0;
    Buffer* own_[MAX_BUFFERS];
    Buffer* ring_[MAX_BUFFERS];
};

// A range of the UB, given out from its start.
class Pool {
public:
    bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes);
    bool InitBuffer(Queue& buffer, uint32_t bytes);
    bool InitBufPool(Pool& pool, uint32_t bytes);
    bool InitBufPool(Pool& pool, uint32_t bytes, const Pool& shared);
    void Reset() { next_ = begin_; }

    // What is not yet given out, for a call's temporary values.
    Local rest() const;

private:
    int64_t take(int64_t bytes);
    void supply(Queue& queue, int buffers, int64_t bytes);

    int64_t begin_ = 0, next_ = 0, end_ = INT64_MAX;
};

// InitBuffer has given a queue this many buffers.
void note_queue(int buffers);
void forget_pipe();

}  // namespace standin

namespace AscendC {

enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };

struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition source, TPosition target, int32_t depth, auto config = 0>
class TQueBind : public standin::Queue {
public:
    TQueBind() : Queue(source, target, depth) {}

    template <class T>
    LocalTensor<T> AllocTensor() { return LocalTensor<T>(allocate()); }
    template <class T>
    void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }
    template <class T = void>
    bool EnQue(const standin::Local& tensor) { return enqueue(tensor); }
    template <TPosition, TPosition, class T = void>
    bool EnQue(const standin::Local& tensor) { return enqueue(tensor); }
    template <class T>
    LocalTensor<T> DeQue() { return LocalTensor<T>(dequeue()); }
    template <TPosition, TPosition, class T>
    LocalTensor<T> DeQue() { return DeQue<T>(); }
    template <class T>
    void DeQue(LocalTensor<T>&) { dequeue(); }
    template <class T = void>
    void FreeTensor(const standin::Local& tensor) { Queue::FreeTensor(tensor); }
};

template <TPosition position, int32_t depth, auto config = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth,
                             config> {};

template <TPosition position = TPosition::LCM>
class TBuf : public standin::Queue {
public:
    TBuf() : Queue(position, position, 0) {}

    template <class T>
    LocalTensor<T> Get() const { return LocalTensor<T>(whole()); }
    template <class T>
    LocalTensor<T> Get(uint32_t elements) const { return GetWithOffset<T>(elements, 0); }
    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t offset) const {
        LocalTensor<T> tensor(whole());
        tensor.offset += offset;
        tensor.SetSize(elements);
        return tensor;
    }

    // A TBuf has a queue's calls too, which do nothing.
    template <class T>
    LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <class T>
    LocalTensor<T> DeQue() const { return Get<T>(); }
    template <class T = void>
    void EnQue(const standin::Local&) const {}
    template <class T = void>
    void FreeTensor(const standin::Local&) const {}
};

template <TPosition position, uint32_t buffers = 4>
class TBufPool : public standin::Pool {};

class TPipe : public standin::Pool {
public:
    TPipe();

    void Init() { Reset(); }
    void Reset();
    void Destroy() { Reset(); }

    template <HardEvent = HardEvent::MAX>
    TEventID FetchEventID(HardEvent = HardEvent::MAX) { return 0; }
    template <HardEvent>
    TEventID AllocEventID() { return 0; }
    template <HardEvent>
    void ReleaseEventID(TEventID) {}
};

}  // namespace AscendC

AscendC::TPipe* GetTPipePtr();

namespace AscendC {

using ::GetTPipePtr;

template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(GetTPipePtr()->rest());
    return true;
}

}  // namespace AscendC
