#include <algorithm>
#include <cmath>
#include <numeric>

#include <meshwave/solvers/scft/linear_response.hpp>
#include <meshwave/solvers/scft/preconditioner.hpp>
#include <meshwave/solvers/scft/reduced_mesh.hpp>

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
      scratch_(system.mesh().executor(), 4 * system.mesh().orbit_count(), "pressure step") {
  // Beyond the corners of the mesh, with room for the cell to shrink.
  const Matrix3 metric = system.problem().cell.wave_metric();
  for (int axis = 0; axis < system.problem().cell.dimension(); ++axis) {
    last_k_squared_ += metric[axis][axis] * std::pow(system.problem().points[axis], 2);
  }
}

const Preconditioner::Tables& Preconditioner::tables_for(double ds) {
  if (const auto found = tables_.find(ds); found != tables_.end()) return found->second;
  Mixture mixture = system_.problem().mixture;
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
  Tables tables{{system_.mesh().executor(), values, "linear response"},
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
  transform_.fused_filter(Spread{mesh.orbit_of(), mesh.share(in)},
                          MultiplyByTable{table, mesh.k_squared(), last_k_squared_},
                          KeepValues{filtered_.view()});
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
  if (system_.environment().has_mask()) {
    filter(table(types), root, term);
    apply_to_each(executor,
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
    change[i] = mean(i, system_.environment().external_fields()) - mean(i, system_.fields());
    for (int j = 0; j < system_.types(); ++j) {
      change[i] += system_.problem().mixture.chi[i][j] * mean(j, system_.densities());
    }
  }
  return change;
}

double Preconditioner::pressure_that_fills(const std::vector<double>& exchange) const {
  const std::vector<double> energy = energies(system_.problem().mixture, exchange);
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

}  // namespace meshwave::detail
