#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <vector>

#include <fmt/core.h>

#include <meshwave/fields/formula/evaluator.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>

namespace meshwave::detail {

/// Moves values between a solver's spectra and users' fields. Both arguments must outlive it.
template <class Real>
class FieldAccess {
 public:
  FieldAccess(const CompiledProblem& compiled, Workspace<Real>& workspace)
      : compiled_(compiled), mesh_(workspace.layout().mesh()) {
    for (const Schedule& schedule : compiled.extract)
      extract_.emplace_back(compiled.graph, schedule, workspace);
    for (const Schedule& schedule : compiled.insert)
      insert_.emplace_back(compiled.graph, schedule, workspace);
  }

  template <class T>
  void get(std::string_view name, Field<T>& values) {
    const int first = component_for<T>(name, values);
    if (values.is_dense()) return transfer(extract_, first, values);
    Field<T> dense(values.mesh(), values.name());
    transfer(extract_, first, dense);
    values.copy_from(dense);
  }

  template <class T>
  void set(std::string_view name, const Field<T>& values) {
    const int first = component_for<T>(name, values);
    if (values.is_dense()) return transfer(insert_, first, values);
    Field<T> dense(values.mesh(), values.name());
    dense.copy_from(values);
    transfer(insert_, first, dense);
  }

  void insert_given_starts(const std::vector<Equation>& equations) {
    const std::vector<Unknown>& unknowns = compiled_.model.unknowns;
    for (const Unknown& unknown : unknowns) {
      const Equation& equation = equations[unknown.equation];
      const int first =
          std::ranges::find(unknowns, unknown.equation, &Unknown::equation)->component;
      for (int i = unknown.component; equation.initial_values && i <= unknown.last_component();
           ++i) {
        const std::vector<double> values = equation.initial_values(i - first);
        Field<Real> field(mesh_, unknown.name);
        field.assign(std::vector<Real>(values.begin(), values.end()));
        transfer(insert_, i, field);
      }
    }
  }

  /// The first component of the field `name`, once it is known to fit `target`.
  template <class T>
  int component_for(std::string_view name, const auto& target) const {
    require_mesh("PdeSolver", target.name(), target.mesh(), mesh_);
    constexpr bool is_complex = !std::is_same_v<T, Real>;
    std::vector<std::string> names;
    for (const Unknown& unknown : compiled_.model.unknowns) {
      names.push_back(unknown.name);
      if (unknown.name != name) continue;
      if (unknown.is_complex == is_complex) return unknown.component;
      throw InputError(fmt::format("PdeSolver: \"{0}\" is {1}. Pass a {1} field.", name,
                                   is_complex ? "real" : "complex"));
    }
    throw InputError(
        fmt::format("PdeSolver: there is no field \"{}\".{}", name, did_you_mean(name, names)));
  }

 private:
  /// Runs extract_ or insert_ for each part of a dense field.
  template <class T>
  void transfer(std::vector<Evaluator<Real>>& evaluators, int first, const Field<T>& values) {
    constexpr int parts = ScalarTraits<T>::components;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only get() writes, and to its own
    // field
    Real* const data = reinterpret_cast<Real*>(const_cast<T*>(values.view().data()));
    for (int part = 0; part < parts; ++part) {
      const Span<Real> memory(
          data + part, std::max<std::int64_t>(parts * values.view().box().count() - part, 0));
      evaluators[first + part].bind(compiled_.borrowed, {memory, parts});
      evaluators[first + part].run({});
    }
  }

  const CompiledProblem& compiled_;
  Mesh mesh_;
  /// One for each real component.
  std::vector<Evaluator<Real>> extract_;
  std::vector<Evaluator<Real>> insert_;
};

}  // namespace meshwave::detail
