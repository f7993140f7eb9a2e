// From formulas to expressions, with the checks on their names and shapes.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave {
namespace detail {
namespace {

using Scalar = Translator::Scalar;
using Value = Translator::Value;

constexpr std::size_t longest_chain = 200;

Scalar scaled_form(Scalar value, ComplexExpr result, ComplexExpr factor) {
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

bool any_component(std::span<const Value> values, bool Scalar::* property) {
  return std::ranges::any_of(
      values, [&](const Value& value) { return std::ranges::any_of(value.components, property); });
}

/// A sum keeps the terms on its left where they are.
std::size_t terms_handled(const Syntax& syntax, std::span<const Value> arguments) {
  std::size_t terms = 0;
  for (const Value& argument : arguments.subspan(syntax.is_sum() ? 1 : 0)) {
    for (const Scalar& scalar : argument.components) terms += scalar.form.size();
  }
  return terms;
}

/// Whether a step can be taken component by component, with scalars standing for all of theirs.
bool acts_on_each(const Syntax& syntax, const Function* function,
                  std::span<const Value> arguments) {
  if (std::ranges::all_of(arguments, &Value::is_scalar)) return true;
  const auto is_scalar = [&](int i) { return arguments[i].is_scalar(); };
  if (syntax.kind == Syntax::Kind::binary) {
    return syntax.is_sum()      ? is_scalar(0) == is_scalar(1)
           : syntax.word == "*" ? is_scalar(0) || is_scalar(1)
                                : syntax.word == "/" && is_scalar(1);
  }
  if (function != nullptr && function->name == "where")
    return is_scalar(0) && !is_scalar(1) && !is_scalar(2);
  return function == nullptr || function->acts_on_components();
}

}  // namespace

const char* to_string(Names::Kind kind) {
  constexpr std::array names{"parameter", "definition", "field", "Fourier operator"};
  return names.at(static_cast<std::size_t>(kind));
}

void Names::declare(const std::string& name, Entry entry) {
  if (entry.where.empty()) entry.where = fmt::format("{} {}", to_string(entry.kind), name);
  if (!is_name(name)) {
    throw InputError(
        fmt::format("{}: formulas cannot use the name \"{}\". Use letters, digits and _, and start "
                    "with a letter.",
                    entry.where, name));
  }
  if (std::ranges::find(reserved_names, name) != reserved_names.end()) {
    throw InputError(
        fmt::format("{0}: the name \"{1}\" is reserved, as are all of pi, I, x, y, z and t. Choose "
                    "another, such "
                    "as \"{1}0\".",
                    entry.where, name));
  }
  if (const Entry* other = find(name)) {
    throw InputError(fmt::format("{}: \"{}\" is already a {} ({}). Rename one of them.",
                                 entry.where, name, to_string(other->kind), other->where));
  }
  if (find_function(name) != nullptr ||
      std::ranges::find(spacing_names, name) != spacing_names.end()) {
    warnings_.push_back(fmt::format("{0}: the {1} \"{2}\" hides the built-in {2} in every formula.",
                                    entry.where, to_string(entry.kind), name));
  }
  entries_.emplace(name, std::move(entry));
}

void Names::declare_all(Kind kind, const std::vector<NamedFormula>& named) {
  for (const auto& [name, formula] : named) declare(name, {kind, &formula, formula.where});
}

const Names::Entry* Names::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second : nullptr;
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

void require_finite(ComplexExpr value, const Formula& formula, std::string_view message) {
  for (const Expr part : {value.re, value.im}) {
    if (!std::isfinite(part.constant().value_or(HUGE_VAL)))
      part.graph->require_finite(part, message_about(formula, message));
  }
}

bool Scalar::evolves() const {
  const auto of_part = [](Expr part) { return part.node().varies && !part.is_uniform(); };
  return of_part(expr.re) || of_part(expr.im);
}

Expr Translator::real_value(const Formula& formula, const Syntax& syntax, const Scalar& value) {
  if (value.expr.is_real()) return value.expr.re;
  refuse(
      formula, syntax.text,
      fmt::format("{} needs real values, but is given a complex one. Take its real, imag or abs.",
                  syntax.word));
}

Value Translator::translate(const Formula& formula) {
  Value value = read({formula, ""});
  if (any_component({&value, 1}, &Scalar::is_random) && context_ != Context::start) {
    refuse(formula,
           "normal() and uniform() belong in a field's initial value only, but this uses one, "
           "perhaps through a definition.");
  }
  return value;
}

Scalar Translator::translate_scalar(const Formula& formula) {
  Value value = translate(formula);
  if (!value.is_scalar())
    refuse(formula, "a scalar is needed, but this is a vector. Take a component, or its abs.");
  return std::move(value.components[0]);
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
  if (entry.kind != Names::Kind::parameter) return value;
  if (!std::ranges::all_of(value.components, is_parametric, &Scalar::expr)) {
    refuse(*entry.formula,
           "a parameter must be constant, but this depends on a field, place or time. Move it to "
           "[define].");
  }
  if (!entry.slot) return value;

  Scalar& scalar = value.components[0];
  if (!value.is_scalar() || !scalar.expr.is_real() || !scalar.expr.constant()) {
    refuse(*entry.formula,
           "a changing parameter is one real number, and is not defined from another such. Let "
           "only its parts change, and it will follow them.");
  }
  graph_.set_parameter(*entry.slot, scalar.expr.re.node().value);
  scalar.expr = graph_.parameter(*entry.slot);
  scalar.form = {scalar.expr, ""};
  return value;
}

Value Translator::read(Scope scope) {
  std::vector<Value> stack;
  for (const Syntax& syntax : parse(scope.formula)) {
    const auto arguments = std::span(stack).last(syntax.argument_count);
    const bool is_random = any_component(arguments, &Scalar::is_random);
    const bool is_complex = any_component(arguments, &Scalar::is_complex) && !gives_real(syntax);
    limits_.count_terms(scope.formula, syntax, terms_handled(syntax, arguments));
    Value value = step(scope, syntax, arguments);
    for (Scalar& scalar : value.components) {
      if (syntax.kind == Syntax::Kind::name)
        limits_.count_terms(scope.formula, syntax, scalar.form.size());
      if (syntax.kind == Syntax::Kind::call)
        limits_.count_derivatives(scope.formula, syntax, scalar.form);
      if (!arguments.empty()) scalar.is_complex = is_complex || !scalar.expr.is_real();
      scalar.is_random |= is_random;
    }
    stack.resize(stack.size() - arguments.size());
    stack.push_back(std::move(value));
  }
  for (const Scalar& scalar : stack.back().components) {
    for (const LinearForm::Term& term : scalar.form.terms()) {
      require_finite(term.coefficient, scope.formula,
                     "a constant here is not finite. Look for a division by zero, or for the root "
                     "or logarithm of a negative number.");
    }
  }
  return std::move(stack.back());
}

Value Translator::step(Scope& scope, const Syntax& syntax, std::span<Value> arguments) {
  const auto refuse_here = [&](std::string_view message) {
    refuse(scope.formula, syntax.text, message);
  };
  if (syntax.kind == Syntax::Kind::number)
    return Scalar::atom(graph_.constant(syntax.number), syntax.text);
  if (syntax.kind == Syntax::Kind::name) return named(scope, syntax);
  if (syntax.kind == Syntax::Kind::vector) {
    if (arguments.empty() || arguments.size() > 3 ||
        !std::ranges::all_of(arguments, &Value::is_scalar))
      refuse_here("a vector has one to three components, each a scalar. To group, use ( ).");
    Value vector(Names::Shape{syntax.argument_count});
    for (Value& each : arguments) vector.components.push_back(std::move(each.components[0]));
    return vector;
  }
  if (syntax.kind == Syntax::Kind::component) {
    const int axis = syntax.word[0] - 'x';
    const int length = arguments[0].length();
    if (length == 0) refuse_here("only a vector has components, but this is a scalar.");
    if (axis >= length) refuse_here(fmt::format("this vector has only {} components.", length));
    return std::move(arguments[0].components[axis]);
  }

  const Function* const function =
      syntax.kind == Syntax::Kind::call ? function_called(scope, syntax) : nullptr;
  if (function != nullptr && (function->kind == Function::Kind::vector ||
                              (syntax.word == "abs" && !arguments[0].is_scalar())))
    return call_on_vectors(scope, syntax, arguments);
  if (!acts_on_each(syntax, function, arguments)) {
    refuse_here(fmt::format(
        "{} cannot take {} here. Use dot, cross or abs, or components such as u.x.", syntax.word,
        std::ranges::any_of(arguments, &Value::is_scalar) ? "this mix of vectors and scalars"
                                                          : "a vector"));
  }
  return on_each_component(scope, syntax, function, arguments);
}

Names::Shape Translator::common_shape(const Scope& scope, const Syntax& syntax,
                                      std::span<const Value> arguments) {
  Names::Shape shape;
  for (const Value& argument : arguments) {
    if (shape.empty()) shape = argument.shape;
    if (argument.is_scalar() || argument.shape == shape) continue;
    refuse(scope.formula, syntax.text,
           fmt::format("these vectors have {} and {} components, but need equally many.", shape[0],
                       argument.length()));
  }
  return shape;
}

Value Translator::on_each_component(Scope& scope, const Syntax& syntax, const Function* function,
                                    std::span<Value> arguments) {
  Value result(common_shape(scope, syntax, arguments));
  const int count = std::reduce(result.shape.begin(), result.shape.end(), 1, std::multiplies());
  for (int i = 0; i < count; ++i) {
    std::vector<Scalar> own;
    for (Value& argument : arguments) {
      own.push_back(argument.shape == result.shape ? std::move(argument.components[i])
                                                   : Scalar(argument.components[0]));
    }
    if (syntax.kind == Syntax::Kind::call) {
      result.components.push_back(call(scope, syntax, function, own));
    } else if (syntax.kind == Syntax::Kind::binary) {
      result.components.push_back(binary(scope, syntax, std::move(own[0]), std::move(own[1])));
    } else {
      const ComplexExpr negative = -own[0].expr;
      result.components.push_back(scaled_form(std::move(own[0]), negative, negative.like(-1)));
    }
    if (!result.is_scalar() && !syntax.is_sum())
      result.components[i].form.name_component(syntax.text, i);
  }
  return result;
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
  if (name == "pi") return Scalar::atom(graph_.constant(std::numbers::pi), syntax.word);
  if (name == "I") {
    const ComplexExpr i(graph_.constant(0), graph_.constant(1));
    return Scalar{i, {i, syntax.word}, false, true};
  }
  if (const auto* const wave = std::ranges::find(wave_names, name);
      wave != wave_names.end() && context_ == Context::symbol) {
    const int axis = static_cast<int>(wave - wave_names.begin());
    const double unit = wavenumber_unit(mesh_with_axis(scope, syntax, axis % 3));
    return Scalar::atom(axis < 3 ? unit * graph_.geometry(Geometry::wavenumber, axis)
                                 : unit * unit * graph_.geometry(Geometry::k_squared),
                        syntax.word);
  }
  if (name == "t") return Scalar::atom(graph_.input(HostInput::time), syntax.word);
  for (int axis = 0; axis < 3; ++axis) {
    if (name == reserved_names.at(axis)) {
      mesh_with_axis(scope, syntax, axis);
      return Scalar::atom(graph_.geometry(Geometry::coordinate, axis), syntax.word);
    }
    if (name == spacing_names.at(axis)) {
      return Scalar::atom(graph_.constant(mesh_with_axis(scope, syntax, axis).spacing()[axis]),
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

Scalar Translator::binary(const Scope& scope, const Syntax& syntax, Scalar a, Scalar b) {
  const std::string_view symbol = syntax.word;
  const ComplexExpr left = a.expr;
  const ComplexExpr right = b.expr;
  if (symbol == "+" || symbol == "-") {
    a.expr = symbol == "+" ? left + right : left - right;
    a.form.add(b.form, symbol == "+" ? 1 : -1);
    return a;
  }
  if (symbol == "*") {
    if (is_parametric(right)) return scaled_form(std::move(a), left * right, right);
    if (is_parametric(left)) return scaled_form(std::move(b), left * right, left);
    return Scalar::atom(left * right, syntax.text);
  }
  if (symbol == "/") {
    if (!is_parametric(right) || is_parametric(left))
      return Scalar::atom(left / right, syntax.text);
    return scaled_form(std::move(a), left / right, right.like(1) / right);
  }
  if (symbol == "^") {
    if (right.constant() == 1.0) return a;
    if (is_parametric(right) && !right.constant() && a.evolves()) {
      refuse(scope.formula, syntax.text,
             "a changing parameter cannot be the exponent of a field, which decides what is stiff "
             "and what is dealiased. Leave it out of changing_parameters.");
    }
    return Scalar::atom(power(left, right, a.is_complex || b.is_complex), syntax.text);
  }
  return Scalar::atom(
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

}  // namespace detail

double evaluate_constant(const Formula& formula, const std::vector<NamedFormula>& names) {
  detail::Names known;
  known.declare_all(detail::Names::Kind::definition, names);
  detail::Graph graph;
  detail::Translator translator(graph, known, nullptr, detail::Translator::Context::start);
  const auto value = translator.translate_scalar(formula).expr.constant();
  if (!value)
    detail::refuse(formula, "a constant is needed, but this depends on time or on chance.");
  if (value->imag() != 0) detail::refuse(formula, "a real number is needed, but this is complex.");
  return value->real();
}

}  // namespace meshwave
