// A block kernel: the Laplacian of the Laplacian in one launch, with the first of the two kept in
// shared memory. For a stencil of one stage, apply_stencil is shorter.
//
//   build/examples/shared_stencil [auto|cpu|cuda|check]

#include <cstdio>

#include <meshwave/fields/boundaries.hpp>
#include <meshwave/fields/reductions.hpp>
#include <meshwave/mesh/error.hpp>

using namespace meshwave;

namespace {

/// On a 2D mesh of unit spacing.
MESHWAVE_HOST_DEVICE double five_point(const View<const double>& u, Index p) {
  return u(p.shift_x(-1)) + u(p.shift_x(1)) + u(p.shift_y(-1)) + u(p.shift_y(1)) - 4 * u(p);
}

struct Biharmonic {
  static constexpr const char* name = "biharmonic";
  View<const double> u;  // with two layers of ghosts
  View<double> out;

  Index halo() const { return {1, 1, 0}; }
  SharedMemory shared_memory() const { return {.per_tile_point = sizeof(double)}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const View<double> tile = block.template shared_tile<double>();
    block.phase(tile.box(), [&](Index p) { tile(p) = five_point(u, p); });
    // A barrier has passed, so each thread may read what its neighbours wrote.
    block.last_phase([&](Index p) { out(p) = five_point(tile, p); });
  }
};

}  // namespace

int main(int argc, char** argv) try {
  using coordinates::x, coordinates::y;
  const MeshExecutor executor(argc > 1 ? argv[1] : "auto");
  const Mesh mesh(executor, {.points = {50, 36}, .length = {50, 36}});
  const double kx = 2 * math::pi<> * 7 / 50;
  const double ky = 2 * math::pi<> * 5 / 36;

  Field<double> u(mesh, "u", {.ghosts = 2});
  Field<double> out(mesh, "out");
  u = sin(kx * x) * cos(ky * y);
  fill_ghosts(u);
  executor.for_each_block(mesh.local_box(), Biharmonic{u.view(), out.view()});

  // The wave is an eigenfunction of the five-point stencil.
  const double eigenvalue = 2 * math::cos(kx) + 2 * math::cos(ky) - 4;
  const double error = norm_max(out - eigenvalue * eigenvalue * u);
  std::printf("largest error on %s: %.1e\n", executor.device().name.c_str(), error);
  // The weights add up to 64 in size, and phases of up to 44 are rounded.
  return error < 64 * 44 * 2e-16 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
