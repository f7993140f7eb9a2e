#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail {
namespace {

using Value = Translator::Value;

constexpr std::size_t longest_chain = 200;

Value scaled(Value value, ComplexExpr result, std::complex<double> factor) {
  value.expr = result;
  value.form.scale(factor);
  return value;
}

Expr compare(std::string_view symbol, Expr a, Expr b) {
  if (symbol == "==") return apply(Op::equal, a, b);
  if (symbol == "!=") return a.like(1) - apply(Op::equal, a, b);
  if (symbol[0] == '>') std::swap(a, b);
  return apply(symbol.size() == 1 ? Op::less : Op::less_equal, a, b);
}

bool gives_real(const Syntax& syntax) {
  const std::string_view word = syntax.word;
  return word == "real" || word == "imag" || word == "abs" || word == "arg" || word == "abs2" ||
         word.find_first_of("<>=") != std::string_view::npos;
}

std::span<const Value> scalars_of(const Value& value) {
  return value.is_vector() ? std::span(value.components) : std::span(&value, 1);
}

/// A sum keeps the terms on its left where they are.
std::size_t terms_handled(const Syntax& syntax, std::span<const Value> arguments) {
  std::size_t terms = 0;
  for (const Value& argument : arguments.subspan(syntax.is_sum() ? 1 : 0)) {
    for (const Value& scalar : scalars_of(argument)) terms += scalar.form.size();
  }
  return terms;
}

}  // namespace

Expr Translator::real_value(const Formula& formula, const Syntax& syntax, const Value& value) {
  if (value.expr.is_real()) return value.expr.re;
  refuse(
      formula, syntax.text,
      fmt::format("{} needs real values, but is given a complex one. Take its real, imag or abs.",
                  syntax.word));
}

Value Translator::translate(const Formula& formula) {
  Value value = read({formula, ""});
  if (value.is_random && context_ != Context::start) {
    refuse(formula,
           "normal() and uniform() belong in a field's initial value only, but this uses one, "
           "perhaps through a definition.");
  }
  return value;
}

Value Translator::translate_scalar(const Formula& formula) {
  Value value = translate(formula);
  if (value.is_vector())
    refuse(formula, "a scalar is needed, but this is a vector. Take a component, or its abs.");
  return value;
}

const Value& Translator::value_of(const std::string& name) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  chain_.push_back(name);
  Value value = define(name, *names_.find(name));
  chain_.pop_back();
  return known_.emplace(name, std::move(value)).first->second;
}

Value Translator::define(const std::string& name, const Names::Entry& entry) {
  if (entry.kind == Names::Kind::field) {
    return context_ == Context::start && entry.formula != nullptr ? start_of(name, entry)
                                                                  : present_value(name, entry);
  }
  Value value = read({*entry.formula, name});
  const auto is_constant = [](const Value& scalar) { return scalar.expr.constant().has_value(); };
  if (entry.kind == Names::Kind::parameter &&
      !std::ranges::all_of(scalars_of(value), is_constant)) {
    refuse(*entry.formula,
           "a parameter must be constant, but this depends on a field, place or time. Move it to "
           "[define].");
  }
  return value;
}

Value Translator::read(Scope scope) {
  std::vector<Value> stack;
  for (const Syntax& syntax : parse(scope.formula)) {
    const auto arguments = std::span(stack).last(syntax.argument_count);
    const bool is_random = std::ranges::any_of(arguments, &Value::is_random);
    const bool is_complex =
        std::ranges::any_of(arguments, &Value::is_complex) && !gives_real(syntax);
    limits_.count_terms(scope.formula, syntax, terms_handled(syntax, arguments));
    Value value = step(scope, syntax, arguments);
    for (const Value& scalar : scalars_of(value)) {
      if (syntax.kind == Syntax::Kind::name)
        limits_.count_terms(scope.formula, syntax, scalar.form.size());
      if (syntax.kind == Syntax::Kind::call)
        limits_.count_derivatives(scope.formula, syntax, scalar.form);
    }
    if (!arguments.empty())
      value.is_complex = is_complex || (!value.is_vector() && !value.expr.is_real());
    for (Value& component : value.components) component.is_complex = value.is_complex;
    value.is_random |= is_random;
    stack.resize(stack.size() - arguments.size());
    stack.push_back(std::move(value));
  }
  const auto is_finite = [](const LinearForm::Term& term) {
    return std::isfinite(std::abs(term.coefficient));
  };
  for (const Value& scalar : scalars_of(stack.back())) {
    if (std::ranges::all_of(scalar.form.terms(), is_finite)) continue;
    refuse(scope.formula,
           "a constant here is not finite. Look for a division by zero, or for the root or "
           "logarithm of a negative number.");
  }
  return std::move(stack.back());
}

Value Translator::step(Scope& scope, const Syntax& syntax, std::span<Value> arguments) {
  if (syntax.kind == Syntax::Kind::call) {
    const Function* const function = function_called(scope, syntax);
    if (function != nullptr && function->kind == Function::Kind::vector)
      return call_vector_function(scope, syntax, arguments);
  }
  if (std::ranges::any_of(arguments, &Value::is_vector))
    return vector_step(scope, syntax, arguments);
  switch (syntax.kind) {
    case Syntax::Kind::vector:
    case Syntax::Kind::component: return vector_step(scope, syntax, arguments);
    case Syntax::Kind::number: return Value::atom(graph_.constant(syntax.number), syntax.text);
    case Syntax::Kind::name: return named(scope, syntax);
    case Syntax::Kind::call: return call(scope, syntax, arguments);
    case Syntax::Kind::binary:
      return binary(scope, syntax, std::move(arguments[0]), std::move(arguments[1]));
    case Syntax::Kind::negate: break;
  }
  const ComplexExpr negative = -arguments[0].expr;
  return scaled(std::move(arguments[0]), negative, -1);
}

