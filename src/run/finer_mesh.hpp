#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <meshwave/io/input/input.hpp>
#include <meshwave/run/host_state.hpp>

// What a finer mesh would change.

namespace meshwave::detail {

using Shape = std::vector<std::int64_t>;

/// The least of 16, 24, 32, 48, 64 and so on that is at least `points`. Their transforms are fast.
std::int64_t round_size(std::int64_t points);

Mesh with_shape(const Mesh& mesh, const Shape& shape);

/// Whether a solver for the input fits on `finer`, beside the one that it has on `mesh`.
/// Collective.
bool fits_beside(const Input& input, const Mesh& mesh, const Mesh& finer);

struct MeshEffect {
  /// In root mean square, over the variation of the field.
  double share = 0;
  std::size_t field = 0;
};

struct MeshTrial {
  /// Error-controlled, and without noise.
  int steps;
  /// Whether starts that are not random are worked out afresh.
  bool from_formulas = false;
  /// Whether it looks for an error that builds up. It then ends where the run does, and a field's
  /// growth counts as its variation if that is larger.
  bool is_of_drift = false;
};

/// Goes on from `state` on `mesh` and on `finer`, and finds which field but the `excused` then
/// differs most. Collective.
template <class Real>
MeshEffect effect_of_finer_mesh(const Input& input, const HostState& state, const Mesh& mesh,
                                const Mesh& finer, MeshTrial how, const std::vector<bool>& excused);

/// The same input with its steps under error control and no noise. An after_step that cannot go
/// with that is dropped.
Input under_error_control(Input input, double tolerance);

}  // namespace meshwave::detail
