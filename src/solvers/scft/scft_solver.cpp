// Checks what users give a solver, and chooses how it stores propagators.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/backends/memory_limits.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/scft/chain_propagator.hpp>
#include <meshwave/solvers/scft/iteration.hpp>
#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave {

using namespace detail;

namespace {

/// `surplus` is the number of orbits, over what it would be if all had the size of the group.
double bytes_of(const SolveSize& size, ChainMemory memory, double surplus) {
  const auto& [mixture, points, group, options] = size;
  const auto primitive = static_cast<double>(PrimitiveMesh(points, group).points().count());
  const double orbits = std::min(primitive, surplus * static_cast<double>(points.count()) /
                                                static_cast<double>(group.operations().size()));
  const auto types = std::ssize(mixture.segment_lengths);
  const auto on_orbits = static_cast<double>(ideal_chain_arrays(mixture, memory) +
                                             types * (Iteration::vector_count(options) + 2));
  return sizeof(double) * (on_orbits * orbits + arrays_on_points * primitive);
}

void refuse_for_a_film(const ScftProblem& problem, const char* what) {
  if (problem.film)
    throw InputError(fmt::format("A film's walls set the {}, so none can be given.", what));
}

}  // namespace

std::size_t detail::memory_for_each_rank(const MeshExecutor& executor) {
  // With equal needs, the fullest memory is the one that has least for each of its ranks.
  const MemoryDemand fullest = greatest_demand(executor, 1);
  return fullest.available / fullest.ranks;
}

double SolveSize::bytes(ChainMemory memory) const {
  // Points on axes and mirrors have short orbits, which adds up to about a half on small meshes.
  return bytes_of(*this, memory, 1.5);
}

void SolveSize::require_fit(const MeshExecutor& executor, ChainMemory memory) const {
  const int ranks = executor.communicator().size();
  DeviceInfo device = executor.device();
  device.memory_bytes = memory_for_each_rank(executor);
  // By the fewest orbits there can be, so that no solve that would fit is refused.
  const bool is_full = memory == ChainMemory::full;
  require_memory(device, bytes_of(*this, is_full ? ChainMemory::full : ChainMemory::low, 1) / ranks,
                 fmt::format("{} solve on a mesh of {}", ranks > 1 ? "Each rank of a" : "A",
                             to_string(points)),
                 is_full ? "Use a smaller mesh or history, or the setting for low memory."
                         : "Use a smaller mesh or history.");
}

class ScftSolver::Impl {
 public:
  Impl(const MeshExecutor& executor, const ScftProblem& problem, ChainMemory memory)
      : system(executor, problem, memory),
        one_array(executor, system.mesh().orbit_count(), "result") {}

  IdealChains& solved_chains(bool with_stress = false) {
    IdealChains& chains = system.chains(with_stress);
    for (int m = 0; m < system.types(); ++m) {
      if (std::isfinite(system.mesh().mean(system.of(m, chains.densities())))) continue;
      throw BlowUp(
          "The densities are not finite, as the fields are too strong or too rough. Try a smaller "
          "ds, a finer mesh or a gentler start, and check any values of mu.");
    }
    return chains;
  }

  ScftSystem system;
  DeviceArray<double> one_array;
  std::vector<std::string> warnings;
};

ScftSolver::ScftSolver(const MeshExecutor& executor, ScftProblem problem, ChainMemory memory) {
  validate(problem);
  const Communicator& ranks = executor.communicator();
  SolveSize{problem.mixture, problem.points, problem.group, {.history = 0}}.require_fit(executor,
                                                                                        memory);
  constexpr double gibibyte = 0x1p30;
  const auto needed = [&](ChainMemory choice) {
    return static_cast<double>(bytes(problem, {}, choice)) / ranks.size() / gibibyte;
  };
  const double available = static_cast<double>(memory_for_each_rank(executor)) / gibibyte;
  if (memory == ChainMemory::full ||
      (memory == ChainMemory::automatic && needed(ChainMemory::full) < 0.8 * available)) {
    try {
      impl_ = std::make_unique<Impl>(executor, problem, ChainMemory::full);
      return;
    } catch (const OutOfMemory&) {
      // Other programs may hold part of the device. Other ranks would not know of a second try.
      if (memory == ChainMemory::full || ranks.size() > 1) throw;
    }
  }
  impl_ = std::make_unique<Impl>(executor, problem, ChainMemory::low);
  if (memory == ChainMemory::low) return;
  impl_->warnings.push_back(fmt::format(
      "Keeping every slice of the propagators would take about {:.3g} GiB, and {} has {:.3g}. Most "
      "are computed again instead, which takes {:.3g} GiB and about twice the time.",
      needed(ChainMemory::full), executor.device().name, available, needed(ChainMemory::low)));
}

