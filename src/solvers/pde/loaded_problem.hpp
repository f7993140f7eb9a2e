#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/evaluator.hpp>
#include <meshwave/fields/transform/array_kernels.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>
#include <meshwave/solvers/pde/error_scale.hpp>
#include <meshwave/solvers/pde/field_access.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>
#include <meshwave/solvers/pde/solver_state.hpp>

namespace meshwave::detail {

/// A problem on its device: the fields, and what runs each schedule of a CompiledProblem on them.
/// It has no clock and makes no choices, which is Integrator's part. What returns values waits.
template <class Real>
class LoadedProblem {
 public:
  /// Takes all the memory that steps need.
  /// @throws InputError
  LoadedProblem(const Mesh& mesh, const PdeProblem& problem, const Stepping& stepping);

  const Mesh& mesh() const { return layout_.mesh(); }
  const CompiledProblem& compiled() const { return compiled_; }

  void start(const std::vector<Equation>& equations, double time);
  /// Fills the tables for steps of this size.
  void tabulate(double time, double dt);
  /// One step with those tables. Each `draw` has its own noise. If there are `highest_signs` and a
  /// sign of its error is above one of them, it is not taken.
  bool step(double time, double dt, std::optional<std::uint64_t> draw,
            std::span<const double> highest_signs);
  /// What the last step found for one equation, or with an embedded scheme for each.
  double sign_of_error(std::size_t equation) const;
  void get_outcomes(std::vector<StepOutcome>& outcomes) { read_outcomes(step_, outcomes); }

  /// As the schedules of these names.
  void mark() { mark_.run({}); }
  void go_back() { go_back_.run({}); }
  void set_aside() { set_aside_.run({}); }
  void extrapolate() { extrapolate_.run({}); }
  std::vector<StepOutcome> compare();
  void after_step(double time) { after_step_.run({.time = time, .given = given_}); }
  /// How far that has moved a field, if it is a rough constraint; else 0.
  double correction(std::size_t equation) const;
  bool corrects_more_than(std::span<const double> limits) const;
  /// Projects the solenoidal fields.
  void constrain() { constrain_.run({}); }

  std::vector<double> diagnostics(double time);
  bool should_stop(double time);
  /// Of that last test.
  std::span<const double> stop_margins() const { return stop_margins_; }
  /// The largest change of any field since the mark, over its size.
  double motion();
  /// These three have a value for each equation. The first is finite if the field is.
  std::vector<double> largest_amplitudes();
  std::vector<FieldSize> sizes();
  std::vector<SpectralShares> spectral_shares();
  /// The worst of all fields, for each axis.
  std::vector<SpectralShares> spectral_shares_by_axis();

  template <class T>
  void get(std::string_view name, Field<T>& values) {
    fields_.get(name, values);
  }
  template <class T>
  void get(std::string_view name, SpectralField<T>& amplitudes) {
    const GatherSpectrum<Real> gather{
        symmetrise_.spectra, fields_.template component_for<T>(name, amplitudes),
        ScalarTraits<T>::components == 2, amplitudes.view().amplitudes()};
    layout_.mesh().executor().for_each(Extents{layout_.modes().count()}, gather);
  }
  template <class T>
  void set(std::string_view name, const Field<T>& values) {
    fields_.set(name, values);
  }
  /// As PdeSolverState::keep_modes.
  bool keep_modes(Archive& archive);

  void start_profile();
  std::vector<ProfileEntry> profile() const;
  const std::vector<std::string>& warnings() const { return compiled_.model.warnings; }

 private:
  Evaluator<Real> load(const Schedule& schedule) { return {compiled_.graph, schedule, workspace_}; }
  double& unit_of(std::size_t equation) { return given_[CompiledProblem::first_unit + equation]; }
  void choose_units();
  void read_outcomes(const Evaluator<Real>& from, std::vector<StepOutcome>& outcomes);

  CompiledProblem compiled_;
  SpectralLayout layout_;
  Workspace<Real> workspace_;
  DeviceArray<ConjugatePair> pairs_;
  Symmetrise<Real> symmetrise_{};
  Evaluator<Real> seed_ = load(compiled_.seed);
  Evaluator<Real> doubling_ = load(compiled_.doubling);
  Evaluator<Real> tabulate_ = load(compiled_.tabulate);
  Evaluator<Real> step_ = load(compiled_.step);
  Evaluator<Real> after_step_ = load(compiled_.after_step);
  Evaluator<Real> constrain_ = load(compiled_.constrain);
  Evaluator<Real> compare_ = load(compiled_.compare);
  Evaluator<Real> mark_ = load(compiled_.mark);
  Evaluator<Real> go_back_ = load(compiled_.go_back);
  Evaluator<Real> set_aside_ = load(compiled_.set_aside);
  Evaluator<Real> extrapolate_ = load(compiled_.extrapolate);
  Evaluator<Real> weigh_ = load(compiled_.weigh);
  Evaluator<Real> diagnose_ = load(compiled_.diagnose);
  Evaluator<Real> test_stop_ = load(compiled_.test_stop);
  Evaluator<Real> measure_ = load(compiled_.measure);
  Evaluator<Real> survey_ = load(compiled_.survey);
  Evaluator<Real> survey_axes_ = load(compiled_.survey_axes);
  Evaluator<Real> measure_motion_ = load(compiled_.measure_motion);
  FieldAccess<Real> fields_{compiled_, workspace_};
  double coupled_norm_ = 0;
  std::vector<double> given_;
  std::vector<double> stop_margins_;
  std::vector<double> growth_of_tails_;
  bool has_stale_units_ = false;
  std::vector<bool> starts_from_nothing_;
};

}  // namespace meshwave::detail
