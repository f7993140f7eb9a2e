#pragma once

#include <array>
#include <compare>
#include <string>

namespace meshwave::detail {

/// Any nesting of dx, dy, dz, laplacian and inv_laplacian. They commute, so counts describe it.
struct Derivative {
  std::array<int, 3> order{};
  /// Negative for inv_laplacian.
  int laplacians = 0;
  /// Set where the counts have cancelled, as in laplacian(inv_laplacian(u)), which is u - mean(u).
  bool removes_mean = false;

  static Derivative along(int axis);
  bool is_identity() const { return *this == Derivative{}; }

  /// The power of k in its symbol.
  int degree() const { return order[0] + order[1] + order[2] + 2 * laplacians; }

  friend Derivative operator*(const Derivative& a, const Derivative& b);
  friend auto operator<=>(const Derivative&, const Derivative&) = default;
};

/// The formula that applies `derivative` to `operand`.
std::string to_string(const Derivative& derivative, std::string operand);

}  // namespace meshwave::detail
