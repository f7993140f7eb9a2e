// An expression's data: its fields and its numbers.

#pragma once

#include <algorithm>
#include <complex>
#include <memory>
#include <type_traits>
#include <utility>

#include <meshwave/fields/pointwise/operands.hpp>

namespace meshwave {
namespace detail::fused {

/// The data of a tree. Each list has one spare entry, as an array cannot be empty.
template <int Fields, int Numbers>
struct Leaves {
  FieldRef fields[Fields + 1]{};
  double numbers[Numbers + 1]{};
  Temporaries owned{};
};

template <class Node>
using LeavesOf = Leaves<Node::contents.fields, Node::contents.numbers>;

template <int... Fields, int... Numbers>
auto join(const Leaves<Fields, Numbers>&... parts) {
  Leaves<(Fields + ...), (Numbers + ...)> all;
  FieldRef* field = all.fields;
  double* number = all.numbers;
  ((field = std::copy_n(parts.fields, Fields, field)), ...);
  ((number = std::copy_n(parts.numbers, Numbers, number)), ...);
  (all.owned.add(parts.owned), ...);
  return all;
}

}  // namespace detail::fused

/// Pointwise arithmetic that has not been done yet. Assign it to a field, or reduce it.
///
/// It may be kept with `auto` and used many times. It holds copies of its numbers, owns the fields
/// that were temporaries, and refers to the others, which must outlive it.
template <class Node>
struct Expression {
  /// @private
  detail::fused::LeavesOf<Node> leaves;
};

namespace detail::fused {

template <class T>
constexpr bool is_number = std::is_arithmetic_v<T>;
template <class Real>
constexpr bool is_number<Complex<Real>> = true;
template <class Real>
constexpr bool is_number<std::complex<Real>> = true;

template <class T>
constexpr bool varies = false;
template <class T>
constexpr bool varies<Field<T>> = true;
template <class Node>
constexpr bool varies<Expression<Node>> = true;

}  // namespace detail::fused

/// Fields, expressions, and real or complex numbers, not all of them numbers.
template <class... Ts>
concept FieldOperands = (detail::fused::varies<std::remove_cvref_t<Ts>> || ...) &&
                        ((detail::fused::varies<std::remove_cvref_t<Ts>> ||
                          detail::fused::is_number<std::remove_cvref_t<Ts>>) &&
                         ...);

namespace detail::fused {

template <class Function, class... Nodes>
Expression<Apply<Function, Nodes...>> make_node(const Expression<Nodes>&... arguments) {
  return {join(arguments.leaves...)};
}

template <class Node>
Expression<Node> as_expression(const Expression<Node>& expression) {
  return expression;
}

// These name no members: in a template, nvcc 12.0 garbles a designator that is given an array.
template <class T>
Expression<Load<T>> as_expression(const Field<T>& field) {
  return {{{{&field, storage_of<T>}}}};
}

template <class T>
Expression<Load<T>> as_expression(Field<T>&& temporary) {
  const auto field = std::make_shared<Field<T>>(std::move(temporary));
  return {{{{field.get(), storage_of<T>}}, {}, Temporaries(field)}};
}

/// A constant temporary can be neither taken over nor referred to.
template <class T>
void as_expression(const Field<T>&&) = delete;

inline Expression<Number> as_expression(double number) {
  return {{.fields = {}, .numbers = {number}}};
}

template <class Real>
auto as_expression(Complex<Real> z) {
  return make_node<MakeComplex>(as_expression(z.re), as_expression(z.im));
}

template <class Real>
auto as_expression(std::complex<Real> z) {
  return make_node<MakeComplex>(as_expression(z.real()), as_expression(z.imag()));
}

template <bool IsNormal>
Expression<Random<IsNormal>> random_leaf(std::uint64_t seed, std::uint32_t stream) {
  return {{{},
           {static_cast<double>(seed & 0xffffffff), static_cast<double>(seed >> 32),
            static_cast<double>(stream)}}};
}

/// `Function` of fields, expressions and numbers.
template <class Function, class... Operands>
auto pointwise(Operands&&... operands) {
  return make_node<Function>(as_expression(std::forward<Operands>(operands))...);
}

}  // namespace detail::fused
}  // namespace meshwave
