// The API's type traits, and Std, its copy of a part of the standard library.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "arithmetic.h"

namespace AscendC {

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};

template <bool condition, class A, class B>
struct Conditional : std::conditional<condition, A, B> {};

template <class T, class... Supported>
constexpr bool SupportType() { return (std::is_same_v<T, Supported> || ...); }

template <class T, size_t... sizes>
constexpr bool SupportBytes() { return ((sizeof(T) == sizes) || ...); }

namespace Std {

using standin::builtins::abs, standin::builtins::max;
using standin::builtins::min, standin::builtins::sqrt;
using std::add_const, std::add_const_t, std::add_pointer, std::add_pointer_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::void_t;
using std::decay, std::decay_t, std::declval, std::forward, std::move, std::swap;
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple;
using std::index_sequence, std::integer_sequence, std::make_index_sequence;
using std::is_array, std::is_array_v, std::is_const, std::is_const_v, std::is_void, std::is_void_v;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v;
using std::is_class, std::is_class_v, std::is_pointer, std::is_pointer_v;
using std::is_integral, std::is_integral_v, std::is_same, std::is_same_v;
using std::is_reference, std::is_reference_v, std::remove_reference, std::remove_reference_t;
using std::is_signed, std::is_signed_v, std::is_unsigned, std::is_unsigned_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::remove_pointer, std::remove_pointer_t;
using std::tuple_element, std::tuple_element_t, std::tuple_size, std::tuple_size_v;

template <class T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <size_t value>
using Int = integral_constant<size_t, value>;

template <class T>
struct is_floating_point : bool_constant<standin::is_float<remove_cv_t<T>>> {};
template <class T>
inline constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <class T, class... Others>
struct is_one_of : bool_constant<SupportType<T, Others...>()> {};
template <class T, class... Others>
inline constexpr bool is_one_of_v = is_one_of<T, Others...>::value;

template <class T>
struct is_tuple : false_type {};
template <class... Ts>
struct is_tuple<tuple<Ts...>> : true_type {};
template <class T>
inline constexpr bool is_tuple_v = is_tuple<T>::value;

template <class...>
inline constexpr bool always_false_v = false;

template <class A, class B>
constexpr auto ceil_div(A value, B unit) { return (value + unit - 1) / unit; }
template <class A, class B>
constexpr auto ceil_division(A value, B unit) { return ceil_div(value, unit); }
template <class A, class B>
constexpr auto ceil_align(A value, B unit) { return ceil_div(value, unit) * unit; }

}  // namespace Std
}  // namespace AscendC
