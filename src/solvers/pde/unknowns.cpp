// The fields of a problem, as components and as names in formulas.

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/pde/unknowns.hpp>

namespace meshwave {

std::array<Boundary, 3> boundaries_of(const Mesh& mesh, const Equation& equation, int component) {
  const bool is_vector = equation.type == FieldType::vector;
  std::array<Boundary, 3> all{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<Boundary>& own = equation.boundary.at(axis);
    const bool is_periodic = mesh.basis(axis).is_periodic();
    if (std::ranges::any_of(
            own, [&](Boundary each) { return (each == Boundary::periodic) != is_periodic; })) {
      detail::refuse(
          equation,
          fmt::format("the mesh {} along {}, and so must every field. Change the mesh's boundary.",
                      is_periodic ? "is periodic" : "has walls", "xyz"[axis]));
    }
    if (own.size() > 1 && (!is_vector || std::ssize(own) != mesh.dimension())) {
      detail::refuse(
          equation,
          fmt::format("along {}, give one condition, or for a vector one for each component.",
                      "xyz"[axis]));
    }
    Boundary& chosen = all.at(axis) =
        own.empty() ? mesh.boundary(axis) : own.at(own.size() > 1 ? component : 0);
    if (is_vector && own.size() <= 1 && chosen == Boundary::neumann && component == axis)
      chosen = Boundary::dirichlet;
  }
  return all;
}

namespace detail {
namespace {

/// The divergence is one series only if each component is the gradient of that series.
void require_free_slip(const Equation& equation, std::span<const Unknown> components,
                       Parity walls) {
  if (equation.type != FieldType::vector)
    refuse(equation, "only a vector can be solenoidal. Give it type = \"vector\".");
  const auto divergence = [&](int axis) { return components[axis].parity ^ (walls & 1 << axis); };
  for (int axis = 1; axis < std::ssize(components); ++axis) {
    if (divergence(axis) == divergence(0)) continue;
    refuse(
        equation,
        "a solenoidal field cannot have no-slip walls, which sine and cosine series cannot hold. "
        "Use \"neumann\" walls, which are free-slip, or a drag term that acts near the walls.");
  }
}

}  // namespace

void refuse(const Equation& equation, const std::string& message) {
  throw InputError(fmt::format(
      "{}: {}", equation.where.empty() ? "field " + equation.name : equation.where, message));
}

std::vector<Unknown> unknowns_of(const Mesh& mesh, const PdeProblem& problem) {
  std::vector<Unknown> unknowns;
  for (int index = 0; index < std::ssize(problem.equations); ++index) {
    const Equation& equation = problem.equations[index];
    const bool is_vector = equation.type == FieldType::vector;
    const int count = is_vector ? mesh.dimension() : 1;
    for (int i = 0; i < count; ++i) {
      const std::array<Boundary, 3> boundaries = boundaries_of(mesh, equation, i);
      Parity parity = 0;
      for (int axis = 0; axis < 3; ++axis)
        parity |= boundaries.at(axis) == Boundary::dirichlet ? 1 << axis : 0;
      const int component = unknowns.empty() ? 0 : unknowns.back().last_component() + 1;
      unknowns.push_back({{static_cast<int>(unknowns.size()), component,
                           equation.type == FieldType::complex, parity},
                          is_vector ? equation.name + '.' + "xyz"[i] : equation.name,
                          index});
    }
    if (equation.is_solenoidal)
      require_free_slip(equation, std::span(unknowns).last(count), wall_axes(mesh));
  }
  return unknowns;
}

std::optional<int> slot_of(const PdeProblem& problem, std::string_view name) {
  const std::vector<std::string>& changing = problem.changing_parameters;
  const auto slot = static_cast<int>(std::ranges::find(changing, name) - changing.begin());
  return slot < std::ssize(changing) ? std::optional(slot) : std::nullopt;
}

Names names_of(const PdeProblem& problem, const std::vector<Unknown>& unknowns) {
  Names names;
  for (const auto& [name, formula] : problem.parameters) {
    names.declare(name, {.kind = Names::Kind::parameter,
                         .formula = &formula,
                         .where = formula.where,
                         .slot = slot_of(problem, name)});
  }
  for (const std::string& name : problem.changing_parameters) {
    if (names.find(name) != nullptr) continue;
    throw InputError(fmt::format("changing_parameters: there is no parameter \"{}\".{}", name,
                                 did_you_mean(name, names.all())));
  }
  for (int index = 0; index < std::ssize(problem.equations); ++index) {
    const Equation& equation = problem.equations[index];
    Names::Entry entry{.kind = Names::Kind::field,
                       .formula = equation.initial_values ? nullptr : &equation.initial,
                       .where = equation.where};
    for (const Names::Scalar& scalar : unknowns) {
      if (unknowns[scalar.index].equation == index) entry.scalars.push_back(scalar);
    }
    if (equation.type == FieldType::vector) entry.shape = {static_cast<int>(entry.scalars.size())};
    names.declare(equation.name, entry);
  }
  names.declare_all(Names::Kind::definition, problem.definitions);
  for (const FourierOperator& user : problem.operators) {
    names.declare(user.name, {.kind = Names::Kind::fourier_operator,
                              .formula = &user.symbol,
                              .where = user.symbol.where,
                              .fourier_operator = &user});
  }
  return names;
}

}  // namespace detail
}  // namespace meshwave
