#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/derivative.hpp>
#include <meshwave/fields/formula/operations.hpp>

namespace meshwave::detail {

/// No other name will ever be reserved, so that a new built-in cannot break a user's file.
inline constexpr std::array<std::string_view, 6> reserved_names{"x", "y", "z", "t", "pi", "I"};
inline constexpr std::array<std::string_view, 3> spacing_names{"hx", "hy", "hz"};
/// Only in the symbols of operators.
inline constexpr std::array<std::string_view, 4> wave_names{"kx", "ky", "kz", "k2"};

struct Function {
  enum class Kind {
    elementary,  ///< `op`, of a real or perhaps a complex value
    real,
    imag,
    conj,
    arg,
    atan2,
    where,
    extreme,  ///< min or max by `op`: of two values, or of one over the mesh
    mean,
    integral,
    derivative,
    vector,  ///< grad, div, curl, dot, cross or advect
    normal,
    uniform,
  };

  std::string_view name;
  Kind kind;
  /// How to call it, for messages.
  std::string_view arguments = "a";
  int fewest_arguments = 1;
  int most_arguments = 1;
  Op op = Op::copy;
  Derivative derivative{};

  /// Whether it takes a vector to a vector, one component at a time.
  bool acts_on_components() const {
    return kind == Kind::real || kind == Kind::imag || kind == Kind::conj || kind == Kind::mean ||
           kind == Kind::integral || kind == Kind::derivative;
  }
};

const Function* find_function(std::string_view name);
std::vector<std::string> function_names();

/// What to write for a name that other programs know; else empty.
std::string_view advice_for_foreign_name(std::string_view name);

}  // namespace meshwave::detail