ScftSolver::ScftSolver(ScftSolver&&) noexcept = default;
ScftSolver& ScftSolver::operator=(ScftSolver&&) noexcept = default;
ScftSolver::~ScftSolver() = default;

const Mesh& ScftSolver::mesh() const { return impl_->system.mesh().whole(); }
const ScftProblem& ScftSolver::problem() const { return impl_->system.problem(); }

void ScftSolver::set_problem(ScftProblem problem) {
  validate(problem);
  const ScftProblem& present = impl_->system.problem();
  if (problem.points != present.points || problem.cell.lattice() != present.cell.lattice() ||
      problem.group.operations() != present.group.operations()) {
    throw InputError("A solver's mesh, group and lattice cannot change. Make a new solver.");
  }
  impl_->system.set_problem(std::move(problem));
}

void ScftSolver::set_cell(const UnitCell& cell) {
  ScftProblem changed = problem();
  changed.cell = cell;
  set_problem(std::move(changed));
}

void ScftSolver::set_fields(const std::vector<GridValues>& fields) {
  impl_->system.set_fields(impl_->system.on_orbits(fields, impl_->system.types()));
}

void ScftSolver::set_external_fields(const std::vector<GridValues>& fields) {
  refuse_for_a_film(problem(), "external fields");
  impl_->system.set_external_fields(fields);
}

void ScftSolver::set_mask(const GridValues& mask) {
  refuse_for_a_film(problem(), "mask");
  impl_->system.set_mask(mask);
}

std::vector<GridValues> ScftSolver::fields() const {
  return impl_->system.to_grids(impl_->system.fields());
}

std::vector<GridValues> ScftSolver::external_fields() const {
  const ExternalFields& external = impl_->system.external();
  if (!external.has_fields) return {};
  return impl_->system.to_grids(external.fields.span());
}

GridValues ScftSolver::mask() const {
  const ExternalFields& external = impl_->system.external();
  return external.has_mask ? impl_->system.to_grid(external.mask.span()) : GridValues();
}

IterationResult ScftSolver::iterate(const IterationOptions& options,
                                    const IterationObserver& observer) {
  return Iteration(impl_->system, options).run(observer);
}

std::vector<GridValues> ScftSolver::densities() {
  return impl_->system.to_grids(impl_->solved_chains().densities());
}

std::vector<GridValues> ScftSolver::block_densities() {
  const IdealChains& chains = impl_->solved_chains();
  const std::vector<Polymer>& polymers = problem().mixture.polymers;
  std::vector<GridValues> grids;
  for (int species = 0; species < std::ssize(chains.species()); ++species) {
    const auto blocks = species < std::ssize(polymers) ? std::ssize(polymers[species].blocks) : 1;
    for (int block = 0; block < blocks; ++block) {
      chains.block_density(species, block, impl_->one_array.span());
      grids.push_back(impl_->system.to_grid(impl_->one_array.span()));
    }
  }
  return grids;
}

Thermodynamics ScftSolver::thermodynamics() {
  impl_->solved_chains();
  return impl_->system.thermodynamics();
}

std::vector<double> ScftSolver::stress() { return impl_->solved_chains(true).stress(); }

std::vector<double> ScftSolver::film_stress() {
  impl_->solved_chains(true);
  return impl_->system.film_stress();
}

int ScftSolver::slice_count(int polymer, int block) const {
  const Mixture& mixture = problem().mixture;
  if (polymer < 0 || polymer >= std::ssize(mixture.polymers) || block < 0 ||
      block >= std::ssize(mixture.polymers[polymer].blocks)) {
    throw InputError(fmt::format("There is no block {} of polymer {}. Both are numbered from 0.",
                                 block, polymer));
  }
  return Contour::of(mixture.polymers[polymer].blocks[block], mixture).steps + 1;
}

std::vector<GridValues> ScftSolver::propagator(int polymer, int block, int direction, int first,
                                               int end) {
  IdealChains& chains = impl_->solved_chains();
  std::vector<GridValues> grids;
  for (int slice = first; slice < end; ++slice) {
    chains.propagator(polymer, block, direction, slice, impl_->one_array.span());
    grids.push_back(impl_->system.to_grid(impl_->one_array.span()));
  }
  return grids;
}

std::size_t ScftSolver::bytes(const ScftProblem& problem, const IterationOptions& options,
                              ChainMemory memory) {
  validate(problem);
  const SolveSize size{problem.mixture, problem.points, problem.group, options};
  return static_cast<std::size_t>(std::min(size.bytes(memory), 0x1p63));
}

const std::vector<std::string>& ScftSolver::warnings() const { return impl_->warnings; }

ScftSystem& detail::system_of(ScftSolver& solver) { return solver.impl_->system; }

}  // namespace meshwave
