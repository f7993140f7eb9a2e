#pragma once

#include <map>
#include <utility>
#include <vector>

#include <meshwave/fields/formula/location.hpp>

namespace meshwave::detail {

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
