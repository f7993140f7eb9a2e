// Fills a pattern of domains with monomers, and turns densities into fields.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/polymer/waves.hpp>
#include <meshwave/solvers/scft/domains.hpp>
#include <meshwave/solvers/scft/starting_fields.hpp>

namespace meshwave {

using namespace detail;

namespace {

constexpr double full_turn = 2 * std::numbers::pi;

double ball_volume(double radius, int dimension) {
  constexpr std::array of_unit_ball{2.0, full_turn / 2, full_turn * 2 / 3};
  return of_unit_ball.at(dimension - 1) * std::pow(radius, dimension);
}

/// The mean of a wave over a ball at its crest. `x` is the wavenumber times the radius.
double form_factor(double x, int dimension) {
  if (x < 1e-4) return 1;
  if (dimension == 1) return std::sin(x) / x;
  if (dimension == 2) return 2 * std::cyl_bessel_j(1, x) / x;
  return 3 * (std::sin(x) - x * std::cos(x)) / (x * x * x);
}

std::vector<Sphere> with_radii(std::vector<Sphere> spheres, double core_volume, int dimension) {
  double weights = 0;
  for (const Sphere& sphere : spheres) {
    sphere.radius ? core_volume -= ball_volume(*sphere.radius, dimension)
                  : weights += sphere.weight;
  }
  for (Sphere& sphere : spheres) {
    if (sphere.radius) continue;
    if (core_volume <= 0) {
      throw InputError(
          "The spheres with a radius take all of the core's volume. Make them smaller, or give "
          "every sphere a radius.");
    }
    const double volume = core_volume * sphere.weight / weights;
    sphere.radius = std::pow(volume / ball_volume(1, dimension), 1.0 / dimension);
  }
  return spheres;
}

GridValues sampled(LevelFunction level, const Mesh& mesh) {
  GridValues values;
  values.reserve(mesh.local_box().count());
  for_grid_points(mesh.local_box(), [&](Index p) {
    const auto angle = [&](int axis) {
      return full_turn * static_cast<double>(p[axis]) / static_cast<double>(mesh.points()[axis]);
    };
    values.push_back(level(angle(0), angle(1), angle(2)));
  });
  return values;
}

/// From 0 to 1, highest where `levels` is, with a mean of `fraction`. The step is a ramp, so that
/// points which symmetry makes equal stay so despite rounding.
GridValues highest_part(GridValues levels, double fraction, const Mesh& mesh) {
  const Communicator& ranks = mesh.executor().communicator();
  double low = 0;
  double high = 0;
  std::tie(low, high) = range_over(ranks, levels);
  const double ramp = 0.1 * (high - low) + 1e-9;
  const auto part = [&](double level) {
    return std::clamp((level - (low + high) / 2) / ramp, 0.0, 1.0);
  };
  low -= ramp;
  for (int halving = 0; halving < 40; ++halving) {
    const double sum = total_over(
        ranks, std::transform_reduce(levels.begin(), levels.end(), 0.0, std::plus(), part));
    (sum > fraction * static_cast<double>(mesh.points().count()) ? low : high) = (low + high) / 2;
  }
  std::ranges::transform(levels, levels.begin(), part);
  return levels;
}

/// From 0 to 1, where these spheres fill about this share of the cell.
GridValues inside_spheres(const Pattern& pattern, double share, double blur,
                          const ScftProblem& problem, const MeshExecutor& executor) {
  const int dimension = pattern.dimension;
  double volume = problem.cell.volume();
  for (int axis = dimension; axis < 3; ++axis) volume /= problem.cell.edge_length(axis);
  const std::vector<Sphere> sized = with_radii(pattern.spheres, share * volume, dimension);

  const ShortestWave shortest(problem.cell, problem.points);
  HostSpectrum spectrum(mesh_of_points(executor, problem.points));
  spectrum.for_each([&](Index index, HostSpectrum::Amplitude& amplitude) {
    if ((dimension < 2 && index.y != 0) || (dimension < 3 && index.z != 0)) return;
    const double k = std::sqrt(shortest.k_squared(shortest(index)));
    const double damping = std::exp(-k * k * blur * blur / 2);
    if (damping < 1e-16) return;
    shortest.for_ties(shortest(index), [&](Index wave) {
      for (const Sphere& sphere : sized) {
        double turns = 0;
        for (int i = 0; i < dimension; ++i)
          turns += static_cast<double>(wave[i]) * sphere.centre.at(i);
        amplitude += std::polar(damping * ball_volume(*sphere.radius, dimension) / volume,
                                -full_turn * turns) *
                     form_factor(k * *sphere.radius, dimension);
      }
    });
  });
  return spectrum.to_grid();
}

/// Likewise for a network.
GridValues inside_network(LevelFunction level, double share, double blur,
                          const ScftProblem& problem, const MeshExecutor& executor) {
  const ShortestWave shortest(problem.cell, problem.points);
  const Mesh mesh = mesh_of_points(executor, problem.points);
  HostSpectrum spectrum(mesh, highest_part(sampled(level, mesh), share, mesh));
  spectrum.for_each([&](Index index, HostSpectrum::Amplitude& amplitude) {
    amplitude *= std::exp(-shortest.k_squared(shortest(index)) * blur * blur / 2);
  });
  return spectrum.to_grid();
}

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

std::vector<GridValues> detail::densities_of(const Pattern& pattern,
                                             const std::optional<Pattern>& second,
                                             const ScftProblem& problem, const Monomers& core,
                                             const MeshExecutor& executor) {
  const double blur = domain_scales(problem.mixture, core).blur;
  const MixedState state(problem.mixture);
  const auto [shells, neutral] = MonomerShells(problem.mixture, core);
  const double room = 1 - state.fraction_of(neutral);
  const auto inside = [&](const Pattern& of, double fraction) {
    return of.level != nullptr ? inside_network(of.level, fraction / room, blur, problem, executor)
                               : inside_spheres(of, fraction / room, blur, problem, executor);
  };

  const auto count = mesh_of_points(executor, problem.points).local_box().count();
  std::vector<GridValues> densities;
  for (const double fraction : state.fractions()) densities.emplace_back(count, fraction);
  GridValues taken(count);
  const auto fill = [&](const Monomers& shell, const auto& share_at) {
    const double whole = std::max(state.fraction_of(shell), 1e-300);
    for (std::int64_t point = 0; point < count; ++point) {
      const double share = std::clamp(share_at(point), 0.0, 1 - taken[point]);
      for (const int monomer : shell) densities[monomer][point] *= room * share / whole;
      taken[point] = std::min(taken[point] + share, 1.0);
    }
  };

  const bool alternates = second && shells.size() > 2;
  // A sphere with a radius of its own has no larger one.
  const bool can_grow =
      !alternates && std::ranges::none_of(pattern.spheres, [](const Sphere& each) {
        return each.radius.has_value();
      });
  const std::size_t nested = can_grow ? shells.size() - 1 : 1;
  double within = 0;
  for (std::size_t i = 0; i < nested; ++i) {
    within += state.fraction_of(shells[i]);
    const GridValues all = inside(pattern, within);
    fill(shells[i], [&](std::int64_t point) { return all[point] - taken[point]; });
  }
  if (alternates) {
    const GridValues own = inside(*second, state.fraction_of(shells.back()));
    fill(shells.back(), [&](std::int64_t point) { return own[point]; });
  }
  Monomers matrix;
  for (std::size_t i = nested; i < shells.size() - (alternates ? 1 : 0); ++i)
    matrix.insert(matrix.end(), shells[i].begin(), shells[i].end());
  fill(matrix, [](std::int64_t) { return 1.0; });
  return densities;
}

std::vector<int> minority_monomers(const Mixture& mixture) { return usual_core(mixture); }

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
  return densities_of(
      {.spheres = with_copies(spheres, problem.group), .dimension = problem.cell.dimension()},
      std::nullopt, problem, core, executor);
}

std::vector<GridValues> detail::completed_densities(const ScftProblem& problem,
                                                    std::vector<GridValues> densities,
                                                    const MeshExecutor& executor) {
  const std::vector<double> fractions = MixedState(problem.mixture).fractions();
  if (densities.size() != fractions.size()) {
    throw InputError(fmt::format("There are {} monomers, but {} grids of densities were given.",
                                 fractions.size(), densities.size()));
  }
  const Mesh mesh = mesh_of_points(executor, problem.points);
  GridValues rest(mesh.local_box().count(), 1.0);
  double rest_fraction = 0;
  for (std::size_t i = 0; i < fractions.size(); ++i) {
    const bool is_given = on_any_rank(executor.communicator(), !densities[i].empty());
    rest_fraction += is_given ? 0 : fractions[i];
    if (!is_given) continue;
    require_grid(densities[i], mesh);
    std::ranges::transform(rest, densities[i], rest.begin(), std::minus());
  }
  for (std::size_t i = 0; i < fractions.size(); ++i) {
    if (!densities[i].empty()) continue;
    densities[i] = rest;
    for (double& value : densities[i]) value *= fractions[i] > 0 ? fractions[i] / rest_fraction : 0;
  }
  return densities;
}

void start_from_densities(ScftSolver& solver, const std::vector<GridValues>& densities) {
  const ScftProblem& problem = solver.problem();
  const std::vector<GridValues> all =
      completed_densities(problem, densities, solver.mesh().executor());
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
  const Mesh source_mesh = mesh_of_points(executor, from);
  require_grid(grid, source_mesh);
  for (int axis = 0; axis < 3; ++axis) {
    if (to[axis] > 0 && (axis < cell.dimension() || (from[axis] == 1 && to[axis] == 1))) continue;
    throw InputError(fmt::format("A {}D cell cannot be resampled from {} to {} points.",
                                 cell.dimension(), to_string(from), to_string(to)));
  }
  if (from == to) return grid;

  const HostSpectrum source(source_mesh, grid);
  const ShortestWave on_source(cell, from);
  const ShortestWave on_target(cell, to);
  HostSpectrum target(mesh_of_points(executor, to));
  std::vector<std::int32_t> keys;
  std::vector<std::pair<HostSpectrum::Amplitude*, double>> uses;
  target.for_each([&](Index index, HostSpectrum::Amplitude& amplitude) {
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