Value Translator::named(const Scope& scope, const Syntax& syntax) {
  const std::string name(syntax.word);
  if (const Names::Entry* const entry = names_.find(name)) {
    if (entry->fourier_operator != nullptr)
      refuse(scope.formula, syntax.word, fmt::format("{0} is an operator. Write {0}(u).", name));
    if (const auto again = std::ranges::find(chain_, name); again != chain_.end()) {
      refuse(scope.formula, syntax.word,
             fmt::format("\"{0}\" depends on itself: {1} -> {0}. Break the cycle.", name,
                         fmt::join(again, chain_.end(), " -> ")));
    }
    if (chain_.size() >= longest_chain) {
      refuse(scope.formula, syntax.word,
             fmt::format("definitions use each other over {} deep. Merge some.", longest_chain));
    }
    return value_of(name);
  }
  if (name == "pi") return Value::atom(graph_.constant(std::numbers::pi), syntax.word);
  if (name == "I") {
    const ComplexExpr i(graph_.constant(0), graph_.constant(1));
    return {i, {i, syntax.word}, false, true};
  }
  if (const auto* const wave = std::ranges::find(wave_names, name);
      wave != wave_names.end() && context_ == Context::symbol) {
    const int axis = static_cast<int>(wave - wave_names.begin());
    const double unit = wavenumber_unit(mesh_with_axis(scope, syntax, axis % 3));
    return Value::atom(axis < 3 ? unit * graph_.geometry(Geometry::wavenumber, axis)
                                : unit * unit * graph_.geometry(Geometry::k_squared),
                       syntax.word);
  }
  if (name == "t") return Value::atom(graph_.input(HostInput::time), syntax.word);
  for (int axis = 0; axis < 3; ++axis) {
    if (name == reserved_names.at(axis)) {
      mesh_with_axis(scope, syntax, axis);
      return Value::atom(graph_.geometry(Geometry::coordinate, axis), syntax.word);
    }
    if (name == spacing_names.at(axis)) {
      return Value::atom(graph_.constant(mesh_with_axis(scope, syntax, axis).spacing()[axis]),
                         syntax.word);
    }
  }
  if (const Function* function = find_function(name)) {
    const bool may_mean_spacing = name == "dx" || name == "dy" || name == "dz";
    refuse(scope.formula, syntax.word,
           fmt::format("{0} is a function. Write {0}({1}).{2}", name, function->arguments,
                       may_mean_spacing ? fmt::format(" The spacing is h{}.", name[1]) : ""));
  }
  refuse_unknown(scope, syntax);
}

Value Translator::binary(const Scope& scope, const Syntax& syntax, Value a, Value b) const {
  const std::string_view symbol = syntax.word;
  const ComplexExpr left = a.expr;
  const ComplexExpr right = b.expr;
  if (symbol == "+" || symbol == "-") {
    a.expr = symbol == "+" ? left + right : left - right;
    a.form.add(b.form, symbol == "+" ? 1 : -1);
    return a;
  }
  if (symbol == "*") {
    if (right.constant()) return scaled(std::move(a), left * right, *right.constant());
    if (left.constant()) return scaled(std::move(b), left * right, *left.constant());
    return Value::atom(left * right, syntax.text);
  }
  if (symbol == "/") {
    if (!right.constant() || left.constant()) return Value::atom(left / right, syntax.text);
    return scaled(std::move(a), left / right, 1.0 / *right.constant());
  }
  if (symbol == "^") {
    if (right.constant() == 1.0) return a;
    return Value::atom(power(left, right, a.is_complex || b.is_complex), syntax.text);
  }
  return Value::atom(
      compare(symbol, real_value(scope.formula, syntax, a), real_value(scope.formula, syntax, b)),
      syntax.text);
}

const Mesh& Translator::mesh_with_axis(const Scope& scope, const Syntax& syntax, int axis) const {
  if (mesh_ == nullptr) {
    refuse(scope.formula, syntax.word,
           fmt::format("{} needs a mesh, but a plain constant is needed here.", syntax.word));
  }
  if (axis >= mesh_->dimension()) {
    refuse(scope.formula, syntax.word,
           fmt::format(
               "{} needs a {} axis, but the mesh has only {}. Add the axis, or remove the term.",
               syntax.word, "xyz"[axis], mesh_ -> dimension() == 1 ? "x" : "x and y"));
  }
  return *mesh_;
}

void Translator::refuse_unknown(const Scope& scope, const Syntax& syntax) const {
  const bool is_call = syntax.kind == Syntax::Kind::call;
  std::vector<std::string> candidates = is_call ? function_names() : names_.all();
  if (!is_call) candidates.insert(candidates.end(), reserved_names.begin(), reserved_names.end());

  const std::string_view foreign = advice_for_foreign_name(syntax.word);
  std::string advice =
      foreign.empty() ? did_you_mean(syntax.word, candidates) : fmt::format(" {}", foreign);
  if (advice.empty() && !is_call && mesh_ == nullptr) {
    advice = " Only numbers and parameters can be used here.";
  } else if (advice.empty()) {
    advice = is_call ? fmt::format(" The functions are {}.", fmt::join(candidates, ", "))
                     : " Declare it as a parameter, a definition or a field.";
  }
  refuse(scope.formula, syntax.word,
         fmt::format("unknown {} \"{}\".{}", is_call ? "function" : "name", syntax.word, advice));
}

}  // namespace meshwave::detail
