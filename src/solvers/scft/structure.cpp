// Counts connected domains, and reads the peaks and tails of spectra.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/polymer/waves.hpp>
#include <meshwave/solvers/scft/structure.hpp>

namespace meshwave::detail {
namespace {

struct Peak {
  double height = 0;
  Index wave;
};

/// Other than the mean.
Peak highest_peak(HostSpectrum& spectrum, const Communicator& ranks) {
  Peak highest;
  spectrum.for_each([&](Index wave, std::complex<double> amplitude) {
    if (wave != Index{} && std::abs(amplitude) > highest.height)
      highest = {std::abs(amplitude), wave};
  });
  return std::ranges::max(all_gather(ranks, highest), {}, &Peak::height);
}

/// Walks through the domains of a periodic pattern, and notes the copy of the cell in which it
/// first meets each point. A domain that meets a point again in another copy repeats along that
/// shift.
class DomainWalk {
 public:
  DomainWalk(Extents points, int dimension)
      : points_(points), dimension_(dimension), marks_(points.count()) {}

  void include(Index point) { mark_of(point).is_inside = true; }

  std::vector<int> extents() {
    std::vector<int> all;
    for_grid_points(points_, [&](Index point) {
      if (mark_of(point).is_inside && !mark_of(point).is_met) all.push_back(extent_from(point));
    });
    return all;
  }

 private:
  using Copy = std::array<std::int8_t, 3>;
  struct Mark {
    bool is_inside = false;
    bool is_met = false;
    Copy copy{};
  };

  Mark& mark_of(Index p) { return marks_[p.x + points_.x * (p.y + points_.y * p.z)]; }

  int extent_from(Index first) {
    SmallMatrix shifts(3, std::vector<double>(3));
    const Box neighbours({-1, dimension_ > 1 ? -1 : 0, dimension_ > 2 ? -1 : 0},
                         {3, dimension_ > 1 ? 3 : 1, dimension_ > 2 ? 3 : 1});
    mark_of(first).is_met = true;
    for (std::vector<Index> front{first}, next; !front.empty(); front.swap(next)) {
      next.clear();
      for (const Index from : front) {
        for_grid_points(neighbours, [&](Index step) {
          Index to = from;
          Copy copy = mark_of(from).copy;
          for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t place = from[axis] + step[axis];
            const int turn = place < 0 ? -1 : place == points_[axis] ? 1 : 0;
            along(to, axis) = place - turn * points_[axis];
            copy.at(axis) = static_cast<std::int8_t>(copy.at(axis) + turn);
          }
          Mark& mark = mark_of(to);
          if (!mark.is_inside || (mark.is_met && mark.copy == copy)) return;
          if (mark.is_met) {
            const auto shift = [&](int axis) { return copy.at(axis) - mark.copy.at(axis); };
            for (int i = 0; i < 9; ++i) shifts[i / 3][i % 3] += shift(i / 3) * shift(i % 3);
          } else {
            mark = {true, true, copy};
            next.push_back(to);
          }
        });
      }
    }
    const double noise = 1e-9 * (shifts[0][0] + shifts[1][1] + shifts[2][2]);
    return static_cast<int>(std::ranges::count_if(
        eigenpairs(shifts), [&](const Eigenpair& direction) { return direction.value > noise; }));
  }

  Extents points_;
  int dimension_;
  std::vector<Mark> marks_;
};

}  // namespace

std::vector<int> extents_of_domains(const GridValues& grid, double share,
                                    const ScftProblem& problem, const MeshExecutor& executor) {
  const Communicator& ranks = executor.communicator();
  const auto [least, greatest] = range_over(ranks, grid);
  // The first rank walks, on a byte from each point.
  std::vector<std::vector<char>> inside(ranks.size());
  for (const double value : grid)
    inside[0].push_back(value > std::lerp(least, greatest, share) ? 1 : 0);
  inside = all_to_all(ranks, std::move(inside));
  const auto boxes = all_gather(ranks, mesh_of_points(executor, problem.points).local_box());
  std::vector<int> extents;
  if (ranks.rank() == 0) {
    DomainWalk walk(problem.points, problem.cell.dimension());
    for (int rank = 0; rank < ranks.size(); ++rank) {
      auto is_inside = inside[rank].begin();
      for_grid_points(boxes[rank], [&](Index point) {
        if (*is_inside++ != 0) walk.include(point);
      });
    }
    extents = walk.extents();
  }
  broadcast(ranks, extents);
  return extents;
}

