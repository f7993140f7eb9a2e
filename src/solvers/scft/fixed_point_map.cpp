// Turns the residual into a step of the fields and the cell.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/scft/fixed_point_map.hpp>

namespace meshwave::detail {
namespace {

constexpr int table_size = 64;

/// For each species, the energy of a molecule in uniform fields.
std::vector<double> energies(const Mixture& mixture, const std::vector<double>& w) {
  std::vector<double> all;
  for (const Polymer& polymer : mixture.polymers) {
    double& energy = all.emplace_back(0);
    for (const PolymerBlock& block : polymer.blocks) energy += block.length * w[block.monomer];
  }
  for (const Solvent& solvent : mixture.solvents) all.push_back(solvent.size * w[solvent.monomer]);
  return all;
}

}  // namespace

Preconditioner::Preconditioner(const ScftSystem& system)
    : system_(system),
      transform_(reduced(system.mesh()).primitive()),
      filtered_(reduced(system.mesh()).primitive(), "filtered residual"),
      scratch_(system.executor(), 4 * system.mesh().orbit_count(), "pressure step") {
  // Beyond the corners of the mesh, with room for the cell to shrink.
  const Matrix3 metric = system.problem().cell.wave_metric();
  for (int axis = 0; axis < system.problem().cell.dimension(); ++axis) {
    last_k_squared_ += metric[axis][axis] * std::pow(system.problem().points[axis], 2);
  }
}

const Preconditioner::Tables& Preconditioner::tables_for(double ds) {
  if (const auto found = tables_.find(ds); found != tables_.end()) return found->second;
  Mixture mixture = system_.mixture();
  mixture.ds = ds;
  std::vector<double> phi;
  for (const IdealChains::Species& species : system_.species())
    phi.push_back(std::exp(std::min(species.log_phi, 0.0)));
  std::vector<double> k_squared(table_size);
  for (int i = 0; i < table_size; ++i)
    k_squared[i] = last_k_squared_ * std::pow(i / (table_size - 1.0), 4);

  const int types = system_.types();
  const std::vector<std::vector<double>> response = density_response(mixture, phi, k_squared);
  std::vector<double> values(static_cast<std::size_t>(types + 1) * table_size);
  for (int i = 0; i < table_size; ++i) {
    double total = 0;
    for (int m = 0; m < types; ++m) total += response[m][i];
    for (int m = 0; m <= types; ++m)
      values[m * table_size + i] = (m < types ? -response[m][i] : 1) / total;
  }
  return add_tables(ds, values);
}

const Preconditioner::Tables& Preconditioner::add_tables(double ds,
                                                         const std::vector<double>& values) {
  Tables tables{{system_.executor(), values, "linear response"},
                values[values.size() - table_size]};
  return tables_.emplace(ds, std::move(tables)).first->second;
}

void Preconditioner::serialize(Archive& archive) {
  archive.serialize("response.last_k_squared", last_k_squared_);
  std::vector<double> steps;
  steps.reserve(tables_.size());
  for (const auto& [ds, tables] : tables_) steps.push_back(ds);
  archive.serialize("response.ds", steps);
  for (int i = 0; const double ds : steps) {
    std::vector<double> values;
    if (!archive.is_loading()) values = tables_.at(ds).values.to_host();
    archive.serialize("response." + std::to_string(i++), values);
    if (archive.is_loading()) add_tables(ds, values);
  }
}

void Preconditioner::filter(ConstValues table, ConstValues in, Values out) {
  const ReducedMesh& mesh = reduced(system_.mesh());
  mesh.from_orbits(transform_, in);
  transform_.through_modes(MultiplyByTable{table, mesh.k_squared(), last_k_squared_});
  transform_.to_points(WritePoints<double>{filtered_.view()});
  mesh.gather(filtered_.view(), out);
}

void Preconditioner::correct(double ds, Values change) {
  const SymmetricMesh& mesh = system_.mesh();
  const MeshExecutor& executor = mesh.executor();
  const int types = system_.types();
  const Tables& tables = tables_for(ds);
  const auto table = [&](int row) { return piece(tables.values.span(), row, table_size); };
  const Values compression = system_.of(0, scratch_.span());
  const Values root = system_.of(1, scratch_.span());
  const Values pressure = system_.of(2, scratch_.span());
  const Values term = system_.of(3, scratch_.span());

  executor.for_each(
      Extents{mesh.orbit_count()},
      SplitResidual{system_.equations(), system_.as_table(change), compression, root});
  filter(table(types), compression, pressure);
  if (system_.external().has_mask) {
    filter(table(types), root, term);
    executor.for_each(Extents{mesh.orbit_count()},
                      PressureUnderMask{pressure, compression, root, term, tables.inverse_at_zero});
  }
  std::vector<double> exchange;
  for (int m = 0; m < types; ++m) {
    exchange.push_back(mesh.mean(system_.of(m, change)));
    filter(table(m), system_.of(m, change), term);
    apply_to_each(executor, AddScaled{pressure, pressure, 1, term});
  }

  const double mean_pressure = mesh.mean(pressure);
  const std::vector<double> means = change_of_means(exchange);
  for (int m = 0; m < types; ++m) {
    const Values own = system_.of(m, change);
    apply_to_each(executor, AddScaled{own, own, 1, pressure});
    apply_to_each(executor, Scale{own, own, 1, means[m] - exchange[m] - mean_pressure});
  }
}

std::vector<double> Preconditioner::change_of_means(const std::vector<double>& exchange) const {
  std::vector<double> change = exchange;
  if (!system_.is_closed()) {
    const double pressure = pressure_that_fills(exchange);
    for (double& each : change) each += pressure;
    return change;
  }
  const auto mean = [&](int m, ConstValues all) { return system_.mesh().mean(system_.of(m, all)); };
  for (int i = 0; i < system_.types(); ++i) {
    change[i] = mean(i, system_.external().fields.span()) - mean(i, system_.fields());
    for (int j = 0; j < system_.types(); ++j) {
      change[i] += system_.mixture().chi[i][j] * mean(j, system_.densities());
    }
  }
  return change;
}

double Preconditioner::pressure_that_fills(const std::vector<double>& exchange) const {
  const std::vector<double> energy = energies(system_.mixture(), exchange);
  const std::vector<IdealChains::Species>& species = system_.species();
  double room = 1;
  for (const IdealChains::Species& each : species)
    room -= each.is_open ? 0 : std::exp(each.log_phi);

  // The logarithm of the open species' volume is convex in the pressure, so Newton cannot fail.
  double pressure = 0;
  for (int round = 0; round < 50; ++round) {
    const auto log_phi = [&](std::size_t s) {
      return species[s].is_open ? species[s].log_phi - energy[s] - species[s].length * pressure
                                : -HUGE_VAL;
    };
    double largest = -HUGE_VAL;
    for (std::size_t s = 0; s < species.size(); ++s) largest = std::max(largest, log_phi(s));
    double volume = 0;
    double slope = 0;
    for (std::size_t s = 0; s < species.size(); ++s) {
      volume += std::exp(log_phi(s) - largest);
      slope += std::exp(log_phi(s) - largest) * species[s].length;
    }
    const double excess = largest + std::log(volume / room);
    pressure += excess * volume / slope;
    if (std::abs(excess) < 1e-9) break;
  }
  return pressure;
}

std::vector<int> flexible_parameters(const ScftProblem& problem, const IterationOptions& options) {
  const std::size_t count = problem.cell.parameters().size();
  if (!options.flexible.empty() && options.flexible.size() != count) {
    throw InputError(fmt::format("A {} cell has {} parameters, but {} were marked flexible or not.",
                                 to_string(problem.cell.lattice()), count,
                                 options.flexible.size()));
  }
  const bool is_frozen = problem.film && !problem.film->bulk_free_energy;
  std::vector<int> indices;
  for (int i = 0; i < std::ssize(options.flexible); ++i) {
    if (options.flexible[i] && (!is_frozen || i != thickness_parameter(problem)))
      indices.push_back(i);
  }
  return indices;
}

FixedPointMap::FixedPointMap(ScftSystem& system, const IterationOptions& options)
    : system_(system),
      flexible_(flexible_parameters(system.problem(), options)),
      norm_(system, options),
      preconditioner_(system),
      weights_(system.executor(), system.fields().size() + std::ssize(flexible_),
               "weights of the residual") {
  for (int m = 0; m < system.types(); ++m) {
    apply_to_each(system.executor(), Scale{system.of(m, weights_.span()), system.mesh().weights()});
  }
  // A strain of a tenth matters about as much as 1 kT for each chain.
  const bool counts_cell = system.executor().communicator().rank() == 0;
  set_cell_of(
      weights_.span(),
      std::vector(flexible_.size(), counts_cell ? std::pow(10 / system.chain_length(), 2) : 0));
}

std::vector<double> FixedPointMap::cell_of(ConstValues x) const {
  std::vector<double> values(flexible_.size());
  if (values.empty()) return values;
  const MeshExecutor& executor = system_.executor();
  executor.copy_to_host(ConstValues(x.data() + system_.fields().size(), std::ssize(values)),
                        values);
  executor.wait();
  broadcast(executor.communicator(), values);
  return values;
}

void FixedPointMap::set_cell_of(Values x, const std::vector<double>& values) const {
  for (int i = 0; i < std::ssize(values); ++i) {
    apply_to_each(system_.executor(), Fill{piece(x, system_.fields().size() + i, 1), values[i]});
  }
}

double FixedPointMap::field_scale() const {
  double variance = 0;
  for (int m = 0; m < system_.types(); ++m) {
    const ConstValues w = system_.of(m, system_.fields());
    variance += system_.mesh().mean(w, w) - std::pow(system_.mesh().mean(w), 2);
  }
  return std::sqrt(std::max(variance, 0.0) / system_.types() +
                   std::pow(system_.chain_length(), -2));
}

double FixedPointMap::overlap(ConstValues a, ConstValues b) const {
  return weighted_sum(system_.executor(), {weights(), a, b});
}

double FixedPointMap::size_in_fields(ConstValues change) const {
  return std::sqrt(overlap(fields_of(change), fields_of(change)) / system_.types()) / field_scale();
}

double FixedPointMap::size_in_cell(ConstValues change) const {
  double largest = 0;
  for (const double value : cell_of(change)) largest = math::max(largest, std::abs(value));
  return largest;
}

void FixedPointMap::fix_means() {
  system_.chains(!flexible_.empty());
  const std::vector<double> change =
      preconditioner_.change_of_means(std::vector(system_.types(), 0.0));
  if (std::ranges::all_of(change, [](double each) { return std::isfinite(each); }))
    system_.shift_fields(change);
}

void FixedPointMap::read(Values x) const {
  apply_to_each(system_.executor(), Scale{{x.data(), system_.fields().size()}, system_.fields()});
  std::vector<double> values;
  for (std::size_t i = 0; i < flexible_.size(); ++i) {
    const double parameter = system_.problem().cell.parameters()[flexible_[i]];
    values.push_back(is_length(i) ? std::log(parameter) : parameter);
  }
  set_cell_of(x, values);
}

bool FixedPointMap::write(ConstValues x) {
  const ScftProblem& problem = system_.problem();
  std::vector<double> parameters = problem.cell.parameters();
  const std::vector<double> values = cell_of(x);
  for (std::size_t i = 0; i < values.size(); ++i) {
    parameters[flexible_[i]] = is_length(i) ? std::exp(values[i]) : values[i];
  }
  try {
    const UnitCell cell(problem.cell.lattice(), parameters);
    if (problem.film && cell.edge_length(problem.film->normal) <= problem.film->excluded_thickness)
      return false;
    if (cell != problem.cell) system_.move_cell(cell);
  } catch (const InputError&) {
    return false;
  }
  apply_to_each(system_.executor(), Scale{system_.change_fields(), fields_of(x)});
  return true;
}

double FixedPointMap::evaluate(double ds, Values r) {
  system_.chains(!flexible_.empty(), ds);
  preconditioner_.correct(ds, {r.data(), system_.fields().size()});
  if (flexible_.empty()) return norm_.error({});

  // A guess at the cell's compliance: its modulus is a few kT a chain, and grows with the fields.
  const double compliance =
      0.3 * system_.chain_length() / (1 + field_scale() * system_.chain_length() / 10);
  const ScftProblem& problem = system_.problem();
  const std::vector<double> all_stress = system_.film_stress();
  std::vector<ResidualNorm::Stress> stresses;
  std::vector<double> strain;
  for (std::size_t i = 0; i < flexible_.size(); ++i) {
    const double stress = all_stress[flexible_[i]];
    const double parameter = problem.cell.parameters()[flexible_[i]];
    // The stress of a film's thickness has been multiplied by a length already.
    const bool needs_length = is_length(i) && flexible_[i] != thickness_parameter(problem);
    stresses.push_back({parameter, stress, stress * (needs_length ? parameter : 1)});
    strain.push_back(-compliance * stress * (needs_length ? parameter : 1));
  }
  set_cell_of(r, strain);
  return norm_.error(stresses);
}

}  // namespace meshwave::detail
