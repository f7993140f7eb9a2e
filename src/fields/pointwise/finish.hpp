// How each kind of reduction gets from its partial results to its own.

#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <meshwave/fields/pointwise/expression.hpp>

namespace meshwave {

/// A least or greatest value. Of equal values it is the first, x fastest; if any is NaN, the first
/// NaN.
struct Extremum {
  double value = 0;  ///< In double, whatever the fields hold
  Index index;       ///< The first point that has it
};

namespace detail::fused {

struct Total {
  static constexpr Use use = Use::sum;
  static double finish(PartialReduction partial, const Mesh& /*mesh*/) { return partial.value; }
};

struct Mean : Total {
  static double finish(PartialReduction partial, const Mesh& mesh) {
    return partial.value / static_cast<double>(mesh.points().count());
  }
};

struct Integral : Total {
  static double finish(PartialReduction partial, const Mesh& mesh) {
    return Mean::finish(partial, mesh) * mesh.volume();
  }
};

/// Of squares whose tree's first number scales the values.
struct Length : Total {
  static double finish(PartialReduction partial, const Mesh& /*mesh*/) {
    return std::sqrt(partial.value);
  }

  /// A scale under which squares of this sum are safe.
  static double scale_for(double sum) {
    return sum == HUGE_VAL ? 0x1p-600 : sum < 0x1p-900 ? 0x1p600 : 1;
  }
};

/// Of values that were multiplied by `Sign`.
template <int Sign>
struct Greatest {
  static constexpr Use use = Use::max;
  static double finish(PartialReduction partial, const Mesh& /*mesh*/) {
    return Sign * partial.value;
  }
};

template <int Sign>
struct GreatestPoint {
  static constexpr Use use = Use::placed_max;
  static Extremum finish(PartialReduction partial, const Mesh& mesh) {
    const auto index = static_cast<std::int64_t>(partial.index);
    const Extents n = mesh.points();
    return {Sign * partial.value, {index % n.x, index / n.x % n.y, index / n.x / n.y}};
  }
};

/// One reduction of a pass. Both functions move `next` past its partials.
template <class Kind, class Node>
struct Request {
  using Statement = Output<Kind::use, Node>;
  using Result = std::conditional_t<is_complex<Node>, Complex<double>,
                                    decltype(Kind::finish({}, std::declval<Mesh>()))>;
  LeavesOf<Node> leaves;

  bool wants_another_pass(const PartialReduction*& next) {
    [[maybe_unused]] const double sum = next->value;
    next += Statement::contents.outputs;
    if constexpr (std::is_same_v<Kind, Length>) {
      double& scale = leaves.numbers[0];
      if (scale != 1) return false;
      scale = Length::scale_for(sum);
      return scale != 1;
    } else {
      return false;
    }
  }

  Result result(const PartialReduction*& next, const Mesh& mesh) const {
    const auto first = Kind::finish(*next++, mesh);
    if constexpr (is_complex<Node>) {
      return {first, Kind::finish(*next++, mesh)};
    } else if constexpr (std::is_same_v<Kind, Length>) {
      return first / leaves.numbers[0];
    } else {
      return first;
    }
  }
};

template <class Kind, class Node>
Request<Kind, Node> request_for(const Expression<Node>& values) {
  return {values.leaves};
}

template <class Kind, class Operand>
auto request(Operand&& values) {
  return request_for<Kind>(as_expression(std::forward<Operand>(values)));
}

}  // namespace detail::fused
}  // namespace meshwave
