// Runs a core under each fill, and catches what made-up values make it do.
#include "share.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "../batch.h"
#include "data.h"
#include "launch.h"
#include "queues.h"
#include "regions.h"
#include "repeats.h"
#include "system.h"

namespace standin {
namespace {

sigjmp_buf after_crash;
volatile sig_atomic_t is_in_kernel;
std::vector<int> depths_of_queues;

// No count ends in time beyond this, and a core that polls another's flag never ends at all.
constexpr int64_t MAX_MADE_UP = 4000000;

[[noreturn]] void reads_too_much() {
    uncounted("it reads over 4 million single values on a core, or waits for one to change");
}

void crash_with(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

void on_fault(int number, siginfo_t* fault, void*) {
    if (!is_in_kernel) return crash_with(number);
    if (number == SIGSEGV && (open_local_memory(fault->si_addr) || regions.open(fault->si_addr))) {
        return;
    }
    siglongjmp(after_crash, number);
}

bool catch_faults() {
    static char stack[1 << 17];  // the kernel's own may have overflowed
    const stack_t alternative{stack, 0, sizeof stack};
    sigaltstack(&alternative, nullptr);
    struct sigaction action {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) {
        sigaction(number, &action, nullptr);
    }
    signal(SIGVTALRM, [](int) { depends_on_data(); });
    return true;
}

// Returns the signal that it crashed with, or 0.
int run_core(const Arguments& arguments, int64_t index) {
    [[maybe_unused]] static const bool catches = catch_faults();
    core = {index};
    block_idx = get_block_idx(), block_num = get_block_num();
    reset_local_memory();
    reset_global_memory();
    reset_mask();
    depths_of_queues.clear();
    forget_pipe();
    const int crash = sigsetjmp(after_crash, false);
    if (!crash) {
        clear_stack();
        is_in_kernel = true;
        entry().call(arguments.data());
    }
    is_in_kernel = false;
    if (launch.is_cube_only) uses_cube();
    return crash;
}

bool is_same(const Core& a, const Core& b) {
    return a.counters == b.counters && a.accesses == b.accesses && a.addresses == b.addresses;
}

// Kernels often skip arithmetic where a factor is zero. Then the other case is the one to count.
bool only_saves_arithmetic(const Core& with_zeros, const Core& ordinary) {
    Core zero = with_zeros;
    for (auto field : {&Counters::vector_calls, &Counters::light_bytes, &Counters::heavy_bytes,
                       &Counters::scalar_accesses, &Counters::barriers}) {
        if (zero.counters.*field > ordinary.counters.*field) return false;
        zero.counters.*field = ordinary.counters.*field;
    }
    return is_same(zero, ordinary);
}

void limit_cpu_time(int64_t microseconds) {
    const itimerval limit{{0, 0}, {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

void require_same(const Arguments& arguments, const Core& ordinary, int crash) {
    if (!ordinary.made_up) return;
    // Far more than the same steps can take again, so only a loop on garbage runs out of it.
    limit_cpu_time(1000000 + 10 * ordinary.steps());
    for (Fill fill : {Fill::varying, Fill::small, Fill::falling, Fill::rising, Fill::large,
                      Fill::missing, Fill::zero}) {
        fill_with(fill, 4 * ordinary.made_up + 1000, depends_on_data);
        const auto agrees = fill == Fill::zero ? only_saves_arithmetic : is_same;
        if (run_core(arguments, ordinary.index) != crash || !agrees(core, ordinary)) {
            depends_on_data();
        }
    }
    limit_cpu_time(0);
}

}  // namespace

void note_queue(int buffers) {
    constexpr size_t MAX_QUEUES = 64;  // a kernel that resets its pipe may make them without end
    if (depths_of_queues.size() < MAX_QUEUES) depths_of_queues.push_back(buffers);
}

Share run_share(const Arguments& arguments, int64_t index) {
    fill_with(Fill::ordinary, MAX_MADE_UP, reads_too_much);
    if (const int crash = run_core(arguments, index)) {
        require_same(arguments, Core(core), crash);
        crash_with(crash);
    }
    Share share{core, local_bytes_needed(), {}, depths_of_queues};
    for (Region& region : regions.all) share.written.push_back(std::move(region.written));
    return share;
}

void require_independence(const Arguments& arguments, const Share& share) {
    require_same(arguments, share.core, 0);
}

}  // namespace standin
