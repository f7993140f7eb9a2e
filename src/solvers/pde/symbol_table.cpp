#include <array>
#include <cmath>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/semilinear_kernels.hpp>
#include <meshwave/solvers/pde/symbol_table.hpp>

namespace meshwave::detail {
namespace {

/// The number of waves along each edge.
using WaveCounts = std::array<std::int64_t, 3>;

WaveCounts opposite_of(WaveCounts waves) { return {-waves[0], -waves[1], -waves[2]}; }

/// Calls `visit(rank, waves)` for each mode of half a spectrum.
template <class Visit>
void for_each_stored_mode(const SpectralLayout& layout, const Visit& visit) {
  const Extents n = layout.modes().extents;
  std::array<std::vector<std::int64_t>, 3> indices;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = 0; i < n[axis]; ++i) indices[axis].push_back(layout.index_at(axis, i));
  }
  for (std::int64_t i = 0; i < n.count(); ++i) {
    const Index place{i % n.x, i / n.x % n.y, i / (n.x * n.y)};
    WaveCounts waves{};
    for (int axis = 0; axis < 3; ++axis)
      waves[layout.mesh_axis(axis)] += indices[axis][place[axis]];
    visit(layout.modes().linear_index(place), waves);
  }
}

bool is_dealiased_away(WaveCounts waves, Extents points, Dealias dealias) {
  if (dealias == Dealias::none) return false;
  const int degree = dealias == Dealias::half ? 3 : 2;
  for (int axis = 0; axis < 3; ++axis) {
    if ((degree + 1) * std::abs(waves[axis]) >= points[axis]) return true;
  }
  return false;
}

/// A user's symbol on the modes of a mesh.
class SampledSymbol {
 public:
  SampledSymbol(const Mesh& mesh, const std::string& name, const LinearSymbol& symbol)
      : points_(mesh.points()),
        reciprocal_{mesh.reciprocal_edge(0), mesh.reciprocal_edge(1), mesh.reciprocal_edge(2)},
        name_(name),
        symbol_(symbol) {}

  /// The mean over both signs of each Nyquist index, from `axis` on.
  std::complex<double> at(WaveCounts waves, int axis = 0) const {
    if (axis == 3) return finite_value(waves);
    if (2 * std::abs(waves[axis]) != points_[axis]) return at(waves, axis + 1);
    WaveCounts alias = waves;
    alias[axis] = -waves[axis];
    return 0.5 * (at(waves, axis + 1) + at(alias, axis + 1));
  }

  /// The same, made exactly Hermitian.
  std::complex<double> for_real_field(WaveCounts waves) const {
    const std::complex<double> here = at(waves);
    const std::complex<double> there = std::conj(at(opposite_of(waves)));
    // Loose enough for a symbol that is worked out in float.
    if (std::abs(here - there) > 1e-5 * std::abs(here + there)) {
      refuse(waves, "is not the conjugate of its value at -k",
             "It would make a real field complex. An odd derivative's symbol is imaginary, as "
             "i k.x is; or else use a complex field.");
    }
    return 0.5 * (here + there);
  }

 private:
  Wavevector wavevector(WaveCounts waves) const {
    const auto component = [&](int c) {
      double sum = 0;
      for (int axis = 0; axis < 3; ++axis)
        sum += static_cast<double>(waves[axis]) * reciprocal_[axis][c];
      return sum;
    };
    return {{component(0), component(1), component(2)}};
  }

  std::complex<double> finite_value(WaveCounts waves) const {
    const std::complex<double> value = symbol_(wavevector(waves));
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
      refuse(waves, "is not finite", "Return the value that this mode should have.");
    }
    return value;
  }

  [[noreturn]] void refuse(WaveCounts waves, const char* fault, const char* advice) const {
    const Wavevector k = wavevector(waves);
    throw InputError(
        fmt::format("SemilinearSolver: the symbol of \"{}\" at k = ({:g}, {:g}, {:g}) {}. {}",
                    name_, k.x, k.y, k.z, fault, advice));
  }

  Extents points_;
  std::array<Point, 3> reciprocal_;
  const std::string& name_;
  const LinearSymbol& symbol_;
};

}  // namespace

std::vector<Complex<double>> tabulate_symbol(const SpectralLayout& layout, const std::string& name,
                                             FieldType type, const LinearSymbol& symbol,
                                             Dealias dealias) {
  if (!symbol) {
    throw InputError(fmt::format(
        "SemilinearSolver: the symbol of \"{}\" is empty. For no linear part, return 0.", name));
  }
  const SampledSymbol sampled(layout.mesh(), name, symbol);
  const std::int64_t half = layout.modes().count();
  std::vector<Complex<double>> table(type == FieldType::real ? half : 2 * half, dropped_mode);
  for_each_stored_mode(layout, [&](std::int64_t rank, WaveCounts waves) {
    if (is_dealiased_away(waves, layout.mesh().points(), dealias)) return;
    if (type == FieldType::real) {
      table[rank] = sampled.for_real_field(waves);
    } else {
      table[rank] = sampled.at(waves);
      table[half + rank] = sampled.at(opposite_of(waves));
    }
  });
  return table;
}

}  // namespace meshwave::detail
