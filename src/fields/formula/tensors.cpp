// The steps of a Translator that make, take apart or combine vectors and tensors.

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/translator.hpp>

namespace meshwave::detail {
namespace {

using Scalar = Translator::Scalar;
using Value = Translator::Value;

struct SignedProduct {
  Scalar a;
  Scalar b;
  double sign = 1;
};

/// One component of a result. It stays open to the stiff split if each
/// product has a parametric factor.
Scalar sum_of_products(int count, const std::function<SignedProduct(int)>& product, Graph& graph,
                       std::string_view text, const std::string& component) {
  Scalar sum = Scalar::atom(graph.constant(0), text);
  bool is_linear = true;
  for (int i = 0; i < count; ++i) {
    auto [a, b, sign] = product(i);
    if (!is_parametric(b.expr)) std::swap(a, b);
    sum.expr = sum.expr + sign * (a.expr * b.expr);
    is_linear &= is_parametric(b.expr);
    if (!is_linear) continue;
    a.form.scale(b.expr);
    sum.form.add(a.form, sign);
  }
  if (is_linear) return sum;
  sum = Scalar::atom(sum.expr, text);
  sum.form.name_component(text, component);
  return sum;
}

/// Each component j of the result is the sum over i of product(i, j).
Value sums_of_products(const Names::Shape& shape, int terms,
                       const std::function<SignedProduct(int i, int j)>& product, Graph& graph,
                       std::string_view text) {
  Value result(shape);
  for (int j = 0; j < count_of(shape); ++j) {
    result.components.push_back(sum_of_products(
        terms, [&](int i) { return product(i, j); }, graph, text, component_letters(shape, j)));
  }
  return result;
}

/// With one more index, the first.
Names::Shape widened(int length, Names::Shape shape) {
  shape.insert(shape.begin(), length);
  return shape;
}

}  // namespace

Value Translator::listed(const Scope& scope, const Syntax& syntax, std::span<Value> items) {
  const auto fits = [&](const Value& item) {
    return item.shape == items[0].shape && item.shape.size() < 2;
  };
  if (items.empty() || items.size() > 3 || !std::ranges::all_of(items, fits)) {
    refuse(scope.formula, syntax.text,
           "a vector has one to three components, each a scalar, and a tensor as many equal rows. "
           "To group, use ( ).");
  }
  Value whole(widened(syntax.argument_count, items[0].shape));
  for (Value& item : items)
    std::ranges::move(item.components, std::back_inserter(whole.components));
  return whole;
}

Value Translator::component(const Scope& scope, const Syntax& syntax, Value whole) {
  const auto refuse_if = [&](bool is_wrong, const std::string& message) {
    if (is_wrong) refuse(scope.formula, syntax.text, message);
  };
  refuse_if(whole.is_scalar(), "only a vector has components, but this is a scalar.");
  refuse_if(whole.shape.size() != syntax.word.size(),
            fmt::format("this is {}, whose components are written as {}.", kind_of(whole.shape),
                        whole.shape.size() == 1 ? "u.x" : "T.xy"));
  int place = 0;
  for (std::size_t i = 0; i < whole.shape.size(); ++i) {
    const int axis = syntax.word[i] - 'x';
    refuse_if(axis >= whole.shape[i],
              fmt::format("this {} has only {} components{}.", kind_of(whole.shape) + 2,
                          whole.shape[i], whole.shape.size() == 1 ? "" : " along that index"));
    place = place * whole.shape[i] + axis;
  }
  return std::move(whole.components[place]);
}

Value Translator::call_on_tensors(const Scope& scope, const Syntax& syntax,
                                  std::span<const Value> arguments) {
  const std::string_view word = syntax.word;
  const std::vector<Scalar>& a = arguments.front().components;
  const std::vector<Scalar>& b = arguments.back().components;
  const auto sums = [&](const Names::Shape& shape, int terms, const auto& product) {
    return sums_of_products(shape, terms, product, graph_, syntax.text);
  };
  const auto require = [&](bool holds, const char* what) {
    if (!holds) refuse(scope.formula, syntax.text, fmt::format("{} needs {}.", word, what));
  };
  const auto have_rank = [&](std::size_t rank) {
    return arguments.front().shape.size() == rank && arguments.back().shape.size() == rank;
  };
  if (word == "outer") {
    require(have_rank(1), "two vectors, since no tensor has rank 3");
    const int columns = arguments.back().length();
    return sums({arguments.front().length(), columns}, 1,
                [&](int, int j) { return SignedProduct{a[j / columns], b[j % columns]}; });
  }
  require(have_rank(2), word == "ddot" ? "two tensors" : "a tensor");
  const Names::Shape shape = common_shape(scope, syntax, arguments);
  if (word == "ddot")
    return sums({}, count_of(shape), [&](int i, int) { return SignedProduct{a[i], b[i]}; });
  const Scalar one = Scalar::atom(graph_.constant(1), syntax.text);
  const auto mirrored = [&](int j) { return a[j % shape[0] * shape[1] + j / shape[0]]; };
  if (word == "transpose")
    return sums({shape[1], shape[0]}, 1,
                [&](int, int j) { return SignedProduct{mirrored(j), one}; });
  require(shape[0] == shape[1], "a square tensor");
  if (word == "trace")
    return sums({}, shape[0], [&](int i, int) { return SignedProduct{a[i * shape[0] + i], one}; });
  return sums(shape, 2,
              [&](int i, int j) { return SignedProduct{i == 0 ? a[j] : mirrored(j), one, 0.5}; });
}

Value Translator::call_on_vectors(const Scope& scope, const Syntax& syntax,
                                  std::span<const Value> arguments) {
  const std::string_view word = syntax.word;
  const Value& a = arguments.front();
  const Value& b = arguments.back();
  const Scalar zero = Scalar::atom(graph_.constant(0), syntax.text);
  const auto require = [&](bool holds, const char* what) {
    if (!holds) refuse(scope.formula, syntax.text, fmt::format("{} needs {}.", word, what));
  };
  const auto sums = [&](const Names::Shape& shape, int terms, const auto& product) {
    return sums_of_products(shape, terms, product, graph_, syntax.text);
  };
  // In a plane, a scalar stands for a vector along z, both as a factor and as a result.
  const auto along = [&](const Value& value, int axis) -> const Scalar& {
    if (value.is_scalar()) return axis == 2 ? value.components[0] : zero;
    return axis < value.length() ? value.components[axis] : zero;
  };
  const auto crossed = [&](int length, const std::function<SignedProduct(int, int)>& factors) {
    const bool is_normal = length == 2 && !b.is_scalar() && !a.is_scalar();
    return sums(is_normal ? Names::Shape() : Names::Shape{length}, 2, [&](int i, int j) {
      const int axis = is_normal ? 2 : j;
      SignedProduct product = factors((axis + 1 + i) % 3, (axis + 2 - i) % 3);
      product.sign = 1 - 2 * i;
      return product;
    });
  };

  if (word == "abs") {
    Expr square = zero.expr.re;
    for (const Scalar& each : a.components)
      square = square + each.expr.re * each.expr.re + each.expr.im * each.expr.im;
    return Scalar::atom(apply(Op::sqrt, square), syntax.text);
  }
  if (word == "dot") {
    require(!a.is_scalar() && !b.is_scalar(), "two vectors or tensors");
    const int inner = a.shape.back();
    if (a.shape.size() + b.shape.size() == 2) common_shape(scope, syntax, arguments);
    require(inner == b.length(), "as many components along the two indices that it sums over");
    Names::Shape shape(b.shape.begin() + 1, b.shape.end());
    const int columns = count_of(shape);
    if (a.shape.size() == 2) shape = widened(a.length(), shape);
    return sums(shape, inner, [&](int i, int j) {
      return SignedProduct{a.components[j / columns * inner + i],
                           b.components[i * columns + j % columns]};
    });
  }
  require(a.shape.size() < 2 || word == "div",
          word == "grad" ? "a scalar or a vector, since no tensor has rank 3"
                         : "a vector, and not a tensor");
  if (word == "cross") {
    require(b.shape.size() < 2, "a vector, and not a tensor");
    const int length = Value(common_shape(scope, syntax, arguments)).length();
    require(length == 2 || (length == 3 && a.shape == b.shape),
            "two vectors of three components, or in a plane at least one vector");
    return crossed(length, [&](int i, int j) { return SignedProduct{along(a, i), along(b, j)}; });
  }

  const int dimension = mesh_with_axis(scope, syntax, 0).dimension();
  const Scalar one = Scalar::atom(graph_.constant(1), syntax.text);
  const auto slope = [&](int axis, const Scalar& of, const Scalar& factor) {
    return SignedProduct{axis < dimension ? differentiated(Derivative::along(axis), of) : zero,
                         factor};
  };
  if (word == "grad") {
    const int count = count_of(a.shape);
    return sums(widened(dimension, a.shape), 1,
                [&](int, int j) { return slope(j / count, a.components[j % count], one); });
  }
  if (word == "curl") {
    require(a.length() == 3 || (dimension == 2 && a.length() != 1),
            "a vector of three components, or a 2D mesh");
    return crossed(std::max(a.length(), 2),
                   [&](int i, int j) { return slope(i, along(a, j), one); });
  }
  require(a.length() >= dimension, word == "div"
                                       ? "a vector with a component for each axis"
                                       : "a velocity first, with a component for each axis");
  if (word == "div") {
    const Names::Shape shape(a.shape.begin() + 1, a.shape.end());
    return sums(shape, dimension,
                [&](int i, int j) { return slope(i, a.components[i * count_of(shape) + j], one); });
  }
  return sums(b.shape, dimension,
              [&](int i, int j) { return slope(i, b.components[j], a.components[i]); });
}

}  // namespace meshwave::detail
