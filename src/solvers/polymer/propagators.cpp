// Orders the propagators of a mixture, solves them, and integrates along each block.

#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <meshwave/solvers/polymer/propagators.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>

namespace meshwave::detail {
namespace {

using BranchKey = std::tuple<int, double, std::vector<int>>;

/// Finds the branches of one polymer from its free ends inwards, adding those that are new.
std::vector<ChainGraph::Pair> add_branches(const Polymer& polymer, const Mixture& mixture,
                                           std::map<BranchKey, int>& known,
                                           std::vector<ChainGraph::Branch>& branches) {
  const int count = static_cast<int>(polymer.blocks.size());
  // For each vertex, the blocks that meet there and the direction that arrives.
  std::vector<std::vector<std::pair<int, int>>> arriving(count + 1);
  for (int b = 0; b < count; ++b) {
    for (const int direction : {0, 1})
      arriving[ends_of(polymer, b)[1 - direction]].emplace_back(b, direction);
  }

  std::vector<ChainGraph::Pair> pairs(count, {-1, -1});
  const auto try_to_add = [&](int b, int direction) {
    std::vector<int> sources;
    for (const auto& [other, way] : arriving[ends_of(polymer, b)[direction]]) {
      if (other != b) sources.push_back(pairs[other][way]);
    }
    if (std::ranges::count(sources, -1) > 0) return false;
    std::ranges::sort(sources);
    const PolymerBlock& block = polymer.blocks[b];
    const auto [entry, is_new] =
        known.try_emplace({block.monomer, block.length, sources}, branches.size());
    if (is_new)
      branches.push_back({block.monomer, block.length, Contour::of(block, mixture), sources});
    pairs[b][direction] = entry->second;
    return true;
  };
  for (int left = 2 * count; left > 0;) {
    for (int i = 0; i < count; ++i) {
      if (pairs[i][0] < 0 && try_to_add(i, 0)) --left;
      if (pairs[count - 1 - i][1] < 0 && try_to_add(count - 1 - i, 1)) --left;
    }
  }
  return pairs;
}

ChainGraph::Pair ascending(ChainGraph::Pair pair) {
  return {std::min(pair[0], pair[1]), std::max(pair[0], pair[1])};
}

/// A worker for each thread, unless there are more threads than propagators can usually occupy and
/// the mesh is large enough to share out. Among ranks, whose exchanges must come in one order,
/// there is one worker.
std::vector<ChainPropagator> make_workers(const SymmetricMesh& mesh, int most) {
  constexpr std::int64_t small_mesh = 16384;
  const int threads = mesh.executor().communicator().size() > 1 ? 1 : mesh.executor().threads();
  const bool side_by_side =
      threads <= 2 || reduced(mesh).primitive().points().count() <= small_mesh;
  std::vector<ChainPropagator> workers;
  workers.reserve(most);
  for (int i = 0; i < (side_by_side ? std::min(threads, most) : 1); ++i) workers.emplace_back(mesh);
  return workers;
}

}  // namespace

ChainGraph::ChainGraph(const Mixture& mixture) {
  std::map<BranchKey, int> known;
  for (const Polymer& polymer : mixture.polymers) {
    pairs.push_back(add_branches(polymer, mixture, known, branches));
    for (const Pair pair : pairs.back()) distinct_pairs.push_back(ascending(pair));
  }
  std::ranges::sort(distinct_pairs);
  distinct_pairs.erase(std::ranges::unique(distinct_pairs).begin(), distinct_pairs.end());

  // Where each branch is: its stage, and its run in that.
  std::vector<std::pair<std::size_t, std::size_t>> place;
  for (int i = 0; i < std::ssize(branches); ++i) {
    const std::vector<int>& sources = branches[i].sources;
    if (!sources.empty() && sources.front() == sources.back()) {
      const auto [stage, run] = place[sources.front()];
      if (stages[stage][run].back() == sources.front()) {
        stages[stage][run].push_back(i);
        place.emplace_back(stage, run);
        continue;
      }
    }
    std::size_t stage = 0;
    for (const int source : sources) stage = std::max(stage, place[source].first + 1);
    stages.resize(std::max(stages.size(), stage + 1));
    place.emplace_back(stage, stages[stage].size());
    stages[stage].push_back({i});
  }
}

int ChainGraph::index_of(Pair pair) const {
  return static_cast<int>(std::ranges::lower_bound(distinct_pairs, ascending(pair)) -
                          distinct_pairs.begin());
}

Propagators::Plan::Plan(const Mixture& mixture, bool keeps_all, int workers)
    : graph(mixture), halves(2 * graph.distinct_pairs.size()) {
  for (const ChainGraph::Branch& branch : graph.branches) {
    kept.emplace_back(branch.contour.steps, keeps_all);
    first_slice.push_back(std::exchange(arrays, arrays + kept.back().count()));
    longest_gap = std::max(longest_gap, kept.back().longest_gap());
  }
  std::iota(halves.begin(), halves.end(), 0);
  std::ranges::sort(halves, std::greater(), [&](int half) {
    return graph.branches[graph.distinct_pairs[half / 2][0]].contour.steps;
  });
  first_integral = std::exchange(arrays, arrays + std::ssize(halves));
  // One more for each room, which beads need for their weights.
  first_gap = std::exchange(arrays, arrays + std::int64_t{2} * workers * (longest_gap + 1));
}

Propagators::Propagators(const SymmetricMesh& mesh, const Mixture& mixture, bool keeps_all)
    : mesh_(mesh),
      keeps_all_(keeps_all),
      workers_(make_workers(mesh, most_workers)),
      plan_(mixture, keeps_all, static_cast<int>(workers_.size())),
      pool_(mesh.executor(), plan_.arrays * mesh.orbit_count(), "propagators") {}

void Propagators::set_mixture(const Mixture& mixture) {
  Plan plan(mixture, keeps_all_, static_cast<int>(workers_.size()));
  if (plan.arrays * mesh_.orbit_count() > pool_.size()) {
    pool_ = {mesh_.executor(), plan.arrays * mesh_.orbit_count(), "propagators"};
  }
  plan_ = std::move(plan);
}

std::int64_t Propagators::array_count(const Mixture& mixture, bool keeps_all) {
  return Plan(mixture, keeps_all, 2).arrays;
}

Values Propagators::stored(int branch, int slice) const {
  const int slot = plan_.kept[branch].slot(slice);
  return slot < 0 ? Values() : array(plan_.first_slice[branch] + slot);
}

Values Propagators::in_gap(int branch, int from, int slice, int room) const {
  if (plan_.kept[branch].slot(slice) >= 0) return stored(branch, slice);
  return array(plan_.first_gap + std::int64_t{room} * (plan_.longest_gap + 1) + slice - from);
}

void Propagators::fill_gap(ChainPropagator& worker, int branch, int from, int room) const {
  worker.advance(stored(branch, from), from, plan_.kept[branch].after(from) - 1,
                 [&](int slice) { return in_gap(branch, from, slice, room); });
}

void Propagators::prepare(ChainPropagator& worker, int branch) const {
  const ChainGraph::Branch& own = graph().branches[branch];
  worker.prepare(own.contour, piece(fields_.w, own.monomer, mesh_.orbit_count()),
                 fields_.offsets[own.monomer]);
}

void Propagators::propagate(ChainPropagator& worker, int branch) const {
  const Values head = stored(branch, 0);
  apply_to_each(mesh_.executor(), Fill{head, 1});
  for (const int source : graph().branches[branch].sources) {
    apply_to_each(mesh_.executor(),
                  MultiplyBy{head, stored(source, graph().branches[source].contour.steps)});
  }
  prepare(worker, branch);
  worker.advance(head, 0, graph().branches[branch].contour.steps,
                 [&](int slice) { return stored(branch, slice); });
}

void Propagators::integrate(int half, int worker_index, bool with_stress) {
  const MeshExecutor& executor = mesh_.executor();
  ChainPropagator& worker = workers_[worker_index];
  const int branch = graph().distinct_pairs[half / 2][0];
  const int opposite = graph().distinct_pairs[half / 2][1];
  const auto& [monomer, length, contour, sources] = graph().branches[branch];
  const bool is_bead = contour.model == ChainModel::bead;
  const int steps = contour.steps;
  const int room = 2 * worker_index;

  const Values sum = array(plan_.first_integral + half);
  apply_to_each(executor, Fill{sum, 0});
  if (!keeps_all_ || with_stress) prepare(worker, branch);
  if (with_stress) worker.clear_stress();

  const int end = half % 2 == 0 ? steps / 2 : steps;
  for (int from = half % 2 == 0 ? 0 : steps / 2, to = 0; from < end; from = to) {
    to = plan_.kept[branch].after(from);
    fill_gap(worker, branch, from, room);
    fill_gap(worker, opposite, steps - to, room + 1);
    // A thread's last slice belongs to no step, but has a weight.
    for (int slice = from; slice < (to == steps && !is_bead ? to + 1 : to); ++slice) {
      const ConstValues q = in_gap(branch, from, slice, room);
      const auto facing = [&](int at) {
        return in_gap(opposite, steps - to, steps - at, room + 1);
      };
      apply_to_each(executor, AddProduct{sum, contour.weight(slice), q, facing(slice)});
      if (with_stress) worker.add_to_stress(slice, q, facing(is_bead ? slice + 1 : slice));
    }
  }
  if (with_stress) stress_of_half_[half] = worker.stress();

  if (!is_bead) return;
  // Both propagators hold a bead's weight.
  const Values inverse_weight =
      array(plan_.first_gap + std::int64_t{room} * (plan_.longest_gap + 1));
  apply_to_each(executor, Exponential{inverse_weight, 1, piece(fields_.w, monomer, sum.size()),
                                      fields_.offsets[monomer]});
  apply_to_each(executor, MultiplyBy{sum, inverse_weight});
}

void Propagators::solve(const Fields& fields, bool with_stress) {
  fields_ = fields;
  const auto workers = static_cast<int>(workers_.size());
  for (const std::vector<std::vector<int>>& runs : graph().stages) {
    mesh_.executor().side_by_side(static_cast<int>(runs.size()), workers, [&](int run, int worker) {
      for (const int branch : runs[run]) propagate(workers_[worker], branch);
    });
  }
  stress_of_half_.assign(plan_.halves.size(), {});
  mesh_.executor().side_by_side(
      static_cast<int>(plan_.halves.size()), workers,
      [&](int item, int worker) { integrate(plan_.halves[item], worker, with_stress); });
}

double Propagators::partition_function(ChainGraph::Pair block) const {
  return mesh_.mean(stored(block[0], 0),
                    stored(block[1], graph().branches[block[1]].contour.steps));
}

void Propagators::add_density(ChainGraph::Pair block, double factor, Values sum) const {
  for (const int half : {2 * graph().index_of(block), 2 * graph().index_of(block) + 1}) {
    apply_to_each(mesh_.executor(),
                  AddScaled{sum, sum, factor, array(plan_.first_integral + half)});
  }
}

void Propagators::add_stress(ChainGraph::Pair block, double factor,
                             std::vector<double>& sum) const {
  for (const int half : {2 * graph().index_of(block), 2 * graph().index_of(block) + 1}) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * stress_of_half_[half][i];
  }
}

ConstValues Propagators::slice(int branch, int index) {
  const int from = plan_.kept[branch].at_or_before(index);
  if (from < index) {
    prepare(workers_[0], branch);
    fill_gap(workers_[0], branch, from, 0);
  }
  return in_gap(branch, from, index, 0);
}

}  // namespace meshwave::detail
