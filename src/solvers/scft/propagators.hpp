#pragma once

#include <span>
#include <vector>

#include <meshwave/solvers/scft/chain_graph.hpp>
#include <meshwave/solvers/scft/kept_slices.hpp>
#include <meshwave/solvers/scft/orbit_kernels.hpp>

namespace meshwave::detail {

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
    std::vector<KeptSlices> kept;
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
