// Keeps the failures of the running case.
#include "assertions.h"

#include <cmath>
#include <mutex>

namespace testing {

Message::Message() = default;
Message::Message(const Message&) = default;
Message::~Message() = default;

Message& Message::append(const std::string& text) {
    text_ += text;
    return *this;
}

}  // namespace testing

namespace standin::tests {
namespace {

constexpr size_t kMaxFailures = 1000;  // an assertion in a loop may fail without end
constexpr int kCloseSteps = 4;         // between floats that count as equal

void add_failure(Failure failure) {
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    if (outcome().failures.size() < kMaxFailures) outcome().failures.push_back(std::move(failure));
}

template <class Real>
std::string shortest(Real value) {
    char text[32];
    for (int digits = 6; digits <= 17; ++digits) {
        snprintf(text, sizeof text, "%.*g", digits, static_cast<double>(value));
        if (static_cast<Real>(strtod(text, nullptr)) == value) break;
    }
    return text;
}

template <class Real>
bool is_few_steps(Real from, Real to) {
    for (int step = 0; step < kCloseSteps; ++step) from = std::nextafter(from, to);
    return from == to;
}

}  // namespace

std::string text_of_real(float value) { return shortest(value); }
std::string text_of_real(double value) { return shortest(value); }
bool are_close(float a, float b) { return is_few_steps(a, b); }
bool are_close(double a, double b) { return is_few_steps(a, b); }

bool are_same(const char* a, const char* b, int (*compare)(const char*, const char*)) {
    return a && b ? compare(a, b) == 0 : a == b;
}

Outcome& outcome() {
    static Outcome outcome;
    return outcome;
}

bool check(bool holds, const Assertion& assertion, std::initializer_list<Value> values) {
    if (holds) return true;
    Failure failure{assertion};
    for (const Value& value : values) failure.values.push_back(value.text(value.address));
    add_failure(std::move(failure));
    return false;
}

bool near(const Assertion& assertion, double a, double b, double error) {
    return check_values(a == b || std::fabs(a - b) <= error, assertion, a, b, error);
}

bool is(bool expected, const Assertion& assertion, bool value) {
    return check_values(value == expected, assertion, value);
}

void Fails::operator=(const testing::Message& message) const {
    add_failure({assertion, {message.GetString()}});
    outcome().fatal_failures += is_fatal;
}

}  // namespace standin::tests
