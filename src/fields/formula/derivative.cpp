// Products of derivatives.

#include <algorithm>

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
  product.removes_mean = product.keeps_constants() && !(a.keeps_constants() && b.keeps_constants());
  std::ranges::merge(a.symbols, b.symbols, std::back_inserter(product.symbols));
  return product;
}

}  // namespace meshwave::detail
