// Solves  du/dt = laplacian(u)  on a GPU if there is one, and compares with the known answer.

#include <cstdio>

#include <meshwave/meshwave.hpp>

using namespace meshwave;

int main() try {
  const Mesh mesh(MeshExecutor("auto"), {.points = {32, 24}});
  PdeSolver<double> solver(
      mesh, {.definitions = {{"exact", {"exp(-8*pi^2*t) * sin(2*pi*x) * cos(2*pi*y)"}}},
             .equations = {{.name = "u", .initial = {"exact"}, .rhs = {"laplacian(u)"}}},
             .diagnostics = {{"error", {"max(abs(u - exact))"}}}});

  integrate(solver, 0.01, 0.003);

  const double error = solver.diagnostics()[0];
  std::printf("error on %s: %.1e\n", mesh.executor().device().name.c_str(), error);
  return error < 1e-14 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
