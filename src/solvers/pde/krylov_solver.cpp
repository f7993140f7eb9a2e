// BiCGStab, after van der Vorst, SIAM J. Sci. Stat. Comput. 13 (1992) 631.

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/solvers/pde/krylov_solver.hpp>
#include <meshwave/solvers/pde/solver_state.hpp>

namespace meshwave::detail {
namespace {

constexpr int most_iterations = 20000;
/// A search that takes so many to halve its residual has stalled.
constexpr int longest_stall = 1000;

}  // namespace

template <class Real>
void copy_array(const MeshExecutor& executor, Span<Real> to, Span<Real> from) {
  if (to.size() == 0 || from.size() == 0) return;
  backend_of(executor).copy(to.data(), from.data(), sizeof(Real) * to.size(),
                            CopyDirection::within_device);
}

template <class Real>
KrylovSolver<Real>::KrylovSolver(const Graph& graph, const KrylovSchedules& schedules,
                                 const SpectralLayout& layout)
    : schedules_(schedules), workspace_(layout, memory_plan_of(layout, schedules), 0) {
  for (const Schedule* const each : schedules.all())
    evaluators_.try_emplace(each, graph, *each, workspace_);
}

template <class Real>
void KrylovSolver<Real>::answer(Workspace<Real>& caller, const Call& call,
                                std::span<const double> numbers) {
  const auto own = [&](Expr array) { return workspace_.at(Location::of(array.node())); };
  for (std::size_t i = 0; i < call.arrays.size(); ++i)
    copy_array(caller.executor(), own(schedules_.arrays[i]), caller.at(call.arrays[i]));
  for (std::size_t i = 0; i < numbers.size(); ++i) set(schedules_.numbers[i], numbers[i]);
  solve();
  for (const auto& [index, location] : call.results)
    copy_array(caller.executor(), caller.at(location), own(schedules_.solution[index]));
}

template <class Real>
double KrylovSolver<Real>::run(const Schedule& schedule) {
  Evaluator<Real>& evaluator = evaluators_.at(&schedule);
  evaluator.run({});
  return schedule.results.empty() ? 0 : evaluator.result(0);
}

template <class Real>
void KrylovSolver<Real>::solve() {
  const double largest = run(schedules_.prepare);
  // A source that is not finite gives a solution that is not, and so a blow-up.
  set(schedules_.scale, !std::isfinite(largest) ? NAN
                        : std::isnormal(static_cast<Real>(largest))
                            ? std::ldexp(1, -std::ilogb(largest))
                            : 1);
  const double first = run(schedules_.begin);
  const double rounding = evaluators_.at(&schedules_.begin).result(1);
  const double aim = std::max(first * std::pow(schedules_.tolerance, 2), rounding);
  iterations_ = 0;
  // The residual that an iteration keeps drifts from the true one.
  for (double square = first, best = first; std::isfinite(first) && !(square <= aim);
       best = square) {
    iterate(square, aim / 4);
    square = run(schedules_.restart);
    if (square <= aim || (square < best / 4 && iterations_ < most_iterations)) continue;
    throw NotConverged(fmt::format(
        "{}: after {} iterations the relative residual is {:.1e}, and not the tolerance of {:g}. "
        "Look for a coefficient that vanishes or changes sign, or raise the field's tolerance.",
        schedules_.where, iterations_, std::sqrt(std::fmin(square, best) / first),
        schedules_.tolerance));
  }
  run(schedules_.finish);
}

template <class Real>
void KrylovSolver<Real>::iterate(double square, double aim) {
  double rho = square;
  double halved = square;
  int stalled = 0;
  set(schedules_.beta, 0);
  set(schedules_.omega, 0);
  while (square > aim && ++stalled < longest_stall && ++iterations_ < most_iterations) {
    const double alpha = rho / run(schedules_.search);
    if (!std::isfinite(alpha)) return;
    set(schedules_.alpha, alpha);
    const double overlap = run(schedules_.stabilise);
    const double omega =
        overlap == 0 ? 0 : overlap / evaluators_.at(&schedules_.stabilise).result(1);
    set(schedules_.omega, omega);
    square = run(schedules_.update);
    const double before = std::exchange(rho, evaluators_.at(&schedules_.update).result(1));
    const double beta = rho / before * alpha / omega;
    if (!std::isnormal(beta)) return;
    set(schedules_.beta, beta);
    if (square >= halved / 4) continue;
    halved = square;
    stalled = 0;
  }
}

template void copy_array(const MeshExecutor&, Span<float>, Span<float>);
template void copy_array(const MeshExecutor&, Span<double>, Span<double>);
template class KrylovSolver<float>;
template class KrylovSolver<double>;

}  // namespace meshwave::detail
