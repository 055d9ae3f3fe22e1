// How many vector instructions CANN's element-wise functions apply to each element.
//
// They were counted in its sources, for float32. Loads, stores, work on masks and set-up outside
// the loop are left out. Where a chip's version has not been read, the function is not counted.
#pragma once

#include <optional>

namespace standin {

struct Instructions {
    // Whether a narrower type is first cast to float32, and the result cast back.
    enum Width { own, float32 };

    int light, heavy;
    Width width = own;
    int temporaries = 0;  // per element, in scratch space, and one more for a cast
};

struct Routine {
    const char* name;
    std::optional<Instructions> on_950, on_a2;
    bool same_on_310p = false;
};

namespace routines {

constexpr auto own = Instructions::own, float32 = Instructions::float32;
constexpr auto unread = std::nullopt;

inline constexpr Routine
    //                             950                   A2                       310P
    SIGMOID       {"Sigmoid",      {{3, 2, float32}},    {{3, 2, own, 1}},        true},
    TANH          {"Tanh",         {{5, 2, float32}},    {{5, 2, float32, 1}},    true},
    TANH_PRECISE  {"Tanh",         {{14, 2, float32}},   unread},
    SILU          {"Silu",         {{2, 2}},             {{2, 2}},                true},
    SWISH         {"Swish",        {{2, 2}},             {{2, 2}},                true},
    SWIGLU        {"SwiGLU",       {{3, 2, float32}},    {{3, 2, float32}},       true},
    GELU          {"Gelu",         {{10, 3}},            {{10, 3, own, 2}},       true},
    FASTER_GELU   {"FasterGelu",   {{2, 2}},             {{2, 2, own, 1}},        true},
    FASTER_GELU_2 {"FasterGeluV2", {{12, 1}},            {{12, 1, own, 3}},       true},
    ERF           {"Erf",          {{24, 1, float32}},   {{23, 1, float32, 3}},   true},
    ERF_PRECISE   {"Erf",          {{46, 2, float32}},   unread},
    ERFC          {"Erfc",         {{38, 3, float32}},   {{37, 3, float32, 5}},   true},
    LOG           {"Log",          {{0, 1}},             {{0, 1}},                true},
    LOG2          {"Log2",         {{1, 1}},             {{1, 1, float32}},       true},
    LOG10         {"Log10",        {{1, 1}},             {{1, 1}},                true},
    POWER         {"Power",        {{32, 2, float32}},   {{31, 2, float32, 4}}},
    POWER_PRECISE {"Power",        {{77, 2, float32}},   unread},
    SIN           {"Sin",          {{27, 0, float32}},   {{27, 0, float32, 3}}},
    SIN_PRECISE   {"Sin",          {{122, 0, float32}},  unread},
    COS           {"Cos",          {{34, 0, float32}},   {{34, 0, float32, 3}}},
    COS_PRECISE   {"Cos",          {{122, 0, float32}},  unread},
    TAN           {"Tan",          {{31, 1, float32}},   {{32, 1, float32, 4}}},
    ASIN          {"Asin",         {{53, 3, float32}},   {{53, 3, float32, 2}},   true},
    ACOS          {"Acos",         {{55, 3, float32}},   {{55, 3, float32, 2}},   true},
    ATAN          {"Atan",         {{80, 4, float32}},   {{73, 4, float32, 5}},   true},
    ATAN_PRECISE  {"Atan",         {{22, 1}},            unread},
    SINH          {"Sinh",         {{2, 2, float32}},    {{4, 2, float32, 1}},    true},
    COSH          {"Cosh",         {{2, 2, float32}},    {{3, 2, float32, 2}}},
    FLOOR         {"Floor",        {{1, 0}},             {{1, 0, float32}}},
    CEIL          {"Ceil",         {{1, 0}},             {{1, 0, float32}}},
    ROUND         {"Round",        {{1, 0}},             {{1, 0, float32}}},
    TRUNC         {"Trunc",        {{1, 0}},             unread},
    SIGN          {"Sign",         {{4, 0}},             {{8, 0, own, 3}},        true},
    XOR           {"Xor",          unread,               {{4, 0, own, 1}},        true},
    SELECT        {"SelectWithBytesMask", {{2, 0}},      {{3, 0}}},
    FMA           {"Fma",          {{1, 0}},             unread};

}  // namespace routines
}  // namespace standin
