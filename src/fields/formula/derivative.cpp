#include <fmt/core.h>

#include <meshwave/fields/formula/derivative.hpp>

namespace meshwave::detail {

Derivative Derivative::along(int axis) {
  Derivative derivative;
  derivative.order.at(axis) = 1;
  return derivative;
}

Derivative operator*(const Derivative& a, const Derivative& b) {
  Derivative product{.laplacians = a.laplacians + b.laplacians};
  for (int axis = 0; axis < 3; ++axis) product.order.at(axis) = a.order.at(axis) + b.order.at(axis);
  product.removes_mean = product.is_identity() && !(a.is_identity() && b.is_identity());
  return product;
}

std::string to_string(const Derivative& derivative, std::string operand) {
  const auto wrap = [&](std::string_view name, int times) {
    for (int i = 0; i < times; ++i) operand = fmt::format("{}({})", name, operand);
  };
  const int cancelled = derivative.removes_mean ? 1 : 0;
  wrap("inv_laplacian", cancelled - derivative.laplacians);
  wrap("laplacian", cancelled + derivative.laplacians);
  wrap("dz", derivative.order[2]);
  wrap("dy", derivative.order[1]);
  wrap("dx", derivative.order[0]);
  return operand;
}

}  // namespace meshwave::detail
