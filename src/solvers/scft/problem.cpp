// Checks of a problem's mesh and film.

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/backends/memory_limits.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave {

using namespace detail;

namespace {

void require_film_shape(const Film& film, const UnitCell& cell) {
  const int n = film.normal;
  if (n < 0 || n >= cell.dimension()) {
    throw InputError(
        fmt::format("The film's normal is edge {}, but edges are numbered from 0 to {}.", n,
                    cell.dimension() - 1));
  }
  const Matrix3 metric = cell.wave_metric();
  for (int i = 0; i < 3; ++i) {
    if (i == n || std::abs(metric[i][n]) <= 1e-6 * std::sqrt(metric[i][i] * metric[n][n])) continue;
    throw InputError(
        fmt::format("Edge {} crosses the film, so it must be normal to edge {}.", n, i));
  }
  require_positive("The film's interface thickness", film.interface_thickness);
  const bool is_in_order = film.interface_thickness < film.excluded_thickness &&
                           film.excluded_thickness < cell.edge_length(n);
  if (!is_in_order) {
    throw InputError(fmt::format(
        "A film needs interface thickness < excluded thickness < edge, but they are {}, {} and {}.",
        film.interface_thickness, film.excluded_thickness, cell.edge_length(n)));
  }
}

void require_film(const Film& film, const ScftProblem& problem) {
  require_film_shape(film, problem.cell);
  const std::size_t types = problem.mixture.segment_lengths.size();
  if (film.chi_bottom.size() != types || film.chi_top.size() != types) {
    throw InputError(fmt::format("Each wall needs {} values of chi, one for each monomer.", types));
  }
  for (const double chi : film.chi_bottom) require_finite("A wall's chi", chi);
  for (const double chi : film.chi_top) require_finite("A wall's chi", chi);
  require_finite("The bulk free energy", film.bulk_free_energy.value_or(0));

  const int n = film.normal;
  for (const SymmetryOperation& operation : problem.group.operations()) {
    const std::array<int, 3>& row = operation.rotation[n];
    if (row[(n + 1) % 3] != 0 || row[(n + 2) % 3] != 0 || operation.translation[n] != 0) {
      throw InputError(fmt::format(
          "The group {} turns or shifts the walls across edge {}. Use a subgroup that does not.",
          problem.group.name(), n));
    }
    if (row[n] < 0 && film.chi_bottom != film.chi_top) {
      throw InputError(fmt::format(
          "The group {} exchanges the two walls, but they differ. Use a subgroup that does not.",
          problem.group.name()));
    }
  }
}

}  // namespace

void validate(const ScftProblem& problem) {
  validate(problem.mixture);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t n = problem.points[axis];
    if (n < 1 || (axis >= problem.cell.dimension() && n != 1)) {
      throw InputError(fmt::format("A {}D cell cannot have a mesh of {} points.",
                                   problem.cell.dimension(), to_string(problem.points)));
    }
  }
  require_countable(problem.points);
  problem.group.require_fit(problem.points);
  problem.group.require_fit(problem.cell);
  if (problem.film) require_film(*problem.film, problem);
}

void detail::require_countable(Extents points) {
  double total = 1;
  for (int axis = 0; axis < 3; ++axis) total *= static_cast<double>(points[axis]);
  if (total <= std::numeric_limits<int>::max()) return;
  throw InputError(fmt::format(
      "A mesh of {} has {:.3g} points, but SCFT takes fewer than 2^31. Its transforms alone would "
      "need {} of memory, and the host has {} available. Use a smaller mesh.",
      to_string(points), total, describe_need(sizeof(double) * arrays_on_points * total),
      describe_bytes(host_memory_bytes())));
}

}  // namespace meshwave
