// Kernels of your own, over points and over modes. They take one exact step of the heat equation.
//
//   build/examples/custom_kernel [auto|cpu|cuda|check]

#include <cstdio>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/error.hpp>

using namespace meshwave;

namespace {

/// A solution of  du/dt = laplacian(u).
MESHWAVE_HOST_DEVICE double exact(Point r, double t) {
  return math::exp(-5 * t) * math::sin(r.x) * math::cos(2 * r.y);
}

struct Start {
  static constexpr const char* name = "start";
  View<double> u;
  Coordinates position;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const { u(p) = exact(position(p), 0); }
};

struct Diffuse {
  double t;

  MESHWAVE_HOST_DEVICE Complex<double> operator()(const Mode<double>& mode,
                                                  Complex<double> u) const {
    return u * math::exp(-t * mode.k_squared());
  }
};

struct Deviation {
  View<const double> u;
  Coordinates position;
  double t;

  MESHWAVE_HOST_DEVICE double operator()(Index p) const {
    return math::abs(u(p) - exact(position(p), t));
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const MeshExecutor executor(argc > 1 ? argv[1] : "auto");
  const Mesh mesh(executor, {.points = {48, 35}, .length = {2 * math::pi<>, 2 * math::pi<>}});
  Field<double> u(mesh, "u");
  const double t = 0.1;

  executor.for_each(mesh.local_box(), Start{u.view(), mesh.coordinates()});
  SpectralTransform<double>(mesh).filter(u, Diffuse{t}, u);
  const double error =
      executor.reduce(mesh.local_box(), Max<double>{}, Deviation{u.view(), mesh.coordinates(), t});

  std::printf("largest error on %s: %.1e\n", executor.device().name.c_str(), error);
  return error < 1e-14 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
