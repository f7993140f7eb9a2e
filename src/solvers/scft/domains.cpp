#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/domains.hpp>
#include <meshwave/solvers/scft/grids.hpp>
#include <meshwave/solvers/scft/host_spectrum.hpp>
#include <meshwave/solvers/scft/mixed_state.hpp>
#include <meshwave/solvers/scft/shortest_wave.hpp>

namespace meshwave::detail {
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

}  // namespace

DomainScales domain_scales(const Mixture& mixture, const Monomers& core) {
  const auto [shells, neutral] = MonomerShells(mixture, core);
  const MixedState state(mixture);
  const auto [period, at_spinodal] = state.ordering(core, neutral);
  // A mixture with little core orders well before its spinodal.
  const double fraction = state.fraction_of(core) / (1 - state.fraction_of(neutral));
  const double segregation = at_spinodal * std::pow(4 * fraction * (1 - fraction), -0.4);
  const double strength = std::max(1.0, segregation);
  // Chains stretch as strength^(1/6) in the end, and as the cube root of the interfaces that they
  // cross. The rest is a fit to a diblock's lamellae.
  const double interfaces = 1 + static_cast<double>(shells.size() - 2) * (1 - 1 / strength);
  const double stretch =
      std::pow(strength, 1.0 / 6) * (1.27 - 0.27 / strength) * std::cbrt(interfaces);
  return {period * stretch, 0.1 * period / std::sqrt(strength), segregation};
}

double instability_of(Mixture mixture, const Thermodynamics& uniform) {
  // The fractions sum to 1 only as far as the solution has converged.
  double total = 0;
  for (const auto* const all : {&uniform.polymers, &uniform.solvents}) {
    for (const Thermodynamics::Species& species : *all) total += species.phi;
  }
  for (std::size_t i = 0; Polymer & polymer : mixture.polymers)
    polymer.amount = {.value = uniform.polymers[i++].phi / total};
  for (std::size_t i = 0; Solvent & solvent : mixture.solvents)
    solvent.amount = {.value = uniform.solvents[i++].phi / total};
  return MixedState(mixture).instability();
}

std::vector<GridValues> densities_of(const Pattern& pattern, const std::optional<Pattern>& second,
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

}  // namespace meshwave::detail
