#pragma once

#include <meshwave/fields/formula/graph.hpp>

namespace meshwave::detail {

/// What goes into a value on points, other than by way of a uniform value.
struct Contents {
  /// A bit for each coordinate.
  int axes = 0;
  /// Those that do more than place jumps.
  int sloping_axes = 0;
  /// Whether it is a *profile*: a formula in place and uniform values, which is known between the
  /// points and outside the box.
  bool is_profile = true;
  /// Whether it holds a uniform value that is no constant.
  bool has_unknown_numbers = false;
  /// Whether it holds fields, or other values that have a condition at the walls.
  bool has_fields = false;
  /// The axes along which one of those is a sine series, and along which one is not.
  Parity sines = 0;
  Parity cosines = 0;
  /// Of those.
  bool has_derivatives = false;
  int order = 0;
  /// Whether it has jumps, and whether a profile in it has.
  bool has_steps = false;
  bool has_edges = false;
  /// Whether it is a phase that jumps by whole turns, or the slope of one, which has poles.
  bool is_phase = false;

  /// From those of its arguments.
  static Contents of(const Graph& graph, NodeId id, std::span<const Contents> known);
  void add(const Contents& other);
};

/// Whether it is a/b, but 0 where b is.
bool is_guarded_quotient(const Graph& graph, NodeId id);

/// Whether it is atan2(a, b) or atan(a/b), for a `b` that is not uniform.
bool is_angle(const Graph& graph, NodeId id);

}  // namespace meshwave::detail
