// The part of the Translator that knows fields: what a field's name stands for, and whether a
// formula has a field's shape and type.

#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/translator.hpp>

namespace meshwave::detail {
namespace {

using Scalar = Translator::Scalar;
using Value = Translator::Value;

/// With the shape and type of a field. A plain 0 serves for any shape.
Value fitted(Value value, const Names::Entry& field, const Formula& formula) {
  if (value.is_scalar() && value.components[0].expr.constant() == 0.0) {
    value.shape = field.shape;
    value.components.resize(field.scalars.size(), Scalar(value.components[0]));
    return value;
  }
  const bool is_vector = !field.shape.empty();
  if (value.shape != field.shape && !is_vector) {
    refuse(formula,
           "this is a vector, but the field is a scalar. Give the field type = \"vector\", or take "
           "a component.");
  }
  if (value.shape != field.shape) {
    refuse(formula,
           fmt::format("the field is a vector of {} components, but this {}. Write it as [a, b].",
                       field.shape[0],
                       value.is_scalar() ? "is a scalar" : fmt::format("has {}", value.length())));
  }
  for (Scalar& scalar : value.components) {
    if (!field.scalars[0].is_complex && !scalar.expr.is_real()) {
      refuse(formula, is_vector ? "this is complex, but a vector field is real. Take real()."
                                : "this is complex, but the field is real. Give the field "
                                  "type = \"complex\", or take real().");
    }
    scalar.is_complex = field.scalars[0].is_complex;
  }
  return value;
}

}  // namespace

std::vector<Scalar> Translator::translate_for(const Names::Entry& field, const Formula& formula) {
  return fitted(translate(formula), field, formula).components;
}

Value Translator::present_value(const std::string& name, const Names::Entry& field) const {
  Value whole(field.shape);
  for (const auto& [index, component, is_complex, parity] : field.scalars) {
    const ComplexExpr value(graph_.field(component, parity),
                            is_complex ? graph_.field(component + 1, parity) : graph_.constant(0));
    LinearForm form(value, names_.spelling(name), index);
    if (!whole.is_scalar())
      form.name_component(names_.spelling(name), index - field.scalars[0].index);
    whole.components.push_back({value, form, false, is_complex});
  }
  return whole;
}

Value Translator::start_of(const std::string& name, const Names::Entry& field) {
  Value value = read({*field.formula, name});
  if (value.is_scalar()) {
    // A scalar starts each component, with random numbers of its own.
    value.shape = field.shape;
    for (std::size_t i = 1; i < field.scalars.size(); ++i)
      value.components.push_back(read({*field.formula, name + '.' + "xyz"[i]}).components[0]);
  }
  value = fitted(std::move(value), field, *field.formula);
  std::vector<Scalar>& scalars = value.components;
  // Other starts see this one in the field's own series.
  for (std::size_t i = 0; i < scalars.size() && mesh_->has_walls(); ++i) {
    const Parity parity = field.scalars[i].parity;
    ComplexExpr& start = scalars[i].expr;
    start = {graph_.as_series(start.re, parity), graph_.as_series(start.im, parity)};
    scalars[i].form = {start, names_.spelling(name)};
  }
  return value;
}

}  // namespace meshwave::detail
