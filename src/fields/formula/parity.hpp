#pragma once

#include <vector>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// How a value continues beyond the walls.
struct WallSymmetry {
  /// The series that suits it best.
  Parity parity = 0;
  /// Whether it is smooth when continued so. If not, its series converges only slowly.
  bool is_exact = true;
  /// Whether it vanishes near the walls, so that any series suits it.
  bool is_free = false;

  bool suits(Parity wanted) const { return is_free || (is_exact && parity == wanted); }
};

/// Tracks symmetry through formulas as typed: by rule where they hold fields or time, and by
/// sampling about the walls where they hold only place.
class Parities {
 public:
  Parities(const Graph& graph, const Mesh& mesh);

  WallSymmetry of(NodeId id);
  WallSymmetry of(NodeId id, const Derivative& derivative) { return after(derivative, of(id)); }
  /// The axes along which some field in a value is a sine series; 0 if it holds a derivative.
  Parity of_fields_in(Expr value) const;

 private:
  WallSymmetry after(const Derivative& derivative, WallSymmetry symmetry) const;
  WallSymmetry by_rule(const Node& node) const;
  WallSymmetry by_samples(const std::vector<double>& values) const;
  /// Empty if the node depends on more than place.
  std::vector<double> sample(const Node& node) const;

  const Graph& graph_;
  Parity walls_;
  /// Pairs that mirror each other in the walls of each such axis, and then points inside.
  std::vector<Point> places_;
  std::vector<WallSymmetry> known_;
  std::vector<std::vector<double>> samples_;
};

}  // namespace meshwave::detail
