// Usage: bench_poisson THREADS ROUNDS POINTS...
//
// Times a Poisson solve with each arrangement of walls. Prints one line for each: its name, and its
// least seconds over the rounds, in which they take turns. Fails if a solution is wrong.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <meshwave/fields/poisson.hpp>
#include <meshwave/fields/reductions.hpp>

#include "timing.hpp"

namespace {

using namespace meshwave;

struct PoissonCase {
  std::string name;
  Field<double> f, u;
  PoissonSolver<double> solver;
  double least = HUGE_VAL;

  PoissonCase(std::string its_name, const Mesh& mesh)
      : name(std::move(its_name)), f(mesh), u(mesh), solver(mesh) {
    // One wave along each axis of the unit box, which suits any of the three boundaries.
    constexpr double k = 2 * std::numbers::pi;
    const auto phase = [&](int axis) {
      return mesh.boundary(axis) == Boundary::dirichlet ? -k / 4 : 0;
    };
    using coordinates::x, coordinates::y, coordinates::z;
    f = cos(k * x + phase(0)) * cos(k * y + phase(1)) * cos(k * z + phase(2));
    solver.solve(u, f);
    if (!(norm_max(mesh.dimension() * k * k * u + f) < 1e-12))
      throw std::runtime_error("the solution is wrong for " + name);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::runtime_error("usage: bench_poisson THREADS ROUNDS POINTS...");
  const MeshExecutor executor("cpu", {.threads = std::stoi(argv[1])});
  std::vector<std::int64_t> points;
  for (int i = 3; i < argc; ++i) points.push_back(std::stoll(argv[i]));

  std::vector<PoissonCase> cases;
  const auto add = [&](const char* name, Boundary first, Boundary middle, Boundary last) {
    std::vector<Boundary> boundary(points.size(), middle);
    boundary.front() = first;
    boundary.back() = last;
    cases.emplace_back(name, Mesh(executor, {.points = points, .boundary = boundary}));
  };
  using enum Boundary;
  add("Periodic", periodic, periodic, periodic);
  add("Neumann", neumann, neumann, neumann);
  add("Dirichlet", dirichlet, dirichlet, dirichlet);
  add("Walls along the first axis", dirichlet, periodic, periodic);
  add("Walls along the last axis", periodic, periodic, dirichlet);

  for (int round = 0; round < std::stoi(argv[2]); ++round) {
    for (PoissonCase& each : cases) {
      each.solver.solve(each.u, each.f);
      each.least = std::min(each.least, seconds_of([&] { each.solver.solve(each.u, each.f); }));
    }
  }
  for (const PoissonCase& each : cases) fmt::print("{}\t{:.4g}\n", each.name, each.least);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
