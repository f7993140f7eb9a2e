#include <algorithm>
#include <cmath>
#include <type_traits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/formula/evaluator.hpp>
#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/fields/transform/gather_spectrum.hpp>
#include <meshwave/fields/transform/symmetrise.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/suggestion.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave {

using detail::Evaluator;

template <class Real>
class PdeSolver<Real>::Impl {
 public:
  Impl(const Mesh& mesh, const PdeProblem& problem)
      : equations_(problem.equations),
        compiled_(mesh, problem),
        layout_(mesh, sizeof(Real)),
        workspace_(layout_, compiled_.memory_plan(layout_), problem.seed),
        pairs_(mesh.executor(), layout_.conjugate_pairs(), "conjugate pairs"),
        symmetrise_{pairs_.span(), workspace_.spectra(compiled_.state)},
        tabulate_(load(compiled_.tabulate)),
        step_(load(compiled_.step)),
        diagnose_(load(compiled_.diagnose)),
        measure_(load(compiled_.measure)),
        time_(problem.start_time),
        finite_at_(time_) {
    for (const detail::Schedule& schedule : compiled_.extract) extract_.push_back(load(schedule));
    load(compiled_.start).run({time_});
    if (const auto faulty = not_finite(); !faulty.empty()) {
      detail::refuse(
          faulty[0]->initial,
          "this is not finite at some point. Look for a division by zero, an overflow, or "
          "the root or logarithm of a negative number.");
    }
  }

  void step(double dt, double end_time) {
    if (!std::isfinite(dt) || dt <= 0 || !std::isfinite(end_time)) {
      throw InputError(fmt::format(
          "PdeSolver::step: a step must be positive and finite, but {} was given.", dt));
    }
    if (dt != tabulated_for_) tabulate_.run({time_, dt});
    tabulated_for_ = dt;
    step_.begin_repeat({time_, dt});
    symmetrise();
    step_.finish_repeat({time_, dt});
    time_ = end_time;
    ++steps_;
  }

  void check_finite() {
    std::vector<std::string> names;
    for (const Equation* const equation : not_finite()) names.push_back('"' + equation->name + '"');
    if (!names.empty()) {
      throw BlowUp(fmt::format(
          "The field{} {} blew up: all was finite at t = {:.10g}, but not at t = {:.10g} (step "
          "{}). "
          "Try a smaller step or a finer mesh. Check too for a wrong sign, a division by zero, and "
          "the root or logarithm of a value that may fall below zero.",
          names.size() > 1 ? "s" : "", fmt::join(names, ", "), finite_at_, time_, steps_));
    }
    finite_at_ = time_;
  }

  std::vector<double> diagnostics() {
    diagnose_.run({time_});
    std::vector<double> values;
    values.reserve(compiled_.diagnostics.size());
    for (const detail::Expr value : compiled_.diagnostics)
      values.push_back(diagnose_.result(value));
    return values;
  }

  template <class T>
  void get(std::string_view name, SpectralField<T>& amplitudes) {
    const detail::GatherSpectrum<Real> gather{
        symmetrise_.spectra, component_for<T>(name, amplitudes),
        detail::ScalarTraits<T>::components == 2, amplitudes.view().amplitudes()};
    layout_.mesh().executor().for_each(Extents{layout_.modes().count()}, gather);
  }

  template <class T>
  void get(std::string_view name, Field<T>& values) {
    constexpr int parts = detail::ScalarTraits<T>::components;
    const int first = component_for<T>(name, values);
    if (!values.is_dense()) {
      Field<T> dense(values.mesh(), values.name());
      get(name, dense);
      return values.copy_from(dense);
    }
    Real* const data = reinterpret_cast<Real*>(values.view().data());
    for (int part = 0; part < parts; ++part) {
      const Span<Real> memory(data + part, parts * values.view().box().count() - part);
      extract_[first + part].bind(compiled_.output, {memory, parts});
      extract_[first + part].run({});
    }
  }

  void start_profile() {
    for (Evaluator<Real>* const evaluator : {&step_, &tabulate_, &diagnose_, &measure_})
      evaluator->start_timing();
  }

  std::vector<ProfileEntry> profile() const {
    std::vector<ProfileEntry> entries;
    for (const detail::PassCost& cost : step_.costs()) {
      entries.push_back({detail::pass_name(entries.size(), cost.domain), cost.seconds, cost.bytes});
    }
    for (const auto& [name, evaluator] : {std::pair("coefficient tables", &tabulate_),
                                          {"checks for blow-up", &measure_},
                                          {"diagnostics", &diagnose_}}) {
      ProfileEntry& entry = entries.emplace_back(ProfileEntry{name});
      for (const detail::PassCost& cost : evaluator->costs()) {
        entry.seconds += cost.seconds;
        entry.bytes += cost.bytes;
      }
    }
    return entries;
  }

