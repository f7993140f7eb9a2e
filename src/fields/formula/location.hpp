// The places that a pass reads and writes, and its program in terms of them.

#pragma once

#include <compare>
#include <vector>

#include <meshwave/fields/formula/bytecode.hpp>
#include <meshwave/fields/formula/graph.hpp>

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
struct Program {
  std::vector<Instruction> code;
  std::vector<Location> arrays;
  /// Uniform nodes, whose values the host supplies.
  std::vector<NodeId> scalars;
  int registers = 0;
};

}  // namespace meshwave::detail
