#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/support/hash.hpp>
#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {
namespace {

std::vector<double> flat_chi(const Mixture& mixture) {
  std::vector<double> all;
  for (const std::vector<double>& row : mixture.chi) all.insert(all.end(), row.begin(), row.end());
  return all;
}

}  // namespace

ScftSystem::ScftSystem(const MeshExecutor& executor, ScftProblem problem, ChainMemory memory)
    : problem_(std::move(problem)),
      mesh_(executor, problem_.points, problem_.group, problem_.cell),
      environment_(mesh_, types()),
      chains_(mesh_, problem_.mixture, memory),
      fields_(executor, std::vector(types() * mesh_.orbit_count(), 0.0), "fields"),
      chi_(executor, flat_chi(problem_.mixture), "chi"),
      xi_(executor, mesh_.orbit_count(), "pressure field"),
      ds_(problem_.mixture.ds) {
  environment_.set_film(problem_.film);
}

std::vector<double> ScftSystem::to_host(ConstValues values) const {
  std::vector<double> host(values.size());
  mesh_.executor().copy_to_host(values, host);
  mesh_.executor().wait();
  return host;
}

GridValues ScftSystem::to_grid(ConstValues values) const { return mesh_.to_grid(to_host(values)); }

std::vector<GridValues> ScftSystem::to_grids(ConstValues values) const {
  std::vector<GridValues> grids(types());
  for (int m = 0; m < types(); ++m) grids[m] = to_grid(of(m, values));
  return grids;
}

std::uint32_t ScftSystem::orbit_order() const {
  const auto hash_of = [](const auto& values) {
    return stable_hash(
        {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])});
  };
  const Communicator& ranks = mesh_.executor().communicator();
  std::vector<double> numbers(mesh_.orbit_count());
  std::iota(numbers.begin(), numbers.end(), std::ldexp(ranks.rank(), 31));
  return hash_of(all_gather(ranks, hash_of(mesh_.to_grid(numbers))));
}

double ScftSystem::order() const {
  double variance = 0;
  for (int m = 0; m < types(); ++m) {
    const ConstValues c = of(m, densities());
    variance += mesh_.mean(c, c) - std::pow(mesh_.mean(c), 2);
  }
  return std::sqrt(std::max(variance, 0.0));
}

void ScftSystem::set_problem(ScftProblem problem) {
  chains_.set_mixture(problem.mixture);
  chi_.assign(flat_chi(problem.mixture));
  ds_ = problem.mixture.ds;
  problem_ = std::move(problem);
  set_cell(problem_.cell);
}

void ScftSystem::set_cell(const UnitCell& cell) {
  mesh_.set_cell(cell);
  problem_.cell = cell;
  change_environment().set_film(problem_.film);
}

Environment& ScftSystem::change_environment() {
  is_solved_ = false;
  return environment_;
}

Values ScftSystem::change_fields() {
  is_solved_ = false;
  return fields_.span();
}

void ScftSystem::set_fields(const std::vector<double>& values) {
  fields_.assign(values);
  is_solved_ = false;
}

void ScftSystem::shift_fields(const std::vector<double>& shifts) {
  for (int m = 0; m < types(); ++m) {
    apply_to_each(mesh_.executor(), Scale{of(m, fields_.span()), of(m, fields()), 1, shifts[m]});
  }
  if (is_solved_) chains_.shift_fields(shifts);
}

FieldEquations ScftSystem::equations() const {
  return {{chi_.data(), Extents{types(), types()}},
          as_table(fields()),
          as_table(environment_.external_fields()),
          as_table(densities()),
          environment_.mask()};
}

IdealChains& ScftSystem::chains(bool with_stress, double ds) {
  if (ds == 0) ds = problem_.mixture.ds;
  if (ds != ds_ && problem_.mixture.model == ChainModel::thread) {
    Mixture mixture = problem_.mixture;
    mixture.ds = ds;
    chains_.set_mixture(mixture);
    ds_ = ds;
    is_solved_ = false;
  }
  if (!is_solved_ || (with_stress && chains_.stress().empty())) {
    chains_.solve(fields(), with_stress, environment_.volume());
  }
  is_solved_ = true;
  return chains_;
}

Thermodynamics ScftSystem::thermodynamics() const {
  // phi log(phi) vanishes with phi, but its two factors do not.
  constexpr double absent = 1e-8;
  Thermodynamics result;
  double work_of_insertion = 0;
  for (const IdealChains::Species& species : chains_.species()) {
    const double phi = std::exp(species.log_phi);
    const bool is_polymer = result.polymers.size() < problem_.mixture.polymers.size();
    (is_polymer ? result.polymers : result.solvents).push_back({phi, species.mu});
    if (phi <= absent) continue;
    result.ideal += phi * (species.mu - 1) / species.length;
    work_of_insertion += phi * species.mu / species.length;
  }

  const auto overlap = [&](int i, ConstValues all, int j) {
    return mesh_.mean(of(i, chains_.densities()), of(j, all)) / environment_.volume();
  };
  for (int i = 0; i < types(); ++i) {
    result.ideal -= overlap(i, fields(), i);
    result.external += overlap(i, environment_.external_fields(), i);
    for (int j = 0; j < types(); ++j) {
      result.interaction += problem_.mixture.chi[i][j] / 2 * overlap(i, chains_.densities(), j);
    }
  }
  result.free_energy = result.ideal + result.interaction + result.external;
  result.pressure = work_of_insertion - result.free_energy;
  return result;
}

std::vector<double> ScftSystem::film_stress() const {
  std::vector<double> stress = chains_.stress();
  if (!problem_.film || !problem_.film->bulk_free_energy) return stress;

  const Values xi = xi_.span();
  apply_to_each(mesh_.executor(),
                AddScaled{xi, of(0, fields()), -1, of(0, environment_.external_fields())});
  for (int j = 0; j < types(); ++j) {
    apply_to_each(mesh_.executor(),
                  AddScaled{xi, xi, -problem_.mixture.chi[0][j], of(j, chains_.densities())});
  }
  const Thermodynamics state = thermodynamics();
  const double thickness = problem_.cell.edge_length(problem_.film->normal);
  const double excluded = problem_.film->excluded_thickness;
  double& normal = stress.at(thickness_parameter(problem_));
  normal += (state.pressure * excluded / (thickness * thickness) +
             environment_.wall_force(chains_.densities(), xi)) /
            environment_.volume();
  // The derivative of the excess free energy for each area, (f - f_bulk) (L - T).
  normal = normal * (thickness - excluded) + state.free_energy - *problem_.film->bulk_free_energy;
  return stress;
}

int thickness_parameter(const ScftProblem& problem) {
  if (!problem.film) return -1;
  // Lengths come first, and the last of them serves the last edge.
  int lengths = 0;
  for (const std::string& name : parameter_names(problem.cell.lattice()))
    lengths += name.size() == 1 ? 1 : 0;
  const int normal = problem.film->normal;
  const int dimension = problem.cell.dimension();
  return lengths == dimension ? normal : normal == dimension - 1 ? lengths - 1 : 0;
}

}  // namespace meshwave::detail
