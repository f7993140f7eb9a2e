// A product of derivatives and operators.

#pragma once

#include <array>
#include <compare>
#include <vector>

namespace meshwave::detail {

/// Any nesting of dx, dy, dz, laplacian, inv_laplacian and users' operators. They commute, so
/// counts describe it.
struct Derivative {
  std::array<int, 3> order{};
  /// Negative for inv_laplacian.
  int laplacians = 0;
  /// Set where the counts have cancelled, as in laplacian(inv_laplacian(u)), which is u - mean(u).
  bool removes_mean = false;
  /// The users' operators, as ascending indices for Graph::symbol.
  std::vector<int> symbols{};

  static Derivative along(int axis);
  bool is_identity() const { return *this == Derivative{}; }
  bool keeps_constants() const {
    return order == std::array{0, 0, 0} && laplacians == 0 && !removes_mean;
  }
  /// Whether it is made of plain derivatives alone.
  bool is_local() const { return laplacians >= 0 && !removes_mean && symbols.empty(); }
  /// Of a local one.
  int order_along(int axis) const { return order.at(axis) + 2 * laplacians; }
  /// A bit for each axis along which its order is odd.
  int odd_axes() const { return order[0] % 2 | order[1] % 2 << 1 | order[2] % 2 << 2; }

  /// The power of k in its symbol, apart from users' operators.
  int degree() const { return order[0] + order[1] + order[2] + 2 * laplacians; }

  friend Derivative operator*(const Derivative& a, const Derivative& b);
  friend auto operator<=>(const Derivative&, const Derivative&) = default;
};

}  // namespace meshwave::detail
