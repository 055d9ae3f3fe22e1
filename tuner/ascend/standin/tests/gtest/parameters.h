// GoogleTest's cases with parameters.
#pragma once

#include <tuple>

#include "cases.h"

namespace testing {

template <class T>
class WithParamInterface {
public:
    using ParamType = T;
    static const T& GetParam() {
        return *static_cast<const T*>(standin::tests::current_parameter());
    }
};

template <class T>
class TestWithParam : public Test, public WithParamInterface<T> {};

template <class T>
struct TestParamInfo {
    T param;
    size_t index;
};

struct PrintToStringParamName {
    template <class T>
    std::string operator()(const TestParamInfo<T>& info) const {
        return PrintToString(info.param);
    }
};

// A generator is a function that gives each of its values to another.
template <class... T>
auto Values(T... values) {
    return [=](auto take) { (take(values), ...); };
}

template <class Items>
auto ValuesIn(const Items& items) {
    return [&items](auto take) {
        for (const auto& item : items) take(item);
    };
}

template <class T>
auto ValuesIn(std::initializer_list<T> items) {
    return [items = std::vector<T>(items)](auto take) { ValuesIn(items)(take); };
}

template <class T, class Step = int>
auto Range(T first, T end, Step step = 1) {
    return [=](auto take) {
        for (T value = first; value < end; value = static_cast<T>(value + step)) take(value);
    };
}

inline auto Bool() { return Values(false, true); }

inline auto Combine() { return Values(std::tuple<>()); }

template <class First, class... Rest>
auto Combine(First first, Rest... rest) {
    return [=](auto take) {
        first([&](const auto& head) {
            Combine(rest...)([&](auto tail) { take(std::tuple_cat(std::make_tuple(head), tail)); });
        });
    };
}

}  // namespace testing

namespace standin::tests {

template <class T, class Generator, class... Namer>
std::vector<Parameter> parameters_of(Generator generator, Namer... namer) {
    std::vector<Parameter> parameters;
    generator([&](const auto& given) {
        const T* value = new T(given);
        std::string name = std::to_string(parameters.size());
        ((name = namer(testing::TestParamInfo<T>{*value, parameters.size()})), ...);
        parameters.push_back({name, value});
    });
    return parameters;
}

}  // namespace standin::tests

#define INSTANTIATE_TEST_SUITE_P(prefix, suite, ...)                              \
    static const bool standin_##prefix##_##suite = ::standin::tests::instantiate( \
        #prefix, #suite,                                                          \
        [] { return ::standin::tests::parameters_of<suite::ParamType>(__VA_ARGS__); })
#define INSTANTIATE_TEST_CASE_P INSTANTIATE_TEST_SUITE_P
#define GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite) static_assert(true)
