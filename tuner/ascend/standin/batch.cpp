// Reads jobs from standard input and answers each in a fork, so that a crash costs one request.
//
// The first line has the CPU seconds that a request may take. A job is a line with its number of
// requests and its NAME=VALUE words, and then those requests. A reply that starts with ! is a
// failure, as a JSON list of its kind and its cause.
#include "batch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <vector>

namespace standin {
namespace batch {

constexpr rlim_t kMaxHeapBytes = rlim_t{1} << 30;
constexpr unsigned kIdleSeconds = 30;  // for code that sleeps, and so uses no CPU time

// Plain data alone, as it is set before any static initialiser runs.
struct Job {
    const std::string* requests;
    size_t count;
    volatile size_t* answered;  // shared with the parent
    double seconds;
    int replies;
} job;

void reply(std::string line) {
    line += '\n';
    for (size_t sent = 0; sent < line.size();) {
        const ssize_t count = write(job.replies, line.data() + sent, line.size() - sent);
        if (count < 0) _exit(1);
        sent += count;
    }
    *job.answered = *job.answered + 1;
}

void fail(const char* kind, const std::string& cause) {
    reply("![" + standin::quoted(kind) + "," + standin::quoted(cause) + "]");
}

void start_timer() {
    const auto micros = static_cast<long>(job.seconds * 1e6);
    const itimerval limit{{0, 0}, {micros / 1000000, micros % 1000000}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    alarm(kIdleSeconds + 10 * static_cast<unsigned>(job.seconds));
}

void report_end(int status) {
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGPROF || signal == SIGALRM) {
        char cause[64];
        snprintf(cause, sizeof cause, "did not end within %.3g s", job.seconds);
        fail("timeout", cause);
        while (*job.answered < job.count) fail("cut", "was not asked, after a timeout");
    } else if (signal == SIGFPE) {
        fail("crash", "divided by zero");
    } else if (signal) {
        fail("crash", std::string("crashed (") + strsignal(signal) + ")");
    } else {
        fail("crash", "exited with status " + std::to_string(WEXITSTATUS(status)));
    }
}

// Empty at the end of the input. It is read a job at a time, as a fork costs by the memory in use.
std::string read_line() {
    static char* buffer;
    static size_t capacity;
    const ssize_t length = getline(&buffer, &capacity, stdin);
    return length > 0 ? std::string(buffer, length - 1) : std::string();
}

void isolate() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    rlimit heap;
    getrlimit(RLIMIT_DATA, &heap);
    if (heap.rlim_cur > kMaxHeapBytes) heap.rlim_cur = kMaxHeapBytes;
    setrlimit(RLIMIT_DATA, &heap);
    job.replies = dup(1);  // what the operator prints must not spoil them
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, 1);
    dup2(nowhere, 2);
}

// Returns only in a fork, whose static initialisers then see the job's values.
__attribute__((constructor(101))) void fork_for_each_job() {
    isolate();
    job.answered = static_cast<size_t*>(
        mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    job.seconds = strtod(read_line().c_str(), nullptr);
    auto& heading = *new std::string;  // both outlive this call, in the fork
    auto& requests = *new std::vector<std::string>;
    while (!(heading = read_line()).empty()) {
        char* values;
        requests.resize(job.count = strtoul(heading.data(), &values, 10));
        for (std::string& request : requests) request = read_line();
        job.requests = requests.data();
        for (*job.answered = 0; *job.answered < job.count;) {
            const size_t before = *job.answered;
            const pid_t child = fork();
            if (child < 0) _exit(1);
            if (child == 0) {
                prctl(PR_SET_PDEATHSIG, SIGKILL);
                for (char* word = strtok(values, " "); word; word = strtok(nullptr, " ")) {
                    putenv(word);
                }
                start_timer();
                return;
            }
            int status = 0;
            waitpid(child, &status, 0);
            const bool has_ended_itself = status == 0 && *job.answered > before;
            if (!has_ended_itself && *job.answered < job.count) report_end(status);
        }
    }
    _exit(0);
}

}  // namespace batch

int64_t Reader::integer() {
    char* end;
    const int64_t value = strtoll(next_, &end, 10);
    skip_to(end);
    return value;
}

uint64_t Reader::natural() {
    char* end;
    const uint64_t value = strtoull(next_, &end, 10);
    skip_to(end);
    return value;
}

double Reader::real() {
    char* end;
    const double value = strtod(next_, &end);
    skip_to(end);
    return value;
}

std::string Reader::text() {
    std::string word;
    const char* at = next_;
    for (; *at != '\0' && *at != ' '; ++at) {
        if (*at != '%') {
            word += *at;
            continue;
        }
        const char digits[] = {at[1], at[2], '\0'};
        word += static_cast<char>(strtol(digits, nullptr, 16));
        at += 2;
    }
    skip_to(at);
    return word;
}

std::string quoted(std::string_view text) {
    std::string json = "\"";
    for (const unsigned char letter : text) {
        if (letter < ' ' || letter == '"' || letter == '\\') {
            char escape[8];
            snprintf(escape, sizeof escape, "\\u%04x", letter);
            json += escape;
        } else {
            json += static_cast<char>(letter);
        }
    }
    return json + '"';
}

[[gnu::noinline]] void clear_stack() {
#ifndef STANDIN_ZEROES_VARIABLES
    char stack[1 << 16];
    explicit_bzero(stack, sizeof stack);
#endif
}

void unsupported(const std::string& what) {
    batch::fail("unsupported", what);
    _exit(0);
}

}  // namespace standin

// The stubs of functions that no source defines call this.
extern "C" void standin_unsupported(const char* what) { standin::unsupported(what); }

// Memory that a tiling never sets is zero, so that it cannot make equal plans differ.
extern "C" void* __wrap_malloc(size_t size) { return calloc(size, 1); }

void* operator new(size_t size) {
    if (void* memory = calloc(size ? size : 1, 1)) return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { free(memory); }
void operator delete(void* memory, size_t) noexcept { free(memory); }

int main() {
    namespace batch = standin::batch;
    try {
        while (*batch::job.answered < batch::job.count) {
            standin::clear_stack();
            standin::Reader request(batch::job.requests[*batch::job.answered].c_str());
            batch::reply(standin::answer(request));
            batch::start_timer();
        }
    } catch (const std::exception& error) {
        batch::fail("crash", std::string("threw an exception: ") + error.what());
    }
    _exit(0);
}
