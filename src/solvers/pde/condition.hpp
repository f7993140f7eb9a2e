#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/solvers/pde/interval.hpp>

namespace meshwave::detail {

/// A test such as stop_when, taken apart into smooth numbers and the logic that is made of them.
class Condition {
 public:
  explicit Condition(Expr test);

  /// The smooth numbers. For a comparison, one side less the other.
  const std::vector<Expr>& margins() const { return margins_; }
  /// Whether it may hold while each margin goes from one of these values to the other.
  bool may_hold_between(std::span<const double> first, std::span<const double> last) const;

 private:
  /// The result of an operation on earlier parts, or else a margin, or else a constant.
  struct Part {
    std::optional<Op> op{};
    std::array<int, 3> arguments{};
    int margin = -1;
    double value = 0;
  };

  std::vector<Expr> margins_;
  /// The first is the constant 0, and the last the test.
  std::vector<Part> parts_{Part{}};
};

}  // namespace meshwave::detail
