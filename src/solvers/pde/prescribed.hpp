#pragma once

#include <vector>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// The parts of some formulas that follow from place and time alone: forcings, coefficients and
/// profiles. The host can work these out anywhere, between points and between steps too.
class Prescribed {
 public:
  struct Entry {
    NodeId id;
    Node node;
    /// The places of its arguments in entries(). Place 0 holds the constant 0, for those it lacks.
    std::array<int, 3> arguments{};
    /// Whether it is a root, or goes into something that is not prescribed.
    bool is_outermost = false;
  };

  Prescribed(const Graph& graph, const std::vector<Expr>& roots);

  /// Arguments come first.
  const std::vector<Entry>& entries() const { return entries_; }
  /// One entry, as the last, and all that goes into it.
  Prescribed part(int index) const;
  /// Overwrites `values` with one for each entry.
  void evaluate_at(Point place, double time, std::vector<double>& values) const;

 private:
  Prescribed() = default;

  std::vector<Entry> entries_{Entry{-1, {}}};
};

}  // namespace meshwave::detail
