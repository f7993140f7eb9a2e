// From what a pass must do to its program.

#pragma once

#include <compare>
#include <map>
#include <utility>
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

/// What one pass must do.
struct PassTask {
  /// Nodes that are in memory. Arrays and geometry need not be listed.
  std::map<NodeId, Location> loads;
  std::vector<std::pair<Location, NodeId>> stores;
  std::vector<NodeId> reductions;
};

/// Orders the work, fuses multiplications with additions, and allots registers.
///
/// A load may be done by pointing at the memory: nothing is stored to a location until the last use
/// of what was loaded from it.
/// @throws InputError if the pass needs more registers than an Instruction can name.
Program assemble(const Graph& graph, const PassTask& task);

}  // namespace meshwave::detail
