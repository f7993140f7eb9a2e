#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/integrator.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>
#include <meshwave/solvers/pde/solver_state.hpp>

namespace meshwave {

/// Holds the fields and their integrator, and reports blow-ups.
template <class Real>
class PdeSolver<Real>::Impl {
 public:
  Impl(const Mesh& mesh, const PdeProblem& problem)
      : equations_(problem.equations),
        loaded_(mesh, problem,
                detail::choose_stepping(mesh, problem, std::numeric_limits<Real>::epsilon())),
        integrator_(started(problem.start_time), problem),
        finite_at_(problem.start_time) {}

  void check_finite() {
    std::vector<std::string> names;
    for (const Equation* const equation : not_finite()) names.push_back('"' + equation->name + '"');
    if (!names.empty()) {
      throw BlowUp(fmt::format(
          "The field{} {} blew up: all was finite at t = {:.10g}, but not at t = {:.10g} (step "
          "{}). Try a smaller step or a finer mesh. Check too for a wrong sign, a division by "
          "zero, and the root or logarithm of a value that may fall below zero.",
          names.size() > 1 ? "s" : "", fmt::join(names, ", "), finite_at_, integrator_.time(),
          integrator_.steps()));
    }
    finite_at_ = integrator_.time();
  }

  /// For all that reads the fields, which set() may have left unprojected.
  detail::LoadedProblem<Real>& settled() {
    settle();
    return loaded_;
  }
  detail::Integrator<Real>& settled_integrator() {
    settle();
    return integrator_;
  }
  detail::LoadedProblem<Real>& loaded() { return loaded_; }
  const detail::Integrator<Real>& integrator() const { return integrator_; }

  template <class T>
  void set(std::string_view name, const Field<T>& values) {
    loaded_.set(name, values);
    // A vector is projected only when it is next used, so that all its components can be set.
    needs_constraining_ = true;
  }

  void keep_progress(detail::Archive& archive) {
    settle();
    integrator_.serialize(archive);
    if (archive.is_loading()) finite_at_ = integrator_.time();
  }

 private:
  detail::LoadedProblem<Real>& started(double time) {
    loaded_.start(equations_, time);
    const auto faulty = not_finite();
    if (faulty.empty()) return loaded_;
    if (faulty[0]->initial_values)
      detail::refuse(*faulty[0], "the start is not finite at some point.");
    detail::refuse(faulty[0]->initial,
                   "this is not finite at some point. Look for a division by zero, an overflow, or "
                   "the root or logarithm of a negative number.");
  }

  void settle() {
    if (!std::exchange(needs_constraining_, false)) return;
    loaded_.constrain();
    integrator_.restart();
  }

  std::vector<const Equation*> not_finite() {
    const std::vector<double> sizes = loaded_.largest_amplitudes();
    std::vector<const Equation*> faulty;
    for (std::size_t i = 0; i < equations_.size(); ++i) {
      if (!std::isfinite(sizes[i])) faulty.push_back(&equations_[i]);
    }
    return faulty;
  }

  std::vector<Equation> equations_;
  detail::LoadedProblem<Real> loaded_;
  detail::Integrator<Real> integrator_;
  bool needs_constraining_ = false;
  double finite_at_;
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
  impl_->settled_integrator().step(dt, time() + dt);
}

template <class Real>
void PdeSolver<Real>::step(double dt, double end_time) {
  impl_->settled_integrator().step(dt, end_time);
}

template <class Real>
void PdeSolver<Real>::step_towards(double target) {
  impl_->settled_integrator().step_towards(target);
}

template <class Real>
std::int64_t PdeSolver<Real>::rejected_steps() const {
  return impl_->integrator().rejected_steps();
}

template <class Real>
std::int64_t PdeSolver<Real>::split_steps() const {
  return impl_->integrator().split_steps();
}

template <class Real>
std::int64_t PdeSolver<Real>::tabulations() const {
  return impl_->integrator().tabulations();
}

template <class Real>
bool PdeSolver<Real>::should_stop() {
  return impl_->settled_integrator().should_stop();
}

template <class Real>
std::vector<double> PdeSolver<Real>::spectral_tails() {
  const std::vector<detail::SpectralShares> shares = impl_->settled().spectral_shares();
  std::vector<double> tails(shares.size());
  std::ranges::transform(shares, tails.begin(), &detail::SpectralShares::tail);
  return tails;
}

template <class Real>
void PdeSolver<Real>::set(std::string_view name, const Field<Real>& values) {
  impl_->set(name, values);
}

template <class Real>
void PdeSolver<Real>::set(std::string_view name, const Field<Complex<Real>>& values) {
  impl_->set(name, values);
}

template <class Real>
double PdeSolver<Real>::time() const {
  return impl_->integrator().time();
}

template <class Real>
std::int64_t PdeSolver<Real>::steps() const {
  return impl_->integrator().steps();
}

template <class Real>
void PdeSolver<Real>::check_finite() {
  impl_->check_finite();
}

template <class Real>
std::vector<double> PdeSolver<Real>::diagnostics() {
  return impl_->settled().diagnostics(time());
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, Field<Real>& values) {
  impl_->settled().get(name, values);
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, Field<Complex<Real>>& values) {
  impl_->settled().get(name, values);
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, SpectralField<Real>& amplitudes) {
  impl_->settled().get(name, amplitudes);
}

template <class Real>
void PdeSolver<Real>::get(std::string_view name, SpectralField<Complex<Real>>& amplitudes) {
  impl_->settled().get(name, amplitudes);
}

template <class Real>
void PdeSolver<Real>::start_profile() {
  impl_->loaded().start_profile();
}

template <class Real>
std::vector<ProfileEntry> PdeSolver<Real>::profile() const {
  return impl_->loaded().profile();
}

template <class Real>
const std::vector<std::string>& PdeSolver<Real>::warnings() const {
  return impl_->loaded().warnings();
}

template <class Real>
bool detail::PdeSolverState<Real>::keep_modes(PdeSolver<Real>& solver, Archive& archive) {
  return solver.impl_->settled().keep_modes(archive);
}

template <class Real>
void detail::PdeSolverState<Real>::keep_progress(PdeSolver<Real>& solver, Archive& archive) {
  solver.impl_->keep_progress(archive);
}

template <class Real>
void detail::PdeSolverState<Real>::set_time(PdeSolver<Real>& solver, double time) {
  solver.impl_->settled_integrator().set_time(time);
}

template <class Real>
const detail::CompiledProblem& detail::PdeSolverState<Real>::compiled(
    const PdeSolver<Real>& solver) {
  return solver.impl_->loaded().compiled();
}

template <class Real>
std::vector<detail::SpectralShares> detail::PdeSolverState<Real>::spectral_shares(
    PdeSolver<Real>& solver) {
  return solver.impl_->settled().spectral_shares();
}

template <class Real>
std::vector<detail::SpectralShares> detail::PdeSolverState<Real>::spectral_shares_by_axis(
    PdeSolver<Real>& solver) {
  return solver.impl_->settled().spectral_shares_by_axis();
}

template class PdeSolver<float>;
template class PdeSolver<double>;
template struct detail::PdeSolverState<float>;
template struct detail::PdeSolverState<double>;

}  // namespace meshwave
