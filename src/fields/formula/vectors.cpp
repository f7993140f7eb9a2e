// The steps of a Translator that take or give vectors.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/translator.hpp>

namespace meshwave::detail {
namespace {

using Value = Translator::Value;

Value vector_of(std::vector<Value> components) { return {.components = std::move(components)}; }

/// Sums of products of components. They stay open to the stiff split if one factor is constant.
class Products {
 public:
  Products(Graph& graph, std::string_view text) : graph_(graph), text_(text) {}

  Value zero() const { return Value::atom(graph_.constant(0), text_); }
  /// A vector's component along an axis, where a scalar stands for a vector along z.
  Value part(const Value& value, int axis) const {
    if (!value.is_vector()) return axis == 2 ? value : zero();
    return axis < std::ssize(value.components) ? value.components[axis] : zero();
  }

  void add(Value& sum, double sign, Value a, Value b) {
    if (!b.expr.constant()) std::swap(a, b);
    sum.expr = sum.expr + sign * (a.expr * b.expr);
    if (const auto factor = b.expr.constant()) {
      a.form.scale(*factor);
      sum.form.add(a.form, sign);
    } else {
      is_linear_ = false;
    }
  }

  /// Ends one sum, which is this component of the result, or -1.
  Value finish(Value sum, int component) {
    if (std::exchange(is_linear_, true)) return sum;
    sum = Value::atom(sum.expr, text_);
    sum.form.name_component(text_, component);
    return sum;
  }

