// GoogleTest's assertions. A failure keeps its place, its arguments and their values.
#pragma once

#include <strings.h>

#include <cstring>
#include <vector>

#include "values.h"

namespace testing {

class Message {
public:
    Message();
    Message(const Message&);
    ~Message();

    template <class T>
    Message& operator<<(const T& value) {
        return append(standin::tests::text_of(value));
    }
    Message& operator<<(std::ostream& (*)(std::ostream&)) { return *this; }
    Message& operator<<(std::ios_base& (*)(std::ios_base&)) { return *this; }
    std::string GetString() const { return text_; }

private:
    Message& append(const std::string& text);

    std::string text_;
};

class AssertionResult {
public:
    explicit AssertionResult(bool holds) : holds_(holds) {}

    operator bool() const { return holds_; }
    const char* message() const { return ""; }
    template <class T>
    AssertionResult& operator<<(const T&) {
        return *this;
    }
    AssertionResult& operator<<(std::ostream& (*)(std::ostream&)) { return *this; }

private:
    bool holds_;
};

inline AssertionResult AssertionSuccess() { return AssertionResult(true); }
inline AssertionResult AssertionFailure() { return AssertionResult(false); }

template <class T>
std::string PrintToString(const T& value) {
    return standin::tests::text_of(value);
}

}  // namespace testing

namespace standin::tests {

struct Assertion {
    const char* file;
    int line;
    const char* macro;
    const char* expressions[3];
};

struct Failure {
    Assertion assertion;
    std::vector<std::string> values;
};

// Of the running case.
struct Outcome {
    std::vector<Failure> failures;
    int fatal_failures = 0;
    bool is_skipped = false;
};

Outcome& outcome();

// Returns `holds`, and otherwise adds the failure to the outcome.
bool check(bool holds, const Assertion& assertion, std::initializer_list<Value> values);
bool are_close(float a, float b);
bool are_close(double a, double b);
bool are_same(const char* a, const char* b, int (*compare)(const char*, const char*));

template <class... T>
bool check_values(bool holds, const Assertion& assertion, const T&... values) {
    return check(holds, assertion, {Value{&values, Value::write<T>}...});
}

#define STANDIN_COMPARISON(name, A, B, holds)                       \
    bool name(const Assertion& assertion, const A& a, const B& b) { \
        return check_values(holds, assertion, a, b);                \
    }
#define STANDIN_OPERATOR(name, op) \
    template <class A, class B>    \
    STANDIN_COMPARISON(name, A, B, static_cast<bool>(a op b))

STANDIN_OPERATOR(equal, ==)
STANDIN_OPERATOR(unequal, !=)
STANDIN_OPERATOR(below, <)
STANDIN_OPERATOR(at_most, <=)
STANDIN_OPERATOR(above, >)
STANDIN_OPERATOR(at_least, >=)

using Text = const char*;
inline STANDIN_COMPARISON(same_text, Text, Text, are_same(a, b, strcmp))
inline STANDIN_COMPARISON(other_text, Text, Text, !are_same(a, b, strcmp))
inline STANDIN_COMPARISON(same_letters, Text, Text, are_same(a, b, strcasecmp))
inline STANDIN_COMPARISON(other_letters, Text, Text, !are_same(a, b, strcasecmp))
inline STANDIN_COMPARISON(same_float, float, float, are_close(a, b))
inline STANDIN_COMPARISON(same_double, double, double, are_close(a, b))

bool near(const Assertion& assertion, double a, double b, double error);
bool is(bool expected, const Assertion& assertion, bool value);

// As the left side of `= Message() << ...`, each ends an assertion that has failed.
struct Goes {
    void operator=(const testing::Message&) const {}
};
struct Stops {
    void operator=(const testing::Message&) const { ++outcome().fatal_failures; }
};
struct Skips {
    void operator=(const testing::Message&) const { outcome().is_skipped = true; }
};
struct Fails {
    void operator=(const testing::Message& message) const;

