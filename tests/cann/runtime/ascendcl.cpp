// libascendcl: one device with one stream, in host memory, and a clock that only launches move.
// It is strict where a real device would silently give stale data.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "stand_in.h"

using namespace stand_in;

namespace {

struct Block {
    char* start;
    size_t bytes;
};

struct Event {
    double at_us;
    int epoch;
};

bool initialised, is_deterministic;
int device = -1, stream_token, synchronisations;
double clock_us;
char message[200];
std::vector<Block> blocks;
std::vector<Launch> queue;
size_t finished;

int refuse(const char* call, const char* cause) {
    std::snprintf(message, sizeof message, "EZ9999: %s: %s", call, cause);
    return 507000;
}

// A kernel is computed only once memory is used again, so launches that are only timed are free.
void compute_finished() {
    for (size_t i = 0; i < finished; ++i) queue[i].kernel(queue[i]);
    queue.erase(queue.begin(), queue.begin() + finished);
    finished = 0;
}

}  // namespace

#define REQUIRE(condition)                                         \
    if (broken(__func__)) return refuse(__func__, "told to fail"); \
    if (!(condition)) return refuse(__func__, #condition)

bool stand_in::broken(const char* call) {
    const char* fault = std::getenv("STAND_IN_FAULT");
    return fault && std::strcmp(fault, call) == 0;
}

int64_t stand_in::covered(int64_t count) {
    return broken("unwritten") ? 0 : count - broken("tail");
}

bool stand_in::deterministic() { return is_deterministic; }

bool stand_in::on_device(const void* memory, size_t bytes) {
    const char* start = static_cast<const char*>(memory);
    for (const Block& block : blocks)
        if (block.start <= start && start + bytes <= block.start + block.bytes) return true;
    return false;
}

bool stand_in::logs(int level) {
    const char *least = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
    const char* shown = std::getenv("ASCEND_SLOG_PRINT_TO_STDOUT");
    return least && std::atoi(least) <= level && shown && *shown == '1' && !broken("log");
}

int stand_in::enqueue(const Launch& launch, aclrtStream stream) {
    REQUIRE(stream == &stream_token);
    queue.push_back(launch);
    clock_us += launch.duration_us + (logs(1) ? 500 : 0);
    const char* log = std::getenv("STAND_IN_LAUNCHES");
    if (!log || !*log) return 0;
    FILE* file = std::fopen(log, "a");
    REQUIRE(file);
    std::fprintf(file, "%s %.3f %ld %d\n", launch.name, launch.duration_us, launch.blocks, device);
    return std::fclose(file);
}

aclError aclrtLaunchKernelWithHostArgs(const void* function, uint32_t, aclrtStream stream, void*,
                                       void*, size_t, aclrtPlaceHolderInfo*, size_t) {
    return enqueue(*static_cast<const Launch*>(function), stream);
}

const char* aclGetRecentErrMsg() { return *message ? message : nullptr; }

aclError aclInit(const char*) {
    REQUIRE(!initialised);
    initialised = true;
    return 0;
}

aclError aclFinalize() {
    REQUIRE(initialised && device < 0);
    return 0;
}

aclError aclrtSetDevice(int32_t id) {
    REQUIRE(initialised && 0 <= id && id < 64);
    device = id;
    return 0;
}

aclError aclrtResetDevice(int32_t id) {
    REQUIRE(id == device && blocks.empty());
    device = -1;
    return 0;
}

aclError aclrtSetSysParamOpt(aclSysParamOpt option, int64_t value) {
    REQUIRE(option == ACL_OPT_DETERMINISTIC);
    is_deterministic = value;
    return 0;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt option, int64_t) {
    REQUIRE(device >= 0 && option == ACL_OPT_DETERMINISTIC);
    return 0;
}

aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy) {
    REQUIRE(device >= 0 && bytes > 0 && (*memory = std::calloc(bytes, 1)));
    blocks.push_back({static_cast<char*>(*memory), bytes});
    return 0;
}

aclError aclrtFree(void* memory) {
    auto block = blocks.begin();
    while (block != blocks.end() && block->start != memory) ++block;
    REQUIRE(block != blocks.end() && finished == queue.size());
    // A launcher frees only once it has read all that it will.
    queue.clear();
    finished = 0;
    blocks.erase(block);
    std::free(memory);
    return 0;
}

aclError aclrtMemset(void* memory, size_t room, int32_t value, size_t bytes) {
    REQUIRE(bytes <= room && on_device(memory, bytes));
    compute_finished();
    std::memset(memory, value, bytes);
    return 0;
}

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind) {
    const bool upload = kind == ACL_MEMCPY_HOST_TO_DEVICE;
    REQUIRE(bytes <= room && on_device(to, bytes) == upload && on_device(from, bytes) != upload);
    compute_finished();
    std::memcpy(to, from, bytes);
    return 0;
}

aclError aclrtCreateStream(aclrtStream* stream) {
    REQUIRE(device >= 0);
    *stream = &stream_token;
    return 0;
}

aclError aclrtDestroyStream(aclrtStream stream) {
    REQUIRE(stream == &stream_token && finished == queue.size());
    return 0;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    REQUIRE(stream == &stream_token);
    finished = queue.size();
    ++synchronisations;
    return 0;
}

aclError aclrtCreateEvent(aclrtEvent* event) {
    REQUIRE(device >= 0);
    *event = new Event{0, INT32_MAX};
    return 0;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    REQUIRE(event);
    delete static_cast<Event*>(event);
    return 0;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    REQUIRE(event && stream == &stream_token);
    *static_cast<Event*>(event) = {clock_us, synchronisations};
    return 0;
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
    const Event *first = static_cast<Event*>(start), *last = static_cast<Event*>(end);
    REQUIRE(first->epoch < synchronisations && last->epoch < synchronisations);
    *ms = (last->at_us - first->at_us) / 1000;
    return 0;
}