 private:
  Graph& graph_;
  std::string_view text_;
  bool is_linear_ = true;
};

/// In a plane, the product of two vectors is a scalar, and that of a scalar and a vector a vector.
Value cross_like(const Value& a, const Value& b, const auto& component) {
  const std::size_t size = std::max(a.components.size(), b.components.size());
  if (size == 3) return vector_of({component(0, 0), component(1, 1), component(2, 2)});
  if (a.is_vector() && b.is_vector()) return component(2, -1);
  return vector_of({component(0, 0), component(1, 1)});
}

}  // namespace

Value Translator::vector_step(Scope& scope, const Syntax& syntax, std::span<Value> arguments) {
  const auto refuse_here = [&](std::string_view message) {
    refuse(scope.formula, syntax.text, message);
  };
  if (syntax.kind == Syntax::Kind::vector) {
    if (arguments.empty() || arguments.size() > 3 ||
        std::ranges::any_of(arguments, &Value::is_vector)) {
      refuse_here("a vector has one to three components, each a scalar. To group, use ( ).");
    }
    return vector_of({arguments.begin(), arguments.end()});
  }
  if (syntax.kind == Syntax::Kind::component) {
    const int axis = syntax.word[0] - 'x';
    if (axis < std::ssize(arguments[0].components)) return arguments[0].components[axis];
    refuse_here(arguments[0].is_vector() ? fmt::format("this vector has only {} components.",
                                                       arguments[0].components.size())
                                         : "only a vector has components, but this is a scalar.");
  }

  const std::string_view word = syntax.word;
  const auto is_vector = [&](std::size_t i) {
    return i < arguments.size() && arguments[i].is_vector();
  };
  if (syntax.kind == Syntax::Kind::call && word == "abs" && names_.find(word) == nullptr) {
    Expr square = graph_.constant(0);
    for (const Value& each : arguments[0].components)
      square = square + each.expr.re * each.expr.re + each.expr.im * each.expr.im;
    return Value::atom(apply(Op::sqrt, square), syntax.text);
  }
  bool acts_on_each = syntax.kind == Syntax::Kind::negate;
  if (syntax.kind == Syntax::Kind::binary) {
    acts_on_each = syntax.is_sum() ? is_vector(0) && is_vector(1)
                   : word == "*"   ? is_vector(0) != is_vector(1)
                                   : word == "/" && !is_vector(1);
  } else if (syntax.kind == Syntax::Kind::call) {
    const Function* const function = function_called(scope, syntax);
    acts_on_each = function == nullptr || function->acts_on_components();
    if (function != nullptr && function->name == "where")
      acts_on_each = !is_vector(0) && is_vector(1) && is_vector(2);
  }
  if (!acts_on_each) {
    refuse_here(fmt::format(
        "{} cannot take {} here. Use dot, cross or abs, or components such as u.x.", word,
        std::ranges::all_of(arguments, &Value::is_vector) ? "a vector"
                                                          : "this mix of vectors and scalars"));
  }
  return on_each_component(scope, syntax, arguments);
}

std::size_t Translator::common_size(const Scope& scope, const Syntax& syntax,
                                    std::span<const Value> arguments) {
  std::size_t size = 0;
  for (const Value& argument : arguments) {
    if (!argument.is_vector()) continue;
    if (size != 0 && size != argument.components.size()) {
      refuse(scope.formula, syntax.text,
             fmt::format("these vectors have {} and {} components, but need equally many.", size,
                         argument.components.size()));
    }
    size = argument.components.size();
  }
  return size;
}

Value Translator::on_each_component(Scope& scope, const Syntax& syntax,
                                    std::span<Value> arguments) {
  std::vector<Value> results(common_size(scope, syntax, arguments));
  for (int i = 0; i < std::ssize(results); ++i) {
    std::vector<Value> scalars;
    for (Value& argument : arguments)
      scalars.push_back(argument.is_vector() ? std::move(argument.components[i]) : Value(argument));
    results[i] = step(scope, syntax, scalars);
    if (!syntax.is_sum()) results[i].form.name_component(syntax.text, i);
  }
  return vector_of(std::move(results));
}

Value Translator::call_vector_function(const Scope& scope, const Syntax& syntax,
                                       std::span<const Value> arguments) {
  const std::string_view word = syntax.word;
  const Value& a = arguments.front();
  const Value& b = arguments.back();
  const auto require = [&](bool holds, const char* what) {
    if (!holds) refuse(scope.formula, syntax.text, fmt::format("{} needs {}.", word, what));
  };
  Products products(graph_, syntax.text);
  const auto sum = [&](int component, std::size_t terms, const auto& add_term) {
    Value total = products.zero();
    for (int i = 0; i < static_cast<int>(terms); ++i) add_term(total, i);
    return products.finish(std::move(total), component);
  };

  if (word == "dot") {
    require(a.is_vector() && b.is_vector(), "two vectors");
    return sum(-1, common_size(scope, syntax, arguments), [&](Value& total, int i) {
      products.add(total, 1, a.components[i], b.components[i]);
    });
  }
  if (word == "cross") {
    const std::size_t size = common_size(scope, syntax, arguments);
    require(size == 2 || (size == 3 && a.is_vector() && b.is_vector()),
            "two vectors of three components, or in a plane at least one vector");
    return cross_like(a, b, [&](int axis, int label) {
      return sum(label, 2, [&](Value& total, int i) {
        products.add(total, 1 - 2 * i, products.part(a, (axis + 1 + i) % 3),
                     products.part(b, (axis + 2 - i) % 3));
      });
    });
  }

  const int dimension = mesh_with_axis(scope, syntax, 0).dimension();
  const auto slope = [&](const Value& value, int axis) {
    return axis < dimension ? differentiated(Derivative::along(axis), value) : products.zero();
  };
  const Value one = Value::atom(graph_.constant(1), syntax.text);
  if (word == "grad") {
    require(!a.is_vector(), "a scalar. For the gradient of a component, write grad(u.x)");
    std::vector<Value> slopes(dimension);
    for (int axis = 0; axis < dimension; ++axis) slopes[axis] = slope(a, axis);
    return vector_of(std::move(slopes));
  }
  if (word == "curl") {
    require(a.components.size() == 3 || (dimension == 2 && a.components.size() != 1),
            "a vector of three components, or a 2D mesh");
    return cross_like(vector_of({one, one}), a, [&](int axis, int label) {
      return sum(label, 2, [&](Value& total, int i) {
        products.add(total, 1 - 2 * i,
                     slope(products.part(a, (axis + 2 - i) % 3), (axis + 1 + i) % 3), one);
      });
    });
  }

  require(std::ssize(a.components) >= dimension,
          word == "div" ? "a vector with a component for each axis"
                        : "a velocity first, with a component for each axis");
  if (word == "div") {
    return sum(-1, dimension, [&](Value& total, int i) {
      products.add(total, 1, slope(a.components[i], i), one);
    });
  }
  const auto advected = [&](const Value& carried, int label) {
    return sum(label, dimension, [&](Value& total, int i) {
      products.add(total, 1, a.components[i], slope(carried, i));
    });
  };
  if (!b.is_vector()) return advected(b, -1);
  std::vector<Value> results(b.components.size());
  for (int i = 0; i < std::ssize(results); ++i) results[i] = advected(b.components[i], i);
  return vector_of(std::move(results));
}

}  // namespace meshwave::detail