    Assertion assertion;
    bool is_fatal;
};

template <class Exception, class Statement>
bool throws(Statement statement) {
    try {
        statement();
    } catch (const Exception&) {
        return true;
    } catch (...) {
        return std::is_null_pointer_v<Exception>;  // which stands for any
    }
    return false;
}

template <class Statement>
bool goes_through(Statement statement) {
    const int before = outcome().fatal_failures;
    statement();
    return outcome().fatal_failures == before;
}

}  // namespace standin::tests

#define STANDIN_AT(macro, ...) \
    ::standin::tests::Assertion { __FILE__, __LINE__, macro, {__VA_ARGS__} }
#define STANDIN_EXPECT ::standin::tests::Goes() = ::testing::Message()
#define STANDIN_ASSERT return ::standin::tests::Stops() = ::testing::Message()
// The switch keeps a following `else` from binding to this `if`.
#define STANDIN_UNLESS(holds, kind) \
    switch (0)                      \
    default:                        \
        if (::standin::tests::holds) ; else STANDIN_##kind
#define STANDIN_COMPARE(kind, name, test, text_a, text_b, a, b) \
    STANDIN_UNLESS(test(STANDIN_AT(#kind name, text_a, text_b), a, b), kind)
#define STANDIN_IS(kind, name, expected, text, ...) \
    STANDIN_UNLESS(is(expected, STANDIN_AT(#kind name, text), static_cast<bool>(__VA_ARGS__)), kind)
#define STANDIN_THROWS(kind, name, expected, type, statement) \
    STANDIN_IS(kind, name, expected, #statement, ::standin::tests::throws<type>([&] { statement; }))
#define STANDIN_NO_FATAL_FAILURE(kind, statement) \
    STANDIN_UNLESS(goes_through([&] { statement; }), kind)

#define EXPECT_EQ(a, b) STANDIN_COMPARE(EXPECT, "_EQ", equal, #a, #b, (a), (b))
#define EXPECT_NE(a, b) STANDIN_COMPARE(EXPECT, "_NE", unequal, #a, #b, (a), (b))
#define EXPECT_LT(a, b) STANDIN_COMPARE(EXPECT, "_LT", below, #a, #b, (a), (b))
#define EXPECT_LE(a, b) STANDIN_COMPARE(EXPECT, "_LE", at_most, #a, #b, (a), (b))
#define EXPECT_GT(a, b) STANDIN_COMPARE(EXPECT, "_GT", above, #a, #b, (a), (b))
#define EXPECT_GE(a, b) STANDIN_COMPARE(EXPECT, "_GE", at_least, #a, #b, (a), (b))
#define EXPECT_STREQ(a, b) STANDIN_COMPARE(EXPECT, "_STREQ", same_text, #a, #b, (a), (b))
#define EXPECT_STRNE(a, b) STANDIN_COMPARE(EXPECT, "_STRNE", other_text, #a, #b, (a), (b))
#define EXPECT_STRCASEEQ(a, b) STANDIN_COMPARE(EXPECT, "_STRCASEEQ", same_letters, #a, #b, (a), (b))
#define EXPECT_STRCASENE(a, b) STANDIN_COMPARE(EXPECT, "_STRCASENE", other_letters, #a, #b, (a), (b))
#define EXPECT_FLOAT_EQ(a, b) STANDIN_COMPARE(EXPECT, "_FLOAT_EQ", same_float, #a, #b, (a), (b))
#define EXPECT_DOUBLE_EQ(a, b) STANDIN_COMPARE(EXPECT, "_DOUBLE_EQ", same_double, #a, #b, (a), (b))
#define EXPECT_NEAR(a, b, error) \
    STANDIN_UNLESS(near(STANDIN_AT("EXPECT_NEAR", #a, #b, #error), (a), (b), (error)), EXPECT)
#define EXPECT_TRUE(...) STANDIN_IS(EXPECT, "_TRUE", true, #__VA_ARGS__, __VA_ARGS__)
#define EXPECT_FALSE(...) STANDIN_IS(EXPECT, "_FALSE", false, #__VA_ARGS__, __VA_ARGS__)
#define EXPECT_THROW(code, type) STANDIN_THROWS(EXPECT, "_THROW", true, type, code)
#define EXPECT_ANY_THROW(code) STANDIN_THROWS(EXPECT, "_ANY_THROW", true, std::nullptr_t, code)
#define EXPECT_NO_THROW(code) STANDIN_THROWS(EXPECT, "_NO_THROW", false, std::nullptr_t, code)
#define EXPECT_NO_FATAL_FAILURE(code) STANDIN_NO_FATAL_FAILURE(EXPECT, code)

#define ASSERT_EQ(a, b) STANDIN_COMPARE(ASSERT, "_EQ", equal, #a, #b, (a), (b))
#define ASSERT_NE(a, b) STANDIN_COMPARE(ASSERT, "_NE", unequal, #a, #b, (a), (b))
#define ASSERT_LT(a, b) STANDIN_COMPARE(ASSERT, "_LT", below, #a, #b, (a), (b))
#define ASSERT_LE(a, b) STANDIN_COMPARE(ASSERT, "_LE", at_most, #a, #b, (a), (b))
#define ASSERT_GT(a, b) STANDIN_COMPARE(ASSERT, "_GT", above, #a, #b, (a), (b))
#define ASSERT_GE(a, b) STANDIN_COMPARE(ASSERT, "_GE", at_least, #a, #b, (a), (b))
#define ASSERT_STREQ(a, b) STANDIN_COMPARE(ASSERT, "_STREQ", same_text, #a, #b, (a), (b))
#define ASSERT_STRNE(a, b) STANDIN_COMPARE(ASSERT, "_STRNE", other_text, #a, #b, (a), (b))
#define ASSERT_STRCASEEQ(a, b) STANDIN_COMPARE(ASSERT, "_STRCASEEQ", same_letters, #a, #b, (a), (b))
#define ASSERT_STRCASENE(a, b) STANDIN_COMPARE(ASSERT, "_STRCASENE", other_letters, #a, #b, (a), (b))
#define ASSERT_FLOAT_EQ(a, b) STANDIN_COMPARE(ASSERT, "_FLOAT_EQ", same_float, #a, #b, (a), (b))
#define ASSERT_DOUBLE_EQ(a, b) STANDIN_COMPARE(ASSERT, "_DOUBLE_EQ", same_double, #a, #b, (a), (b))
#define ASSERT_NEAR(a, b, error) \
    STANDIN_UNLESS(near(STANDIN_AT("ASSERT_NEAR", #a, #b, #error), (a), (b), (error)), ASSERT)
#define ASSERT_TRUE(...) STANDIN_IS(ASSERT, "_TRUE", true, #__VA_ARGS__, __VA_ARGS__)
#define ASSERT_FALSE(...) STANDIN_IS(ASSERT, "_FALSE", false, #__VA_ARGS__, __VA_ARGS__)
#define ASSERT_THROW(code, type) STANDIN_THROWS(ASSERT, "_THROW", true, type, code)
#define ASSERT_ANY_THROW(code) STANDIN_THROWS(ASSERT, "_ANY_THROW", true, std::nullptr_t, code)
#define ASSERT_NO_THROW(code) STANDIN_THROWS(ASSERT, "_NO_THROW", false, std::nullptr_t, code)
#define ASSERT_NO_FATAL_FAILURE(code) STANDIN_NO_FATAL_FAILURE(ASSERT, code)

#define ADD_FAILURE() \
    ::standin::tests::Fails{STANDIN_AT("ADD_FAILURE"), false} = ::testing::Message()
#define FAIL() return ::standin::tests::Fails{STANDIN_AT("FAIL"), true} = ::testing::Message()
#define GTEST_FAIL FAIL
#define SUCCEED() STANDIN_EXPECT
#define GTEST_SUCCEED SUCCEED
#define GTEST_SKIP() return ::standin::tests::Skips() = ::testing::Message()
#define GTEST_LOG_(severity) ::testing::Message()
#define SCOPED_TRACE(...) static_cast<void>(__VA_ARGS__)