bool keeps_peaks(const GridValues& start, const GridValues& found, const ScftProblem& problem,
                 const MeshExecutor& executor) {
  const Mesh mesh = mesh_of_points(executor, problem.points);
  require_grid(start, mesh);
  require_grid(found, mesh);
  HostSpectrum before(mesh, start);
  HostSpectrum after(mesh, found);
  const Peak leader = highest_peak(before, executor.communicator());
  const double faint = 0.05 * highest_peak(after, executor.communicator()).height;
  // Harmonics lie further out, and come and go with the size of the domains.
  const ShortestWave shortest(problem.cell, problem.points);
  const double first_shell = 1.7 * shortest.k_squared(shortest(leader.wave));
  bool has_lost_one = false;
  auto next = after.amplitudes().begin();
  before.for_each([&](Index wave, std::complex<double> amplitude) {
    const std::complex<double> now = *next++;
    if (wave == Index{} || std::abs(amplitude) <= 0.5 * leader.height) return;
    has_lost_one |= std::abs(now) <= faint && shortest.k_squared(shortest(wave)) <= first_shell;
  });
  return !on_any_rank(executor.communicator(), has_lost_one);
}

double leading_period(const GridValues& grid, const ScftProblem& problem,
                      const MeshExecutor& executor) {
  HostSpectrum spectrum(mesh_of_points(executor, problem.points), grid);
  const Peak leader = highest_peak(spectrum, executor.communicator());
  const ShortestWave shortest(problem.cell, problem.points);
  const double k_squared = shortest.k_squared(shortest(leader.wave));
  bool is_rough = false;
  spectrum.for_each([&](Index wave, std::complex<double> amplitude) {
    for (int axis = 0; axis < 3; ++axis) {
      is_rough |=
          std::abs(amplitude) > 0.3 * leader.height &&
          std::abs(shortest(wave)[axis]) > std::max<std::int64_t>(problem.points[axis] / 4, 4);
    }
  });
  const Index wave = shortest(leader.wave);
  const bool is_long = std::max({std::abs(wave.x), std::abs(wave.y), std::abs(wave.z)}) <= 4;
  return is_long && k_squared > 0 && !on_any_rank(executor.communicator(), is_rough)
             ? 2 * std::numbers::pi / std::sqrt(k_squared)
             : 0;
}

std::array<double, 3> energies_of_tails(ScftSolver& solver) {
  const ScftProblem& problem = solver.problem();
  const ShortestWave shortest(problem.cell, problem.points);
  const std::vector<GridValues> fields = solver.fields();
  const std::vector<GridValues> densities = solver.densities();
  std::array<double, 3> energies{};
  for (std::size_t m = 0; m < fields.size(); ++m) {
    const HostSpectrum density(solver.mesh(), densities[m]);
    auto next = density.amplitudes().begin();
    HostSpectrum(solver.mesh(), fields[m]).for_each([&](Index index, std::complex<double> field) {
      const double energy = std::sqrt(std::norm(field * *next++));
      const Index wave = shortest(index);
      for (int axis = 0; axis < 3; ++axis) {
        // Two waves at least, as a symmetric field may lack every other one.
        const std::int64_t n = problem.points[axis];
        if (wave[axis] != 0 && std::abs(wave[axis]) > std::min(3 * n / 8, n / 2 - 2))
          energies.at(axis) += energy;
      }
    });
  }
  sum_over_ranks(solver.mesh().executor().communicator(), energies);
  for (double& energy : energies) energy *= chain_length(problem.mixture);
  return energies;
}

}  // namespace meshwave::detail
