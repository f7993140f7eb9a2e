// The steps of a Translator that call a function or an operator on scalars.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail {
namespace {

using Value = Translator::Value;

std::string_view text_of_argument(const Syntax& call) {
  const std::size_t first = call.text.find('(', call.text.find(call.word)) + 1;
  // As many brackets close the call as come before its argument.
  std::size_t end = call.text.size();
  for (auto open = std::ranges::count(call.text.substr(0, first), '('); open > 0; --open)
    end = call.text.rfind(')', end - 1);
  return call.text.substr(first, end - first);
}

Expr mean_of(Expr u, const Mesh& mesh) {
  if (u.is_uniform()) return u;
  return u.graph->reduce(Op::add, u) / u.like(static_cast<double>(mesh.points().count()));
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

Value Translator::differentiated(const Derivative& derivative, Value value) const {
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

Parity Translator::series_for(const Value& value, bool is_poisson) {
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

Value Translator::as_one_series(Value value, std::string_view text, bool is_poisson) {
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
  return Value::atom(
      {graph_.as_series(value.expr.re, parity), graph_.as_series(value.expr.im, parity)}, text);
}

Value Translator::apply_operator(const FourierOperator& user, const Value& value) {
  Value sum = Value::atom(graph_.constant(0), "");
  for (const int i : {0, 1}) {
    const std::optional<Derivative>& part = parts_of(user).at(i);
    if (!part) continue;
    Value term = differentiated(*part, value);
    if (i == 1) term.form.scale({0, 1});
    sum.expr = sum.expr + (i == 1 ? times_i(term.expr) : term.expr);
    sum.form.add(term.form, 1);
  }
  return sum;
}

Value Translator::call(Scope& scope, const Syntax& syntax, std::span<Value> arguments) {
  const Function* const function = function_called(scope, syntax);
  if (function == nullptr)
    return apply_operator(*names_.find(syntax.word)->fourier_operator,
                          as_one_series(arguments[0], text_of_argument(syntax), false));

  // A switch set by a parameter leaves the chosen terms as they are, stiff ones too.
  if (function->name == "where" && arguments[0].expr.constant()) {
    return std::move(arguments[real_value(scope.formula, syntax, arguments[0]).is(0) ? 2 : 1]);
  }
  if (function->kind != Function::Kind::derivative) {
    Value value = Value::atom(call_on_values(scope, syntax, *function, arguments), syntax.text);
    value.is_random = function->most_arguments == 0;
    return value;
  }
  const Derivative& derivative = function->derivative;
  mesh_with_axis(scope, syntax, derivative.order[1] + 2 * derivative.order[2]);
  if (derivative.laplacians < 0) {
    arguments[0] = as_one_series(std::move(arguments[0]), text_of_argument(syntax), true);
  }
  return differentiated(derivative, std::move(arguments[0]));
}

ComplexExpr Translator::call_on_values(Scope& scope, const Syntax& syntax, const Function& function,
                                       std::span<const Value> arguments) {
  const auto real = [&](int i) { return real_value(scope.formula, syntax, arguments[i]); };
  const ComplexExpr z = arguments.empty() ? ComplexExpr() : arguments[0].expr;
  switch (function.kind) {
    case Function::Kind::extreme:
      if (arguments.size() == 2) break;
      return real(0).is_uniform() ? real(0) : graph_.reduce(function.op, real(0));
    case Function::Kind::mean:
    case Function::Kind::integral: {
      const Mesh& mesh = mesh_with_axis(scope, syntax, 0);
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
  for (const Value& argument : arguments) values.push_back(argument.expr);
  if (const auto result = function.apply(values, arguments[0].is_complex)) return *result;
  // One of these is complex, and is refused.
  real(0);
  return real(1);
}

}  // namespace meshwave::detail
