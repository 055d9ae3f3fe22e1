// Gives out the UB, and follows each buffer through its queue.
#include "queues.h"

#include <algorithm>
#include <cinttypes>

#include "launch.h"

namespace standin {
namespace {

AscendC::TPipe* current_pipe;

Local all_of_buffer(Buffer* buffer) {
    return buffer ? Local{buffer->begin, buffer, buffer->end - buffer->begin} : Local{};
}

}  // namespace

void forget_pipe() { current_pipe = nullptr; }

int64_t local_bytes_left() { return current_pipe ? current_pipe->rest().bytes : launch.ub_bytes; }

bool Queue::HasIdleBuffer() const {
    const auto is_free = [](const Buffer* buffer) { return !buffer->is_allocated; };
    return std::any_of(own_, own_ + buffers_, is_free);
}

void Queue::FreeTensor(const Local& tensor) {
    if (tensor.buffer) tensor.buffer->is_allocated = false;
}

Local Queue::allocate() {
    for (int tried = 0; tried < buffers_; ++tried) {
        Buffer* buffer = own_[next_];
        if (++next_ == buffers_) next_ = 0;
        if (buffer->is_allocated) continue;
        buffer->single = buffers_ == 1;
        buffer->is_allocated = true;
        return all_of_buffer(buffer);
    }
    violate(Limit::queue, "AllocTensor", 0, false,
            "AllocTensor finds none of a queue's %d buffers free, so it hangs", buffers_);
    return whole();
}

bool Queue::enqueue(const Local& tensor) {
    if (queued_ == MAX_BUFFERS) dequeue();
    ring_[(head_ + queued_++) % MAX_BUFFERS] = tensor.buffer;
    return true;
}

Local Queue::dequeue() {
    if (queued_ == 0) {
        violate(Limit::queue, "DeQue", 0, false, "DeQue finds a queue empty");
        return whole();
    }
    Buffer* buffer = ring_[head_];
    head_ = (head_ + 1) % MAX_BUFFERS, --queued_;
    return all_of_buffer(buffer);
}

Local Queue::whole() const { return all_of_buffer(buffers_ ? own_[0] : nullptr); }

int64_t Pool::take(int64_t bytes) {
    next_ += whole_blocks(bytes);
    claim_local(next_);
    if (next_ > end_) {
        violate(Limit::buffer, "TBufPool", next_ - end_, true,
                "a pool of %" PRId64 " bytes gives out %" PRId64, end_ - begin_, next_ - begin_);
    }
    return next_ - whole_blocks(bytes);
}

void Pool::supply(Queue& queue, int buffers, int64_t bytes) {
    require_ub(queue.source_);
    require_ub(queue.target_);
    check_range("InitBuffer", "number of buffers", buffers, Queue::MAX_BUFFERS);
    queue.buffers_ = std::min(buffers, Queue::MAX_BUFFERS);
    queue.next_ = queue.head_ = queue.queued_ = 0;
    for (int n = 0; n < queue.buffers_; ++n) {
        queue.own_[n] = new_buffer(take(bytes), whole_blocks(bytes));
    }
}

bool Pool::InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes) {
    note_queue(buffers);
    supply(queue, buffers, bytes);
    return true;
}

bool Pool::InitBuffer(Queue& buffer, uint32_t bytes) {
    supply(buffer, 1, bytes);
    return true;
}

bool Pool::InitBufPool(Pool& pool, uint32_t bytes) {
    pool.begin_ = pool.next_ = take(bytes);
    pool.end_ = next_;
    return true;
}

bool Pool::InitBufPool(Pool& pool, uint32_t bytes, const Pool& shared) {
    pool.begin_ = pool.next_ = shared.begin_;
    pool.end_ = shared.begin_ + whole_blocks(bytes);
    claim_local(pool.end_);
    return true;
}

Local Pool::rest() const {
    return {next_, nullptr, std::max<int64_t>(launch.ub_bytes - next_, 0)};
}

}  // namespace standin

AscendC::TPipe::TPipe() { standin::current_pipe = this; }

void AscendC::TPipe::Reset() {
    Pool::Reset();
    standin::release_buffers();
}

AscendC::TPipe* GetTPipePtr() { return standin::current_pipe; }
