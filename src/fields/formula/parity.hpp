#pragma once

#include <optional>
#include <vector>

#include <meshwave/fields/formula/contents.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// How a value continues beyond the edges of the box.
struct Symmetry {
  /// The series that suits it best.
  Parity parity = 0;
  /// A bit for each axis along which it is not smooth when continued so, by mirroring or by
  /// repeating. Its series then converges only slowly.
  int rough = 0;
  /// Whether it vanishes near the walls, so that any series suits it.
  bool is_free = false;
};

/// Tracks symmetry through formulas as typed: by rule where they hold fields, and by sampling about
/// the edges where they hold only place.
class Parities {
 public:
  Parities(const Graph& graph, const Mesh& mesh);

  /// These three know of walls alone.
  Symmetry of(NodeId id);
  Symmetry of(NodeId id, const Derivative& derivative) { return after(derivative, of(id)); }
  bool suits(NodeId id, Parity wanted);

  /// The axes along which the derivative of its series is not its own: periodic ones too.
  int broken_axes(NodeId id);
  Contents contents(NodeId id);
  /// Roughly, if it depends on place alone.
  std::optional<double> mean_of(NodeId id);

 private:
  Symmetry on_all_axes(NodeId id);
  Symmetry after(const Derivative& derivative, Symmetry symmetry) const;
  Symmetry by_rule(const Node& node) const;
  Symmetry by_samples(const std::vector<double>& values) const;
  /// Empty unless the node is a profile that depends on place.
  std::vector<double> sample(NodeId id) const;

  const Graph& graph_;
  int dimension_;
  Parity walls_;
  /// For each axis, pairs that are each other's images, and then points inside.
  std::vector<Point> places_;
  std::vector<Contents> contents_;
  std::vector<Symmetry> known_;
  std::vector<std::vector<double>> samples_;
};

}  // namespace meshwave::detail
