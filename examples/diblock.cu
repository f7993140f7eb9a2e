// A field-theory solver from parts: the lamellae of a diblock copolymer melt, by self-consistent
// field theory. Propagators obey  dq/ds = laplacian(q) / 6 - w q  along the chain, and the fields
// must satisfy  w_a = chi phi_b + pressure,  w_b = chi phi_a + pressure,  phi_a + phi_b = 1.
//
//   build/examples/diblock [auto|cpu|cuda|check]

#include <cstdio>
#include <vector>

#include <meshwave/fields/reductions.hpp>
#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/anderson_mixer.hpp>

using namespace meshwave;

constexpr double chi = 12;
constexpr double period = 1.38359529058;
constexpr int steps = 100;
constexpr int steps_of_a = 56;
constexpr double ds = 1.0 / steps;
/// From PSCF, whose steps along the chain are of fourth order. Those here are of second.
constexpr double known_free_energy = 1.92567500294;

struct Diffuse {
  MESHWAVE_HOST_DEVICE Complex<double> operator()(const Mode<double>& m, Complex<double> q) const {
    return q * math::exp(-ds * m.k_squared() / 6);
  }
};

/// A field for each monomer, in one array for the mixer.
struct Pair {
  Mesh mesh;
  DeviceArray<double> both{mesh.executor(), 2 * mesh.points().count(), "pair"};
  Field<double> a = Field<double>::wrap(mesh, both.data(), "a");
  Field<double> b = Field<double>::wrap(mesh, both.data() + both.size() / 2, "b");
};

/// Chains in given fields.
struct Chains {
  explicit Chains(const Mesh& mesh) : transform(mesh), back(mesh, "q from the B end") {
    for (int s = 0; s <= steps; ++s) q.emplace_back(mesh, "q from the A end");
  }

  void advance(const Field<double>& from, const Field<double>& w, Field<double>& to) {
    to = exp(-ds / 2 * w) * from;
    transform.filter(to, Diffuse{}, to);
    to *= exp(-ds / 2 * w);
  }

  /// Overwrites the densities, and returns the partition function.
  double solve(const Pair& w, Pair& phi) {
    q[0] = 1, back = 1;
    phi.a = 0, phi.b = 0;
    for (int s = 0; s < steps; ++s) advance(q[s], s < steps_of_a ? w.a : w.b, q[s + 1]);
    const double partition = mean(q[steps]);
    for (int s = steps - 1; s >= 0; --s) {
      Field<double>& density = s < steps_of_a ? phi.a : phi.b;
      density += ds / 2 / partition * q[s + 1] * back;
      advance(back, s < steps_of_a ? w.a : w.b, back);
      density += ds / 2 / partition * q[s] * back;
    }
    return partition;
  }

  SpectralTransform<double> transform;
  Field<double> back;
  std::vector<Field<double>> q;
};

int main(int argc, char** argv) try {
  const Mesh mesh(MeshExecutor(argc > 1 ? argv[1] : "auto"), {.points = {24}, .length = {period}});
  Chains chains(mesh);
  Pair w{mesh}, phi{mesh}, residual{mesh}, step{mesh}, weights{mesh};
  w.a = chi / 2 - 4 * cos(2 * math::pi<> / period * coordinates::x);
  w.b = chi - w.a;
  weights.a = 1, weights.b = 1;
  AndersonMixer mixer(mesh.executor(), weights.both.span(), 20);

  for (int iteration = 1; iteration <= 100; ++iteration) {
    const double partition = chains.solve(w, phi);
    const auto pressure = (w.a + w.b - chi) / 2;
    residual.a = chi * phi.b + pressure - w.a;
    residual.b = chi * phi.a + pressure - w.b;
    if (norm_max(hypot(residual.a, residual.b)) < 1e-7) {
      const double free_energy =
          mean(chi * phi.a * phi.b - w.a * phi.a - w.b * phi.b) - math::log(partition) - 1;
      std::printf("free energy %.7f after %d iterations\n", free_energy, iteration);
      return math::abs(free_energy - known_free_energy) < ds * ds ? 0 : 1;
    }
    mixer.propose(w.both.span(), residual.both.span(), step.both.span());
    w.a += step.a;
    w.b += step.b;
  }
  throw Error("The iteration did not converge.");
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
