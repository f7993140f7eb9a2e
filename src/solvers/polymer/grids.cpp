// Sizes, sums and ranges of grids, over all ranks.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/grids.hpp>

namespace meshwave::detail {

Mesh mesh_of_points(const MeshExecutor& executor, Extents points) {
  std::vector<std::int64_t> axes{points.x, points.y, points.z};
  while (axes.size() > 1 && axes.back() == 1) axes.pop_back();
  return {executor, {axes}};
}

void require_grid(const GridValues& grid, const Mesh& mesh) {
  const Communicator& ranks = mesh.executor().communicator();
  together(ranks, [&] {
    if (std::ssize(grid) == mesh.local_box().count()) return;
    throw InputError(fmt::format("A mesh of {} points needs {} values{}, but {} were given.",
                                 to_string(mesh.points()), mesh.local_box().count(),
                                 ranks.size() > 1 ? fmt::format(" on rank {}", ranks.rank()) : "",
                                 grid.size()));
  });
}

double total_over(const Communicator& ranks, double own) {
  sum_over_ranks(ranks, {&own, 1});
  return own;
}

std::pair<double, double> range_over(const Communicator& ranks, const GridValues& grid) {
  const double least = grid.empty() ? HUGE_VAL : std::ranges::min(grid);
  const double greatest = grid.empty() ? -HUGE_VAL : std::ranges::max(grid);
  return {std::ranges::min(all_gather(ranks, least)),
          std::ranges::max(all_gather(ranks, greatest))};
}

}  // namespace meshwave::detail
