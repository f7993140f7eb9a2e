// The PDE solver with your own L and N: a moving soliton of  du/dt = i u'' / 2 + i |u|^2 u.
// An observer follows its error.
//
//   build/examples/soliton [auto|cpu|cuda|check]

#include <cstdio>

#include <meshwave/fields/reductions.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/integrate.hpp>
#include <meshwave/solvers/pde/semilinear_solver.hpp>

using namespace meshwave;
using Wave = Field<Complex<double>>;

int main(int argc, char** argv) try {
  using coordinates::x;
  const MeshExecutor executor(argc > 1 ? argv[1] : "auto");
  const Mesh mesh(executor, {.points = {384}, .length = {50}, .origin = {-25}});
  const Complex<double> i(0, 1);
  const auto exact = [=](double t) { return exp(i * x) / cosh(x - t); };

  Wave u(mesh, "u");
  u = exact(0);
  SemilinearSolver solver(
      u, [=](Wavevector k) { return -i * k.squared() / 2.0; },
      [=](const Wave& v, double /*t*/, Wave& n) { n = i * abs2(v) * v; });

  const double dt = 0.01;
  const bool arrived = integrate(solver, 1.0, dt, [&](auto& /*solver*/) {
    solver.get(u);
    const double error = norm_max(u - exact(solver.time()));
    if (solver.steps() % 25 == 0) std::printf("t = %.2f: error %.1e\n", solver.time(), error);
    return error < math::pow(dt, 4);  // The method is of fourth order.
  });
  return arrived ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
