#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/domains.hpp>
#include <meshwave/solvers/scft/grids.hpp>
#include <meshwave/solvers/scft/host_spectrum.hpp>
#include <meshwave/solvers/scft/mixed_state.hpp>
#include <meshwave/solvers/scft/shortest_wave.hpp>
#include <meshwave/solvers/scft/starting_fields.hpp>

namespace meshwave {
namespace {

Sphere moved_by(const SymmetryOperation& operation, const Sphere& sphere) {
  Sphere image = sphere;
  for (int i = 0; i < 3; ++i) {
    double place =
        static_cast<double>(operation.translation.at(i)) / SymmetryOperation::denominator;
    for (int j = 0; j < 3; ++j) place += operation.rotation.at(i).at(j) * sphere.centre.at(j);
    image.centre.at(i) = place - std::floor(place);
  }
  return image;
}

bool coincide(const Sphere& a, const Sphere& b) {
  return std::ranges::equal(a.centre, b.centre, [](double p, double q) {
    return std::abs(std::remainder(p - q, 1)) < 0.01;
  });
}

void require_sphere(const Sphere& sphere) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const double radius = sphere.radius.value_or(1);
  if (!std::ranges::all_of(sphere.centre, is_finite) || !is_finite(radius + sphere.weight) ||
      radius <= 0 || sphere.weight <= 0) {
    throw InputError("A sphere needs a finite centre, and a positive radius and weight.");
  }
}

}  // namespace

std::vector<int> minority_monomers(const Mixture& mixture) { return detail::usual_core(mixture); }

std::vector<Sphere> detail::with_copies(const std::vector<Sphere>& spheres,
                                        const SpaceGroup& group) {
  std::vector<Sphere> all;
  for (const Sphere& sphere : spheres) {
    require_sphere(sphere);
    for (const SymmetryOperation& operation : group.operations()) {
      const Sphere image = moved_by(operation, sphere);
      if (std::ranges::none_of(all, [&](const Sphere& known) { return coincide(known, image); })) {
        all.push_back(image);
      }
    }
  }
  return all;
}

UnitCell detail::estimate_cell(const UnitCell& shape, std::int64_t spheres, const Mixture& mixture,
                               const std::vector<int>& core) {
  // The volume for each layer, cylinder and sphere of the classical phases, with a period of 1.
  const std::array volumes{1.0, std::sqrt(4.0 / 3), std::numbers::sqrt2};
  const double volume = static_cast<double>(spheres) * volumes.at(shape.dimension() - 1);
  return scaled(shape, domain_scales(mixture, core).period *
                           std::pow(volume / shape.volume(), 1.0 / shape.dimension()));
}

std::vector<GridValues> sphere_densities(const ScftProblem& problem,
                                         const std::vector<Sphere>& spheres,
                                         const std::vector<int>& core,
                                         const MeshExecutor& executor) {
  validate(problem);
  if (spheres.empty()) throw InputError("A start from spheres needs at least one.");
  return detail::densities_of({.spheres = detail::with_copies(spheres, problem.group),
                               .dimension = problem.cell.dimension()},
                              std::nullopt, problem, core, executor);
}

std::vector<GridValues> detail::completed_densities(const ScftProblem& problem,
                                                    std::vector<GridValues> densities,
                                                    const MeshExecutor& executor) {
  const Eigen::VectorXd fractions = detail::MixedState(problem.mixture).fractions();
  if (std::ssize(densities) != fractions.size()) {
    throw InputError(fmt::format("There are {} monomers, but {} grids of densities were given.",
                                 fractions.size(), densities.size()));
  }
  const Mesh mesh = detail::mesh_of_points(executor, problem.points);
  GridValues rest(mesh.local_box().count(), 1.0);
  double rest_fraction = 0;
  for (int i = 0; i < fractions.size(); ++i) {
    const bool is_given = detail::on_any_rank(executor.communicator(), !densities[i].empty());
    rest_fraction += is_given ? 0 : fractions[i];
    if (!is_given) continue;
    detail::require_grid(densities[i], mesh);
    std::ranges::transform(rest, densities[i], rest.begin(), std::minus());
  }
  for (int i = 0; i < fractions.size(); ++i) {
    if (!densities[i].empty()) continue;
    densities[i] = rest;
    for (double& value : densities[i]) value *= fractions[i] > 0 ? fractions[i] / rest_fraction : 0;
  }
  return densities;
}

void start_from_densities(ScftSolver& solver, const std::vector<GridValues>& densities) {
  const ScftProblem& problem = solver.problem();
  const std::vector<GridValues> all =
      detail::completed_densities(problem, densities, solver.mesh().executor());
  GridValues mask = solver.mask();
  mask.resize(solver.mesh().local_box().count(), 1);
  std::vector<GridValues> fields = solver.external_fields();
  fields.resize(all.size(), GridValues(mask.size()));
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (std::size_t j = 0; j < all.size(); ++j) {
      for (std::size_t point = 0; point < mask.size(); ++point) {
        fields[i][point] += problem.mixture.chi[i][j] * all[j][point] * mask[point];
      }
    }
  }
  solver.set_fields(fields);
}

GridValues resample(const GridValues& grid, Extents from, Extents to, const UnitCell& cell,
                    const MeshExecutor& executor) {
  const Mesh source_mesh = detail::mesh_of_points(executor, from);
  detail::require_grid(grid, source_mesh);
  for (int axis = 0; axis < 3; ++axis) {
    if (to[axis] > 0 && (axis < cell.dimension() || (from[axis] == 1 && to[axis] == 1))) continue;
    throw InputError(fmt::format("A {}D cell cannot be resampled from {} to {} points.",
                                 cell.dimension(), to_string(from), to_string(to)));
  }
  if (from == to) return grid;

  const detail::HostSpectrum source(source_mesh, grid);
  const detail::ShortestWave on_source(cell, from);
  const detail::ShortestWave on_target(cell, to);
  detail::HostSpectrum target(detail::mesh_of_points(executor, to));
  std::vector<std::int32_t> keys;
  std::vector<std::pair<detail::HostSpectrum::Amplitude*, double>> uses;
  target.for_each([&](Index index, detail::HostSpectrum::Amplitude& amplitude) {
    on_target.for_ties(on_target(index), [&](Index wave) {
      // At the edge of the source's spectrum, one amplitude is shared by several waves.
      int sharers = 0;
      bool is_held = false;
      on_source.for_ties(on_source(wave), [&](Index image) {
        ++sharers;
        is_held |= image == wave;
      });
      if (!is_held) return;
      keys.push_back(source.key_of(wave));
      uses.emplace_back(&amplitude, sharers);
    });
  });
  for (auto use = uses.begin(); const auto amplitude : source.look_up(keys)) {
    const auto [sum, sharers] = *use++;
    *sum += amplitude / sharers;
  }
  return target.to_grid();
}

}  // namespace meshwave
