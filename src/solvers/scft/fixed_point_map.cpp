#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/fixed_point_map.hpp>

namespace meshwave::detail {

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
      mismatch_(system, options),
      preconditioner_(system),
      weights_(system.mesh().executor(), system.fields().size() + std::ssize(flexible_),
               "weights of the residual") {
  const std::vector<std::string> names = parameter_names(system.problem().cell.lattice());
  for (const int parameter : flexible_) is_length_.push_back(names[parameter].size() == 1);
  for (int m = 0; m < system.types(); ++m) {
    apply_to_each(system.mesh().executor(),
                  Scale{system.of(m, weights_.span()), system.mesh().weights()});
  }
  // A strain of a tenth matters about as much as 1 kT for each chain.
  const bool counts_cell = system.mesh().executor().communicator().rank() == 0;
  set_cell_of(
      weights_.span(),
      std::vector(flexible_.size(), counts_cell ? std::pow(10 / system.chain_length(), 2) : 0));
}

std::vector<double> FixedPointMap::cell_of(ConstValues x) const {
  std::vector<double> values(flexible_.size());
  if (values.empty()) return values;
  const MeshExecutor& executor = system_.mesh().executor();
  executor.copy_to_host(ConstValues(x.data() + system_.fields().size(), std::ssize(values)),
                        values);
  executor.wait();
  broadcast(executor.communicator(), values);
  return values;
}

void FixedPointMap::set_cell_of(Values x, const std::vector<double>& values) const {
  for (int i = 0; i < std::ssize(values); ++i) {
    apply_to_each(system_.mesh().executor(),
                  Fill{piece(x, system_.fields().size() + i, 1), values[i]});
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
  return weighted_sum(system_.mesh().executor(), {weights(), a, b});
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
  apply_to_each(system_.mesh().executor(),
                Scale{{x.data(), system_.fields().size()}, system_.fields()});
  std::vector<double> values;
  for (std::size_t i = 0; i < flexible_.size(); ++i) {
    const double parameter = system_.problem().cell.parameters()[flexible_[i]];
    values.push_back(is_length_[i] ? std::log(parameter) : parameter);
  }
  set_cell_of(x, values);
}

bool FixedPointMap::write(ConstValues x) {
  const ScftProblem& problem = system_.problem();
  std::vector<double> parameters = problem.cell.parameters();
  const std::vector<double> values = cell_of(x);
  for (std::size_t i = 0; i < values.size(); ++i) {
    parameters[flexible_[i]] = is_length_[i] ? std::exp(values[i]) : values[i];
  }
  try {
    const UnitCell cell(problem.cell.lattice(), parameters);
    if (problem.film && cell.edge_length(problem.film->normal) <= problem.film->excluded_thickness)
      return false;
    if (cell != problem.cell) system_.set_cell(cell);
  } catch (const InputError&) {
    return false;
  }
  apply_to_each(system_.mesh().executor(), Scale{system_.change_fields(), fields_of(x)});
  return true;
}

double FixedPointMap::evaluate(double ds, Values r) {
  system_.chains(!flexible_.empty(), ds);
  preconditioner_.correct(ds, {r.data(), system_.fields().size()});
  if (flexible_.empty()) return mismatch_.error({});

  // A guess at the cell's compliance: its modulus is a few kT a chain, and grows with the fields.
  const double compliance =
      0.3 * system_.chain_length() / (1 + field_scale() * system_.chain_length() / 10);
  const ScftProblem& problem = system_.problem();
  const std::vector<double> all_stress = system_.film_stress();
  std::vector<Mismatch::Stress> stresses;
  std::vector<double> strain;
  for (std::size_t i = 0; i < flexible_.size(); ++i) {
    const double stress = all_stress[flexible_[i]];
    const double parameter = problem.cell.parameters()[flexible_[i]];
    // The stress of a film's thickness has been multiplied by a length already.
    const bool needs_length = is_length_[i] && flexible_[i] != thickness_parameter(problem);
    stresses.push_back({parameter, stress, stress * (needs_length ? parameter : 1)});
    strain.push_back(-compliance * stress * (needs_length ? parameter : 1));
  }
  set_cell_of(r, strain);
  return mismatch_.error(stresses);
}

}  // namespace meshwave::detail
