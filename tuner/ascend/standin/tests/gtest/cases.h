// GoogleTest's cases and fixtures.
#pragma once

#include "assertions.h"

namespace testing {

class Test {
public:
    virtual ~Test() = default;

    static void SetUpTestSuite() {}
    static void TearDownTestSuite() {}
    static void SetUpTestCase() {}
    static void TearDownTestCase() {}
    virtual void SetUp() {}
    virtual void TearDown() {}
    virtual void TestBody() = 0;

    static bool HasFailure() { return !standin::tests::outcome().failures.empty(); }
    static bool HasFatalFailure() { return standin::tests::outcome().fatal_failures; }
    static bool IsSkipped() { return standin::tests::outcome().is_skipped; }
    template <class T>
    static void RecordProperty(const std::string&, const T&) {}
};

class Environment {
public:
    virtual ~Environment() = default;
    virtual void SetUp() {}
    virtual void TearDown() {}
};

Environment* AddGlobalTestEnvironment(Environment* environment);
inline void InitGoogleTest(...) {}

struct TestInfo {
    const char* test_suite_name() const { return suite; }
    const char* test_case_name() const { return suite; }
    const char* name() const { return own; }

    const char* suite;
    const char* own;
};

struct UnitTest {
    static UnitTest* GetInstance();
    const TestInfo* current_test_info() const { return &current; }

    TestInfo current;
};

}  // namespace testing

namespace standin::tests {

// What one TEST, TEST_F or TEST_P declares.
struct Declared {
    testing::TestInfo names;
    const char* file;
    int line;
    bool has_parameter;
    testing::Test* (*create)();
    void (*set_up[2])();  // of the suite, by the old name and the new
    void (*tear_down[2])();
};

// A value for the cases of a suite.
struct Parameter {
    std::string name;
    const void* value;  // never freed, as the process ends with its case
};

bool declare(const Declared& declared);
// As in GoogleTest, `parameters` is called only after every static initialiser.
bool instantiate(const char* prefix, const char* suite, std::vector<Parameter> (*parameters)());
const void* current_parameter();

}  // namespace standin::tests

#define STANDIN_CASE(Case, suite, name, fixture, has_parameter)                      \
    class Case : public fixture {                                                    \
        void TestBody() override;                                                    \
        static ::testing::Test* standin_create() { return new Case; }                \
        static inline const bool standin_declared = ::standin::tests::declare(       \
            {{suite, name}, __FILE__, __LINE__, has_parameter, standin_create,       \
             {SetUpTestCase, SetUpTestSuite}, {TearDownTestCase, TearDownTestSuite}}); \
    };                                                                               \
    void Case::TestBody()

#define TEST(suite, name) STANDIN_CASE(suite##_##name##_Test, #suite, #name, ::testing::Test, false)
#define TEST_F(suite, name) STANDIN_CASE(suite##_##name##_Test, #suite, #name, suite, false)
#define TEST_P(suite, name) STANDIN_CASE(suite##_##name##_Test, #suite, #name, suite, true)
#define GTEST_TEST TEST
#define FRIEND_TEST(suite, name) friend class suite##_##name##_Test

// The stand-in runs the cases, so a file's own `main` is never called.
#define RUN_ALL_TESTS() 0
#define main standin_unused_main
