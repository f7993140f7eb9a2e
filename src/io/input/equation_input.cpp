#include <fmt/format.h>

#include <meshwave/io/input/boundary_input.hpp>
#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/equation_input.hpp>
#include <meshwave/io/input/input_keys.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

FieldType read_field_type(const Value& field) {
  const Value* typed = field.find("type");
  if (typed == nullptr) return FieldType::real;
  const std::string word = as_choice(*typed, {"real", "complex", "vector"});
  return word == "complex"  ? FieldType::complex
         : word == "vector" ? FieldType::vector
                            : FieldType::real;
}

Noise read_noise(const Value& noise) {
  if (noise.kind != Value::Kind::table) noise.refuse_as_not("a table such as {variance = \"2*T\"}");
  check_keys(noise, {{"", {{"variance"}, {"conserved"}}}, {}});
  const Value* conserved = noise.find("conserved");
  return {as_formula(noise.require("variance", "\"2*T\"")),
          conserved != nullptr && as_switch(*conserved)};
}

Equation read_equation(const Value& field, const MeshGeometry& geometry) {
  const Value& initial = field.require("initial", "\"0\"");
  Equation equation{
      .name = field.name,
      .type = read_field_type(field),
      .initial = initial.kind == Value::Kind::table ? Formula{"0", initial.where()}
                                                    : as_formula_or_vector(initial),
      .rhs = as_formula_or_vector(field.require("rhs", "\"laplacian(" + field.name + ")\"")),
      .where = field.where()};
  if (const Value* stiff = field.find("stiff")) {
    if (means_off(*stiff)) {
      stiff->refuse("write 0 for no stiff part, or remove the key for the automatic one.");
    }
    equation.stiff = as_formula_or_vector(*stiff);
  }
  if (const Value* boundary = find_unless_off(field, "boundary")) {
    equation.boundary =
        read_field_boundary(*boundary, geometry, equation.type == FieldType::vector);
  }
  if (const Value* noise = find_unless_off(field, "noise")) equation.noise = read_noise(*noise);
  if (const Value* constraint = find_unless_off(field, "constraint")) {
    equation.is_solenoidal = as_choice(*constraint, {"solenoidal", "none"}) == "solenoidal";
  }
  if (const Value* after_step = find_unless_off(field, "after_step")) {
    equation.after_step = as_formula_or_vector(*after_step);
  }
  return equation;
}

void require_own_names_in_files(const Value& fields, const Equation& equation, std::size_t axes) {
  if (equation.type != FieldType::vector) return;
  for (const std::string& name : component_names(equation.name, equation.type, axes, '_')) {
    if (const Value* other = fields.find(name)) {
      other->refuse(fmt::format(
          "snapshots store a component of the vector \"{}\" under this name. Choose another.",
          equation.name));
    }
  }
}

}  // namespace

std::vector<Equation> read_equations(const Value& fields, const MeshGeometry& geometry) {
  if (fields.children.empty()) {
    throw InputError(fields.origin +
                     ": there is no field. Add a section such as [fields.c], with the keys "
                     "initial and rhs.");
  }
  std::vector<Equation> equations;
  equations.reserve(fields.children.size());
  for (const Value& field : fields.children) {
    equations.push_back(read_equation(field, geometry));
    require_own_names_in_files(fields, equations.back(), geometry.points.size());
  }
  return equations;
}

std::vector<FourierOperator> read_operators(const Value& operators) {
  std::vector<FourierOperator> all;
  for (const Value& entry : operators.children) {
    if (entry.kind != Value::Kind::table) {
      entry.refuse_as_not("a table such as {symbol = \"1/k2\", at_zero = 0}");
    }
    check_keys(entry, {{"", {{"symbol"}, {"at_zero"}}}, {}});
    all.push_back({entry.name, as_formula(entry.require("symbol", "\"1/(1 + k2)\""))});
    if (const Value* at_zero = entry.find("at_zero")) all.back().at_zero = as_formula(*at_zero);
  }
  return all;
}

std::vector<std::string> component_names(const std::string& name, FieldType type, std::size_t axes,
                                         char separator) {
  if (type != FieldType::vector) return {name};
  std::vector<std::string> names(axes, name + separator);
  for (std::size_t axis = 0; axis < axes; ++axis) names[axis] += "xyz"[axis];
  return names;
}

}  // namespace meshwave::detail
