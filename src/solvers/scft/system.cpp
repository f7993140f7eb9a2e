// A film's walls and their force, and the error by PSCF's norms.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {
namespace {

std::vector<double> flat_chi(const Mixture& mixture) {
  std::vector<double> all;
  for (const std::vector<double>& row : mixture.chi) all.insert(all.end(), row.begin(), row.end());
  return all;
}

/// Each orbit's height from the middle of the film. Where a group exchanges the walls, which are
/// then alike, the sign is that of either side.
std::vector<double> heights(const SymmetricMesh& mesh, int normal) {
  const std::int64_t n = mesh.whole().points()[normal];
  GridValues distance;
  GridValues side;
  for_grid_points(mesh.whole().local_box(), [&](Index p) {
    distance.push_back(std::abs(static_cast<double>(p[normal]) / static_cast<double>(n) - 0.5));
    side.push_back(p[normal] < n / 2 ? -1 : 1);
  });
  std::vector<double> height = mesh.to_orbits(distance);
  std::ranges::transform(height, mesh.to_orbits(side), height.begin(),
                         [](double size, double sign) { return std::copysign(size, sign); });
  return height;
}

Walls walls_of(const Film& film, const UnitCell& cell) {
  return {cell.edge_length(film.normal), film.interface_thickness, film.excluded_thickness};
}

}  // namespace

ScftSystem::ScftSystem(const MeshExecutor& executor, ScftProblem problem, ChainMemory memory)
    : PolymerSystem(executor, problem.mixture, problem.points, problem.group, problem.cell, memory),
      problem_(std::move(problem)),
      chi_(executor, flat_chi(mixture()), "chi"),
      xi_(executor, mesh().orbit_count(), "pressure field") {
  place_walls();
}

void ScftSystem::set_problem(ScftProblem problem) {
  set_mixture(problem.mixture);
  chi_.assign(flat_chi(problem.mixture));
  if (problem_.film && !problem.film) {
    ExternalFields& walls = change_external();
    walls.has_mask = walls.has_fields = false;
    apply_to_each(executor(), Fill{walls.mask.span(), 1});
    apply_to_each(executor(), Fill{walls.fields.span(), 0});
  }
  if (problem_.film && (!problem.film || problem.film->normal != problem_.film->normal))
    height_.reset();
  problem_ = std::move(problem);
  move_cell(problem_.cell);
}

void ScftSystem::move_cell(const UnitCell& cell) {
  set_cell(cell);
  problem_.cell = cell;
  place_walls();
}

void ScftSystem::place_walls() {
  if (!problem_.film) return;
  const Film& film = *problem_.film;
  if (!height_) height_.emplace(executor(), heights(mesh(), film.normal), "height in the film");
  ExternalFields& walls = change_external();
  walls.has_mask = walls.has_fields = true;
  const auto fill = [&](Values out, double inside, double bottom, double top) {
    executor().for_each(Extents{out.size()}, WallProfile{out, walls_of(film, problem_.cell),
                                                         height_->span(), inside, bottom, top});
  };
  fill(walls.mask.span(), 1, 0, 0);
  for (int m = 0; m < types(); ++m)
    fill(of(m, walls.fields.span()), 0, film.chi_bottom[m], film.chi_top[m]);
}

FieldEquations ScftSystem::equations() const {
  return {{chi_.data(), Extents{types(), types()}},
          as_table(fields()),
          as_table(external().fields.span()),
          as_table(densities()),
          external().mask.span()};
}

double ScftSystem::wall_force() const {
  const Values xi = xi_.span();
  apply_to_each(executor(), AddScaled{xi, of(0, fields()), -1, of(0, external().fields.span())});
  for (int j = 0; j < types(); ++j)
    apply_to_each(executor(), AddScaled{xi, xi, -mixture().chi[0][j], of(j, densities())});

  const Film& film = *problem_.film;
  const Walls walls = walls_of(film, problem_.cell);
  const auto mean_with_derivative = [&](ConstValues values, double bottom, double top) {
    return executor().reduce(
        Extents{values.size()}, Sum<double>{},
        WallForce{mesh().weights(), values, walls, height_->span(), bottom, top});
  };
  double force = -mean_with_derivative(xi, 1, 1);
  for (int m = 0; m < types(); ++m)
    force -= mean_with_derivative(of(m, densities()), film.chi_bottom[m], film.chi_top[m]);
  return force;
}

std::vector<double> ScftSystem::film_stress() const {
  std::vector<double> all = stress();
  if (!problem_.film || !problem_.film->bulk_free_energy) return all;

  const Thermodynamics state = thermodynamics();
  const double thickness = problem_.cell.edge_length(problem_.film->normal);
  const double excluded = problem_.film->excluded_thickness;
  double& normal = all.at(thickness_parameter(problem_));
  normal += (state.pressure * excluded / (thickness * thickness) + wall_force()) / volume();
  // The derivative of the excess free energy for each area, (f - f_bulk) (L - T).
  normal = normal * (thickness - excluded) + state.free_energy - *problem_.film->bulk_free_energy;
  return all;
}

