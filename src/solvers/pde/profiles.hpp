// How well a mesh resolves the formulas in place.

#pragma once

#include <array>
#include <cstdint>

#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {

/// What some formulas in place look like between the points of a mesh. Waves that are too short for
/// the mesh fold to long ones on its points, where nothing can tell them apart any more.
struct Profiles {
  /// Of the smooth ones: the largest share, in root mean square, of waves that the mesh does not
  /// keep, and the points along each axis that would keep all but a millionth.
  double lost_share = 0;
  std::array<std::int64_t, 3> points_needed{1, 1, 1};
  /// No mesh resolves the others. These are their amplitudes at its shortest waves, over their
  /// largest: of those with an edge, and of those that do not fit the ends of a periodic axis.
  double edge_tail = 0;
  double seam_tail = 0;
  bool is_random = false;

  bool is_rough() const { return is_random || edge_tail > 0 || seam_tail > 0; }
};

/// Samples the prescribed parts of `formulas` finely along a few lines, at each of `times`.
Profiles survey_profiles(const Graph& graph, const std::vector<Expr>& formulas, const Mesh& mesh,
                         int dealiased_degree, const std::vector<double>& times);

/// The largest size of a prescribed formula, at scattered places.
double largest_value(Expr formula, const Mesh& mesh, const std::vector<double>& times);

}  // namespace meshwave::detail
