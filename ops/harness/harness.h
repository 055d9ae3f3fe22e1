// What every launcher shares: take the device, launch once for the check, then time.
#pragma once

#include "origin.h"
#include "tensor.h"

namespace harness {

constexpr int WARM_UP_LAUNCHES = 5;
constexpr int TIMED_LAUNCHES = 25;

// A kernel has `prepare()` for the host's work before each launch, which is not timed, and
// `launch(stream)`. Make the device first, so that it outlives the tensors.
class Device {
  public:
    Device() {
        const int64_t id = number(variable("TUNER_DEVICE"), "TUNER_DEVICE");
        if (id > INT32_MAX) fail("TUNER_DEVICE is too large");
        id_ = id;
        MUST(aclInit, nullptr);
        MUST(aclrtSetDevice, id_);
        MUST(aclrtCreateStream, &stream_);
    }

    Device(const Device&) = delete;

    // The times come last of all. A profiler hides the exit status, so they also mark a pass.
    ~Device() {
        MUST(aclrtDestroyStream, stream_);
        MUST(aclrtResetDevice, id_);
        check(aclFinalize(), "aclFinalize");
        std::printf("calls=%d\n", calls_);
        for (float ms : times_ms_) std::printf("time_us=%.3f\n", ms * 1e3);
        if (std::fflush(stdout) != 0) fail("the times cannot be written");
    }

    aclrtStream stream() const { return stream_; }

    template <class Kernel>
    void run(Kernel& kernel) {
        kernel.prepare();
        kernel.launch(stream_);
        ++calls_;
        MUST(aclrtSynchronizeStream, stream_);
        // run.sh wants only the log of one call, whose kernel may not have run.
        if (std::getenv("TUNER_PLAN_ONLY")) std::_Exit(std::fflush(nullptr) != 0);
    }

    template <class Kernel>
    void time(Kernel& kernel) {
        aclrtEvent events[TIMED_LAUNCHES][2];
        for (auto& pair : events)
            for (aclrtEvent& event : pair) MUST(aclrtCreateEvent, &event);
        for (int i = 0; i < WARM_UP_LAUNCHES; ++i) run(kernel);
        // No wait in between: while the device is busy, the host's dispatch stays out of a time.
        for (auto& [start, end] : events) {
            kernel.prepare();
            MUST(aclrtRecordEvent, start, stream_);
            kernel.launch(stream_);
            ++calls_;
            MUST(aclrtRecordEvent, end, stream_);
        }
        MUST(aclrtSynchronizeStream, stream_);
        for (auto& [start, end] : events) {
            MUST(aclrtEventElapsedTime, &times_ms_.emplace_back(), start, end);
            MUST(aclrtDestroyEvent, start);
            MUST(aclrtDestroyEvent, end);
        }
    }

  private:
    int32_t id_;
    aclrtStream stream_;
    int calls_ = 0;
    Values times_ms_;
};

}  // namespace harness