int thickness_parameter(const ScftProblem& problem) {
  if (!problem.film) return -1;
  // Lengths come first, and the last of them serves the last edge.
  int lengths = 0;
  for (std::size_t i = 0; i < problem.cell.parameters().size(); ++i)
    lengths += is_length(problem.cell.lattice(), i) ? 1 : 0;
  const int normal = problem.film->normal;
  const int dimension = problem.cell.dimension();
  return lengths == dimension ? normal : normal == dimension - 1 ? lengths - 1 : 0;
}

ResidualNorm::ResidualNorm(const ScftSystem& system, IterationOptions options)
    : system_(system),
      options_(std::move(options)),
      shares_(system.executor(), system.types(), "shares of xi"),
      residual_(system.executor(), system.fields().size(), "residual") {
  const int types = system.types();
  const double strongest = std::abs(
      std::ranges::max(flat_chi(system.mixture()), {}, [](double chi) { return std::abs(chi); }));
  const auto total = [](const std::vector<double>& all) {
    return std::reduce(all.begin(), all.end());
  };
  // PSCF's weights solve chi x = 1, and are useless near where they diverge.
  std::vector<double> shares(types);
  bool is_singular = false;
  for (const Eigenpair& mode : eigenpairs(system.mixture().chi)) {
    is_singular |= std::abs(mode.value) <= 1e-13 * strongest;
    for (int m = 0; m < types; ++m) shares[m] += mode.vector[m] * total(mode.vector) / mode.value;
  }
  double size = 0;
  for (const double share : shares) size += std::abs(share);
  const double sum = std::abs(total(shares));
  if (is_singular || sum < 1e-2 * size || sum * strongest > 1e3)
    shares.assign(types, 1 / (types * std::max(strongest / 2, 1 / system.chain_length())));
  weight_of_excess_ = 1 / total(shares);
  for (double& share : shares) share *= weight_of_excess_;
  shares_.assign(shares);

  const Mesh& mesh = reduced(system.mesh()).primitive();
  if (options_.norm == ErrorNorm::max) spectral_.emplace(mesh, mesh);
}

double ResidualNorm::largest_coefficient(ConstValues values) {
  if (!spectral_) return 0;
  auto& [transform, amplitudes] = *spectral_;
  reduced(system_.mesh()).forward(transform, values, amplitudes);
  return reduced(system_.mesh()).largest_coefficient(amplitudes);
}

double ResidualNorm::error(const std::vector<Stress>& stresses) {
  const SymmetricMesh& mesh = system_.mesh();
  mesh.executor().for_each(Extents{mesh.orbit_count()},
                           FindResidual{system_.equations(), shares_.span(), weight_of_excess_,
                                        system_.as_table(residual_.span())});
  double residual_squared = 0;
  double state_squared = 0;
  double largest = 0;
  for (int m = 0; m < system_.types(); ++m) {
    const Values residual = system_.of(m, residual_.span());
    if (system_.is_closed())
      apply_to_each(mesh.executor(), Scale{residual, residual, 1, -mesh.mean(residual)});
    residual_squared += mesh.mean(residual, residual);
    state_squared += mesh.mean(system_.of(m, system_.fields()), system_.of(m, system_.fields()));
    largest = math::max(largest, largest_coefficient(residual));
  }

  const auto measured = [&](ErrorNorm norm, bool as_pscf) {
    const double length = as_pscf ? 1 : system_.chain_length();
    double residual = residual_squared * length * length;
    double state = state_squared * length * length;
    double peak = largest * length;
    for (const auto& [parameter, plain, of_strain] : stresses) {
      const double stress = options_.stress_scale * (as_pscf ? plain : of_strain * length);
      residual += stress * stress;
      state += std::pow(options_.stress_scale * (as_pscf ? parameter : 1), 2);
      peak = math::max(peak, std::abs(stress));
    }
    if (norm == ErrorNorm::max) return peak;
    if (norm == ErrorNorm::rms) {
      residual /= static_cast<double>(system_.types() * reduced(mesh).total_orbit_count() +
                                      std::ssize(stresses));
    }
    // Without interactions the fields may be zero, and give no scale.
    if (norm == ErrorNorm::relative)
      residual /= std::max(state, std::pow(0.1 * length / system_.chain_length(), 2));
    return std::sqrt(residual);
  };
  const double error = measured(options_.norm, options_.has_pscf_units);
  // In a large cell or for long chains, PSCF's error is small long before the fields are right.
  constexpr double most_lenience = 100;
  return options_.has_pscf_units
             ? math::max(error, measured(ErrorNorm::relative, false) / most_lenience)
             : error;
}

}  // namespace meshwave::detail
