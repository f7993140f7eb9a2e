#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include <meshwave/mesh/backends/memory_limits.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/finer_mesh.hpp>
#include <meshwave/run/formula_search.hpp>
#include <meshwave/run/setup.hpp>
#include <meshwave/solvers/pde/stepping.hpp>

namespace meshwave::detail {
namespace {

/// Far below any difference that matters here.
constexpr double tolerance_of_trials = 1e-4;

template <class Real>
MeshEffect largest_difference(const HostState& start, const HostState& coarse,
                              const HostState& fine, const Mesh& finer, PdeProblem problem,
                              const std::vector<bool>& excused, bool counts_growth) {
  const auto count = static_cast<double>(finer.points().count());
  std::vector<double> largest = fine.magnitudes();
  const double rounding =
      1e3 * std::numeric_limits<Real>::epsilon() *
      std::ranges::max(
          all_gather(finer.executor().communicator(),
                     std::max(std::ranges::max(largest), std::ranges::max(start.magnitudes()))));
  MeshEffect worst;
  for (std::size_t field = 0; field < problem.equations.size(); ++field) {
    if (excused[field]) continue;
    const auto values_of = [&](const HostState& state, int part) {
      state.give_start(field, finer, problem);
      return problem.equations[field].initial_values(part);
    };
    // The sums of the squares of the difference, the change, the variation and the field.
    std::array<double, 4> squares{};
    for (int part = 0; part < fine.parts_of(field); ++part) {
      const std::vector<double> right = values_of(fine, part);
      const std::vector<double> found = values_of(coarse, part);
      const std::vector<double> before = values_of(start, part);
      double mean = std::reduce(right.begin(), right.end()) / count;
      sum_over_ranks(finer.executor().communicator(), {&mean, 1});
      for (std::size_t i = 0; i < right.size(); ++i) {
        squares[0] += std::pow(right[i] - found[i], 2);
        squares[1] += std::pow(right[i] - before[i], 2);
        squares[2] += std::pow(right[i] - mean, 2);
        squares[3] += right[i] * right[i];
      }
    }
    sum_over_ranks(finer.executor().communicator(), squares);
    if (counts_growth) squares[2] = std::max(squares[2], std::min(squares[1], squares[3]));
    // What has faded says nothing of how large an error may be.
    const double scale = squares[2] > 1e-12 * squares[1] ? squares[2] : squares[1];
    const double share = std::sqrt(squares[0] / scale);
    if (std::sqrt(squares[0] / count) > rounding && share > worst.share) worst = {share, field};
  }
  return worst;
}

}  // namespace

std::int64_t round_size(std::int64_t points) {
  const auto power = static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(points, 16))));
  return power > 16 && power / 4 * 3 >= points ? power / 4 * 3 : power;
}

Mesh with_shape(const Mesh& mesh, const Shape& shape) {
  MeshGeometry geometry = mesh.geometry();
  geometry.points = shape;
  return {mesh.executor(), geometry};
}

bool fits_beside(const Input& input, const Mesh& mesh, const Mesh& finer) {
  const double ratio =
      static_cast<double>(finer.points().count()) / static_cast<double>(mesh.points().count());
  // Half as much again covers the copies that carry fields between them.
  const double bytes = 1.5 * (1 + ratio) * static_cast<double>(explain_input(mesh, input).bytes);
  return greatest_demand(mesh.executor(), bytes).fits();
}

Input under_error_control(Input input, double tolerance) {
  PdeProblem& problem = input.problem;
  for (Equation& equation : problem.equations) equation.noise.reset();
  problem.error_control.reset();
  problem.splits_steps = true;
  if (choose_stepping(make_mesh(input), problem, 0).after_step == Stepping::AfterStep::kick) {
    for (Equation& equation : problem.equations) equation.after_step.reset();
  }
  problem.method = Method::etdrk4;
  problem.error_control = {.tolerance = tolerance};
  return input;
}

template <class Real>
MeshEffect effect_of_finer_mesh(const Input& input, const HostState& state, const Mesh& mesh,
                                const Mesh& finer, MeshTrial how,
                                const std::vector<bool>& excused) {
  Input trial = under_error_control(input, tolerance_of_trials);
  trial.problem.start_time = state.time();
  trial.problem.diagnostics.clear();
  if (!how.is_of_drift) trial.problem.stop_when.reset();
  const auto solver_on = [&](const Mesh& own) {
    PdeProblem problem = make_problem(own, trial);
    for (std::size_t i = 0; i < problem.equations.size(); ++i) {
      if (!how.from_formulas || is_random_start(problem.equations[i].initial, problem))
        state.give_start(i, own, problem);
    }
    return PdeSolver<Real>(own, problem);
  };

  const double horizon =
      input.timing.end + (how.is_of_drift ? 0 : state.time() - input.timing.start);
  std::optional<HostState> coarse;
  try {
    PdeSolver<Real> solver = solver_on(mesh);
    while (solver.steps() < how.steps && solver.time() < horizon &&
           !(trial.problem.stop_when && solver.should_stop()))
      solver.step_towards(horizon);
    coarse.emplace(solver, mesh, trial.problem);
  } catch (const BlowUp&) {
    return {};  // the run will find that itself, if it goes so far
  }
  trial.problem.stop_when.reset();
  std::optional<HostState> fine;
  try {
    PdeSolver<Real> solver = solver_on(finer);
    while (solver.time() < coarse->time()) solver.step_towards(coarse->time());
    fine.emplace(solver, finer, trial.problem);
  } catch (const BlowUp&) {
    return {1};
  }
  return largest_difference<Real>(state, *coarse, *fine, finer, trial.problem, excused,
                                  how.is_of_drift);
}

template MeshEffect effect_of_finer_mesh<float>(const Input&, const HostState&, const Mesh&,
                                                const Mesh&, MeshTrial, const std::vector<bool>&);
template MeshEffect effect_of_finer_mesh<double>(const Input&, const HostState&, const Mesh&,
                                                 const Mesh&, MeshTrial, const std::vector<bool>&);

}  // namespace meshwave::detail
