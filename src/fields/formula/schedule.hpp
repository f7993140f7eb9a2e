#pragma once

#include <compare>
#include <vector>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/fields/formula/pass_program.hpp>

namespace meshwave::detail {

/// Somewhere that a program reads or writes a value for each point or mode.
struct Location {
  enum class Space {
    array,       ///< index: the array's tag
    even_table,  ///< likewise
    geometry,    ///< index: the node's tag
    point_temporary,
    mode_temporary,
    partials,  ///< of the pass's reduction of this index
    channel,
  };

  Space space;
  int index;
  int part = 0;

  static Location of(const Node& array) {
    return {array.value != 0 ? Space::even_table : Space::array, array.tag};
  }

  friend auto operator<=>(const Location&, const Location&) = default;
};

/// The bytecode of one pass, before it is given memory.
struct Program : Bytecode {
  std::vector<Location> arrays;
  /// Uniform nodes, whose values the host supplies.
  std::vector<NodeId> scalars;
};

/// One pass of a TransformEngine.
struct Pass {
  Domain domain;
  int inputs = 0;
  int outputs = 0;
  std::vector<Parity> input_parities{};
  std::vector<Parity> output_parities{};
  /// Uniform nodes for the host to work out first, in order.
  std::vector<NodeId> host_work{};
  Program program{};
  /// Their partial results are complete after this pass, and the host waits for them.
  std::vector<NodeId> reductions{};
};

/// The passes that carry out some assignments and find some uniform results.
///
/// Every transform starts as early as it can, so that it shares passes with as many others as
/// possible. A value needed in several passes is worked out again in each, since arithmetic is
/// cheaper than memory, unless it comes from a transform or is marked by Graph::keep.
struct Schedule {
  Schedule() = default;
  /// All values are read before any array is assigned.
  Schedule(const Graph& graph, const std::vector<Assignment>& assignments,
           const std::vector<Expr>& results = {});

  int channels() const;
  int transforms() const;

  std::vector<Pass> passes;
  std::vector<NodeId> final_host_work;
  /// Set this if no pass over modes can give anything but zero outside it.
  Band band;
};

}  // namespace meshwave::detail
