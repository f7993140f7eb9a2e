// The steps of a Translator that call a function or an operator.

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail {
namespace {

using Scalar = Translator::Scalar;
using Value = Translator::Value;

std::string_view text_of_argument(const Syntax& call) {
  const std::size_t first = call.text.find('(', call.text.find(call.word)) + 1;
  // As many brackets close the call as come before its argument.
  std::size_t end = call.text.size();
  for (auto open = std::ranges::count(call.text.substr(0, first), '('); open > 0; --open)
    end = call.text.rfind(')', end - 1);
  return call.text.substr(first, end - first);
}

bool holds_changing_parameter(Expr value) {
  const Graph& graph = *value.graph;
  return std::ranges::any_of(graph.ancestors({&value, 1}),
                             [&](NodeId id) { return graph[id].kind == Kind::parameter; });
}

/// Whether it holds a wave that may fit between the walls at one value of a parameter and not at
/// another. The two need different rules of quadrature.
bool has_changing_wave(Expr value, Parities& parities) {
  return std::ranges::any_of(value.graph->ancestors({&value, 1}), [&](NodeId id) {
    const Expr wave = value.graph->at(id);
    return (wave.is(Op::sin) || wave.is(Op::cos)) && parities.contents(id).is_profile &&
           parities.of(id).rough != 0 && holds_changing_parameter(wave);
  });
}

Expr mean_of(Expr u, const Mesh& mesh) {
  if (u.is_uniform()) return u;
  return u.graph->reduce(Op::add, u) / u.like(static_cast<double>(mesh.points().count()));
}

struct SignedProduct {
  Scalar a;
  Scalar b;
  double sign = 1;
};

/// One component of a result, or with -1 all of it. It stays open to the stiff split if each
/// product has a parametric factor.
Scalar sum_of_products(int count, const std::function<SignedProduct(int)>& product, Graph& graph,
                       std::string_view text, int component) {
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

}  // namespace

const Function* Translator::function_called(const Scope& scope, const Syntax& syntax) const {
  const Function* const function = find_function(syntax.word);
  const int count = syntax.argument_count;
  const auto require_count = [&](int fewest, int most, std::string_view arguments) {
    if (count >= fewest && count <= most) return;
    refuse(scope.formula, syntax.text,
           fmt::format("{0} is given {1} argument{2}. Write {0}({3}).", syntax.word, count,
                       count == 1 ? "" : "s", arguments));
  };
  if (const Names::Entry* entry = names_.find(syntax.word)) {
    if (entry->fourier_operator != nullptr && context_ != Context::symbol) {
      require_count(1, 1, "u");
      return nullptr;
    }
    refuse(scope.formula, syntax.word,
           fmt::format("\"{}\" is a {} ({}), not a function. {}", syntax.word,
                       to_string(entry->kind), entry->where,
                       function != nullptr ? "Rename it, to use the built-in that it hides."
                                           : "To multiply, write *."));
  }
  if (std::ranges::find(reserved_names, syntax.word) != reserved_names.end()) {
    refuse(scope.formula, syntax.word,
           fmt::format("{} is not a function. To multiply, write *.", syntax.word));
  }
  if (function == nullptr) refuse_unknown(scope, syntax);
  require_count(function->fewest_arguments, function->most_arguments, function->arguments);
  return function;
}

Scalar Translator::differentiated(const Derivative& derivative, Scalar value) const {
  value.expr = {graph_.differentiate(derivative, value.expr.re),
                graph_.differentiate(derivative, value.expr.im)};
  value.form.differentiate(derivative);
  return value;
}

const std::array<std::optional<Derivative>, 2>& Translator::parts_of(const FourierOperator& user) {
  if (!operators_.contains(user.name))
    operators_[user.name] = define_operator(graph_, names_, *mesh_, user);
  return operators_[user.name];
}

Parities& Translator::parities() {
  return parities_ ? *parities_ : parities_.emplace(graph_, *mesh_);
}

Parity Translator::series_for(const Scalar& value, bool is_poisson) {
  Parity dirichlet = 0;
  for (int axis = 0; axis < mesh_->dimension(); ++axis)
    dirichlet |= mesh_->boundary(axis) == Boundary::dirichlet ? 1 << axis : 0;
  Contents all = parities().contents(value.expr.re.id);
  all.add(parities().contents(value.expr.im.id));
  if (!all.has_fields) return dirichlet;
  if (!all.has_derivatives) return all.sines;

  // Where the mesh and all these fields are zero at the walls, no other condition was stated.
  Parity parity = is_poisson ? dirichlet & ~all.cosines : 0;
  for (const LinearForm::Term& term : value.form.terms()) {
    for (const Expr part : {term.atom.re, term.atom.im}) {
      if (parities().contents(part.id).has_fields)
        parity |= parities().of(part.id, term.derivative).parity;
    }
  }
  return parity;
}

void Translator::require_known_series(const Scope& scope, const Syntax& syntax, ComplexExpr value) {
  for (const Expr part : {value.re, value.im}) {
    const Contents all = parities().contents(part.id);
    const bool has_rivals =
        all.has_derivatives || (all.sines & all.cosines & wall_axes(*mesh_)) != 0;
    if (parities().of(part.id).rough == 0 || !has_rivals || !holds_changing_parameter(part))
      continue;
    refuse(scope.formula, syntax.text,
           "what holds at the walls here follows from the symmetry of the terms, which a changing "
           "parameter may alter. Leave that out of changing_parameters.");
  }
}

Scalar Translator::as_one_series(Scalar value, std::string_view text, bool is_poisson) {
  const Parity parity = mesh_->has_walls() ? series_for(value, is_poisson) : 0;
  // The operator would merge with a derivative, which must come first if it is not spectral.
  const auto can_merge = [&](const LinearForm::Term& term) {
    return std::ranges::all_of(std::array{term.atom.re, term.atom.im}, [&](Expr part) {
      const bool is_derived = term.derivative.is_local() && !term.derivative.is_identity();
      return part.is(0) || (parities().of(part.id, term.derivative).parity == parity &&
                            (!is_derived || parities().broken_axes(part.id) == 0));
    });
  };
  if (std::ranges::all_of(value.form.terms(), can_merge)) return value;
  return Scalar::atom(
      {graph_.as_series(value.expr.re, parity), graph_.as_series(value.expr.im, parity)}, text);
}

Scalar Translator::apply_operator(const FourierOperator& user, const Scalar& value) {
  Scalar sum = Scalar::atom(graph_.constant(0), "");
  for (const int i : {0, 1}) {
    const std::optional<Derivative>& part = parts_of(user).at(i);
    if (!part) continue;
    Scalar term = differentiated(*part, value);
    if (i == 1) term.form.scale(sum.expr.like({0, 1}));
    sum.expr = sum.expr + (i == 1 ? times_i(term.expr) : term.expr);
    sum.form.add(term.form, 1);
  }
  return sum;
}

Scalar Translator::call(Scope& scope, const Syntax& syntax, const Function* function,
                        std::span<Scalar> arguments) {
  if (function == nullptr) {
    require_known_series(scope, syntax, arguments[0].expr);
    return apply_operator(*names_.find(syntax.word)->fourier_operator,
                          as_one_series(arguments[0], text_of_argument(syntax), false));
  }

  // A switch set by a parameter leaves the chosen terms as they are, stiff ones too.
  if (function->name == "where" && is_parametric(arguments[0].expr)) {
    const Expr test = real_value(scope.formula, syntax, arguments[0]);
    if (test.constant()) return std::move(arguments[test.is(0) ? 2 : 1]);
    if (std::ranges::any_of(arguments, &Scalar::evolves)) {
      refuse(scope.formula, syntax.text,
             "a changing parameter cannot choose between terms in the fields. Multiply each by its "
             "test, as in (a > 0)*u.");
    }
  }
  if (function->kind != Function::Kind::derivative) {
    Scalar value = Scalar::atom(call_on_values(scope, syntax, *function, arguments), syntax.text);
    value.is_random = function->most_arguments == 0;
    return value;
  }
  const Derivative& derivative = function->derivative;
  mesh_with_axis(scope, syntax, derivative.order[1] + 2 * derivative.order[2]);
  if (derivative.laplacians < 0) {
    require_known_series(scope, syntax, arguments[0].expr);
    arguments[0] = as_one_series(std::move(arguments[0]), text_of_argument(syntax), true);
  }
  return differentiated(derivative, std::move(arguments[0]));
}

ComplexExpr Translator::call_on_values(Scope& scope, const Syntax& syntax, const Function& function,
                                       std::span<const Scalar> arguments) {
  const auto real = [&](int i) { return real_value(scope.formula, syntax, arguments[i]); };
  const ComplexExpr z = arguments.empty() ? ComplexExpr() : arguments[0].expr;
  switch (function.kind) {
    case Function::Kind::extreme:
      if (arguments.size() == 2) break;
      return real(0).is_uniform() ? real(0) : graph_.reduce(function.op, real(0));
    case Function::Kind::mean:
    case Function::Kind::integral: {
      const Mesh& mesh = mesh_with_axis(scope, syntax, 0);
      if (mesh.has_walls() &&
          (has_changing_wave(z.re, parities()) || has_changing_wave(z.im, parities()))) {
        refuse(
            scope.formula, syntax.text,
            "between walls this is exact only if its wave is known to fit them. Leave the wave's "
            "parameter out of changing_parameters.");
      }
      const ComplexExpr mean(mean_of(z.re, mesh), mean_of(z.im, mesh));
      return function.kind == Function::Kind::mean ? mean : mesh.volume() * mean;
    }
    case Function::Kind::normal:
    case Function::Kind::uniform:
      // By name and not by position, so that adding or moving a field changes no other's start.
      return graph_.random(function.kind == Function::Kind::normal,
                           std::uint64_t{stable_hash(scope.owner)} << 20 | scope.draws++);
    default: break;
  }
  std::vector<ComplexExpr> values;
  for (const Scalar& argument : arguments) values.push_back(argument.expr);
  if (const auto result = function.apply(values, arguments[0].is_complex)) return *result;
  // One of these is complex, and is refused.
  real(0);
  return real(1);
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
  // Each component j of the result is the sum over i of product(i, j).
  const auto sums = [&](const Names::Shape& shape, int terms,
                        const std::function<SignedProduct(int i, int j)>& product) {
    Value result(shape);
    for (int j = 0; j < std::max(result.length(), 1); ++j) {
      result.components.push_back(sum_of_products(
          terms, [&](int i) { return product(i, j); }, graph_, syntax.text,
          shape.empty() ? -1 : j));
    }
    return result;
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
    require(!a.is_scalar() && !b.is_scalar(), "two vectors");
    return sums({}, common_shape(scope, syntax, arguments)[0],
                [&](int i, int) { return SignedProduct{a.components[i], b.components[i]}; });
  }
  if (word == "cross") {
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
    require(a.is_scalar(), "a scalar. For the gradient of a component, write grad(u.x)");
    return sums({dimension}, 1, [&](int, int j) { return slope(j, a.components[0], one); });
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
  if (word == "div")
    return sums({}, dimension, [&](int i, int) { return slope(i, a.components[i], one); });
  return sums(b.shape, dimension,
              [&](int i, int j) { return slope(i, b.components[j], a.components[i]); });
}

}  // namespace meshwave::detail
