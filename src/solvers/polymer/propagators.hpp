// A mixture's distinct propagators, and where their slices are stored.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <meshwave/solvers/polymer/kernels.hpp>
#include <meshwave/solvers/scft/chain_propagator.hpp>

namespace meshwave::detail {

/// The distinct propagators of a mixture. Equal branches share one, within and among polymers.
struct ChainGraph {
  struct Branch {
    int monomer;
    double length;
    Contour contour;
    /// The branches that arrive where this one starts. They come earlier in the list.
    std::vector<int> sources;
  };
  /// The two branches that run through a block. The first leaves its first vertex.
  using Pair = std::array<int, 2>;

  explicit ChainGraph(const Mixture& mixture);

  std::vector<Branch> branches;
  /// For each block of each polymer.
  std::vector<std::vector<Pair>> pairs;
  /// The distinct ones, without regard to direction.
  std::vector<Pair> distinct_pairs;
  /// The runs of a stage are independent, and need only earlier stages. In a run, each branch
  /// continues the one before it.
  std::vector<std::vector<std::vector<int>>> stages;

  int index_of(Pair pair) const;
};

/// Which slices of a propagator are stored. They are the same from either end, and include the
/// middle, so that the gaps of two opposite propagators coincide.
class StoredSlices {
 public:
  StoredSlices(int steps, bool keeps_all) : slot_(steps + 1, -1) {
    const int stride = keeps_all ? 1 : static_cast<int>(std::ceil(std::sqrt(steps)));
    for (int slice = 0; slice <= steps; ++slice) {
      const int from_end = std::min(slice, steps - slice);
      if (from_end % stride == 0 || from_end == steps / 2) slot_[slice] = count_++;
    }
    longest_gap_ = stride - 1;
  }

  int count() const { return count_; }
  /// The most slices that are missing in a row.
  int longest_gap() const { return longest_gap_; }
  /// Where a slice is stored, or -1.
  int slot(int slice) const { return slot_[slice]; }

  /// The nearest kept slice at or before this one, and the nearest after it.
  int at_or_before(int slice) const {
    while (slot_[slice] < 0) --slice;
    return slice;
  }
  int after(int slice) const {
    do ++slice;
    while (slot_[slice] < 0);
    return slice;
  }

 private:
  std::vector<int> slot_;
  int count_ = 0;
  int longest_gap_;
};

/// All the propagators of a mixture, and their integrals along each block. Nothing is normalised.
class Propagators {
 public:
  /// Fields are taken from their offsets, which keeps propagators from overflowing.
  struct Fields {
    ConstValues w;
    std::span<const double> offsets;
  };

  Propagators(const SymmetricMesh& mesh, const Mixture& mixture, bool keeps_all);
  void set_mixture(const Mixture& mixture);
  static std::int64_t array_count(const Mixture& mixture, bool keeps_all);

  const ChainGraph& graph() const { return plan_.graph; }
  void solve(const Fields& fields, bool with_stress);

  /// The mean statistical weight of a polymer that has this block.
  double partition_function(ChainGraph::Pair block) const;
  /// Adds `factor` times the integral of q q' along a block.
  void add_density(ChainGraph::Pair block, double factor, Values sum) const;
  void add_stress(ChainGraph::Pair block, double factor, std::vector<double>& sum) const;
  /// Valid until the next call.
  ConstValues slice(int branch, int index);

 private:
  static constexpr int most_workers = 4;

  /// Which array of the pool holds what.
  struct Plan {
    Plan(const Mixture& mixture, bool keeps_all, int workers);

    ChainGraph graph;
    std::vector<StoredSlices> kept;
    std::vector<std::int64_t> first_slice;
    /// Blocks are integrated in halves, longest first, so that workers finish together.
    std::vector<int> halves;
    std::int64_t first_integral = 0;
    /// Each worker has room for a gap of each of two propagators.
    std::int64_t first_gap = 0;
    int longest_gap = 0;
    std::int64_t arrays = 0;
  };

  Values array(std::int64_t index) const { return piece(pool_.span(), index, mesh_.orbit_count()); }
  /// Empty if it is not kept.
  Values stored(int branch, int slice) const;
  /// Where a slice is, once the gap after the kept slice `from` has been filled in `room`.
  Values in_gap(int branch, int from, int slice, int room) const;
  void fill_gap(ChainPropagator& worker, int branch, int from, int room) const;

  void prepare(ChainPropagator& worker, int branch) const;
  void propagate(ChainPropagator& worker, int branch) const;
  void integrate(int half, int worker, bool with_stress);

  const SymmetricMesh& mesh_;
  bool keeps_all_;
  std::vector<ChainPropagator> workers_;
  Plan plan_;
  DeviceArray<double> pool_;
  Fields fields_;
  std::vector<std::vector<double>> stress_of_half_;
};

}  // namespace meshwave::detail
