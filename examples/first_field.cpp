// Fields, arithmetic and reductions: a particle in the well  V = (x^2 + y^2) / 2  at temperature T.
// Its density is  exp(-V / T) / Z,  with  Z = 2 pi T,  and its mean energy is T.
//
//   build/examples/first_field [auto|cpu|cuda|check]

#include <cstdio>

#include <meshwave/fields/reductions.hpp>
#include <meshwave/mesh/error.hpp>

using namespace meshwave;

int main(int argc, char** argv) try {
  using coordinates::x, coordinates::y;
  const MeshExecutor executor(argc > 1 ? argv[1] : "auto");
  const Mesh mesh(executor, {.points = {64, 48}, .length = {16, 16}, .origin = {-8, -8}});
  const double temperature = 0.7;

  Field<double> potential(mesh, "potential");
  Field<double> density(mesh, "density");
  potential = (x * x + y * y) / 2;
  const double z = integral(exp(-potential / temperature));
  density = exp(-potential / temperature) / z;
  const double energy = integral(density * potential);

  std::printf("Z = %.15g and energy = %.15g on %s\n", z, energy, executor.device().name.c_str());
  const double error = math::hypot(z - 2 * math::pi<> * temperature, energy - temperature);
  return error < 1e-14 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
