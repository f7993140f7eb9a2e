// Work on grids on the host, of which each rank has the part in its slab.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

namespace meshwave::detail {

/// With edges of length 1, and without trailing axes of one point.
Mesh mesh_of_points(const MeshExecutor& executor, Extents points);

/// Of an Index or Extents, to be set.
std::int64_t& along(auto& triple, int axis) {
  return axis == 0 ? triple.x : axis == 1 ? triple.y : triple.z;
}

/// Calls `visit(Index)` in the order of a grid.
template <class Visit>
void for_grid_points(const Box& box, const Visit& visit) {
  const auto [first, n] = box;
  for (std::int64_t z = first.z; z < first.z + n.z; ++z) {
    for (std::int64_t y = first.y; y < first.y + n.y; ++y) {
      for (std::int64_t x = first.x; x < first.x + n.x; ++x) visit(Index{x, y, z});
    }
  }
}

/// @throws InputError on all ranks, unless each has a value for each of its points.
void require_grid(const GridValues& grid, const Mesh& mesh);

/// Over all ranks: the sum of their values, and the least and greatest of their grids.
double total_over(const Communicator& ranks, double own);
std::pair<double, double> range_over(const Communicator& ranks, const GridValues& grid);

/// For each key, what `answer(key)` gives on the rank `holder(key)`.
template <class Holder, class Answer>
auto ask_holders(const Communicator& ranks, const std::vector<std::int32_t>& keys,
                 const Holder& holder, const Answer& answer) {
  using Reply = decltype(answer(0));
  std::vector<std::vector<std::int32_t>> questions(ranks.size());
  for (const std::int32_t key : keys) questions[holder(key)].push_back(key);
  std::vector<std::vector<Reply>> replies;
  for (const std::vector<std::int32_t>& asked : all_to_all(ranks, std::move(questions))) {
    replies.emplace_back().reserve(asked.size());
    for (const std::int32_t key : asked) replies.back().push_back(answer(key));
  }
  replies = all_to_all(ranks, std::move(replies));

  std::vector<std::size_t> next(ranks.size());
  std::vector<Reply> in_order;
  in_order.reserve(keys.size());
  for (const std::int32_t key : keys) {
    const int rank = holder(key);
    in_order.push_back(replies[rank][next[rank]++]);
  }
  return in_order;
}

}  // namespace meshwave::detail