  double time() const { return time_; }
  std::int64_t steps() const { return steps_; }
  const std::vector<std::string>& warnings() const { return compiled_.model.warnings; }

 private:
  Evaluator<Real> load(const detail::Schedule& schedule) {
    return {compiled_.graph, schedule, workspace_};
  }

  void symmetrise() const {
    const Extents box{pairs_.size(), std::ssize(compiled_.state) / 2};
    layout_.mesh().executor().for_each(box, symmetrise_);
  }

  std::vector<const Equation*> not_finite() {
    measure_.run({});
    std::vector<const Equation*> faulty;
    for (std::size_t i = 0; i < equations_.size(); ++i) {
      if (!std::isfinite(measure_.result(compiled_.sizes[i]))) faulty.push_back(&equations_[i]);
    }
    return faulty;
  }

  /// The first component of the field `name`, once it is known to fit `target`.
  template <class T>
  int component_for(std::string_view name, const auto& target) const {
    detail::require_mesh("PdeSolver::get", target.name(), target.mesh(), layout_.mesh());
    const FieldType type = std::is_same_v<T, Real> ? FieldType::real : FieldType::complex;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < equations_.size(); ++i) {
      names.push_back(equations_[i].name);
      if (equations_[i].name != name) continue;
      if (equations_[i].type == type) return compiled_.model.stiff[i].component;
      throw InputError(fmt::format("PdeSolver::get: \"{0}\" is {1}. Pass a {1} field.", name,
                                   type == FieldType::real ? "complex" : "real"));
    }
    throw InputError(fmt::format("PdeSolver::get: there is no field \"{}\".{}", name,
                                 detail::did_you_mean(name, names)));
  }

  std::vector<Equation> equations_;
  detail::CompiledProblem compiled_;
  detail::SpectralLayout layout_;
  detail::Workspace<Real> workspace_;
  DeviceArray<detail::ConjugatePair> pairs_;
  detail::Symmetrise<Real> symmetrise_;
  Evaluator<Real> tabulate_;
  Evaluator<Real> step_;
  Evaluator<Real> diagnose_;
  Evaluator<Real> measure_;
  std::vector<Evaluator<Real>> extract_;

  double time_;
  double finite_at_;
  double tabulated_for_ = 0;
  std::int64_t steps_ = 0;
};

template <class Real>
PdeSolver<Real>::PdeSolver(const Mesh& mesh, const PdeProblem& problem)
    : impl_(std::make_unique<Impl>(mesh, problem)) {}
template <class Real>
PdeSolver<Real>::PdeSolver(PdeSolver&&) noexcept = default;
template <class Real>
PdeSolver<Real>& PdeSolver<Real>::operator=(PdeSolver&&) noexcept = default;
template <class Real>
PdeSolver<Real>::~PdeSolver() = default;

template <class Real>
void PdeSolver<Real>::step(double dt) {
  impl_->step(dt, time() + dt);
}

template <class Real>
void PdeSolver<Real>::step(double dt, double end_time) {
  impl_->step(dt, end_time);
}

template <class Real>
double PdeSolver<Real>::time() const {
  return impl_->time();
}

template <class Real>
std::int64_t PdeSolver<Real>::steps() const {
  return impl_->steps();
}

template <class Real>
void PdeSolver<Real>::check_finite() {
  impl_->check_finite();
}

template <class Real>
std::vector<double> PdeSolver<Real>::diagnostics() {
  return impl_->diagnostics();
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, Field<Real>& values) {
  impl_->get(name, values);
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, Field<Complex<Real>>& values) {
  impl_->get(name, values);
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, SpectralField<Real>& amplitudes) {
  impl_->get(name, amplitudes);
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, SpectralField<Complex<Real>>& amplitudes) {
  impl_->get(name, amplitudes);
}

template <class Real>
void PdeSolver<Real>::start_profile() {
  impl_->start_profile();
}

template <class Real>
std::vector<ProfileEntry> PdeSolver<Real>::profile() const {
  return impl_->profile();
}

template <class Real>
const std::vector<std::string>& PdeSolver<Real>::warnings() const {
  return impl_->warnings();
}

template <class Real>
PdeExplanation explain(const Mesh& mesh, const PdeProblem& problem) {
  const detail::CompiledProblem compiled(mesh, problem);
  const detail::SpectralLayout layout(mesh, sizeof(Real));
  return {.splits = compiled.model.splits,
          .transforms_per_step = compiled.step.transforms(),
          .bytes = detail::Workspace<Real>::bytes(layout, compiled.memory_plan(layout)),
          .launches = detail::plan_launches<Real>(layout, compiled.step),
          .warnings = compiled.model.warnings};
}

template class PdeSolver<float>;
template class PdeSolver<double>;
template PdeExplanation explain<float>(const Mesh&, const PdeProblem&);
template PdeExplanation explain<double>(const Mesh&, const PdeProblem&);

}  // namespace meshwave
