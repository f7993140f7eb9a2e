// The solver for equations whose terms are the user's own code.

#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/linear_stages.hpp>
#include <meshwave/solvers/pde/semilinear_solver.hpp>

namespace meshwave {
namespace {

/// The number of waves along each edge.
using WaveCounts = std::array<std::int64_t, 3>;

WaveCounts opposite_of(WaveCounts waves) { return {-waves[0], -waves[1], -waves[2]}; }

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

/// The values of the symbol of the field `name`, in the order of a SpectralField's amplitudes.
/// Modes that dealiasing drops get `dropped_mode`.
/// @throws InputError if a value is not finite, or if the symbol would make a real field complex.
std::vector<Complex<double>> tabulate_symbol(const detail::SpectralLayout& layout,
                                             const std::string& name, bool is_complex,
                                             const LinearSymbol& symbol, Dealias dealias) {
  if (!symbol) {
    throw InputError(fmt::format(
        "SemilinearSolver: the symbol of \"{}\" is empty. For no linear part, return 0.", name));
  }
  const SampledSymbol sampled(layout.mesh(), name, symbol);
  const std::int64_t half = layout.modes().count();
  std::vector<Complex<double>> table(is_complex ? 2 * half : half, detail::dropped_mode);
  const Extents n = layout.modes().extents;
  std::array<std::vector<std::int64_t>, 3> indices;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = 0; i < n[axis]; ++i) indices[axis].push_back(layout.index_at(axis, i));
  }
  const detail::Band band =
      dealias == Dealias::none
          ? detail::Band()
          : detail::band_for_degree(layout.mesh(), dealias == Dealias::half ? 3 : 2);
  for (std::int64_t i = 0; i < n.count(); ++i) {
    const Index place{i % n.x, i / n.x % n.y, i / (n.x * n.y)};
    WaveCounts waves{};
    for (int axis = 0; axis < 3; ++axis)
      waves[layout.mesh_axis(axis)] += indices[axis][place[axis]];
    const auto is_dropped = [&](int axis) { return std::abs(waves[axis]) > band.highest[axis]; };
    if (is_dropped(0) || is_dropped(1) || is_dropped(2)) continue;
    const std::int64_t index = layout.modes().linear_index(place);
    table[index] = is_complex ? sampled.at(waves) : sampled.for_real_field(waves);
    if (is_complex) table[half + index] = sampled.at(opposite_of(waves));
  }
  return table;
}

/// The mesh of the unknowns, once it is known that a solver can be made of these.
template <class Unknown>
const Mesh& checked_mesh(const std::vector<Unknown>& unknowns, bool has_nonlinear_term,
                         const SemilinearOptions& options) {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw InputError(fmt::format("SemilinearSolver: {}", otherwise));
  };
  require(!unknowns.empty(), "there are no unknowns. Give at least one.");
  require(has_nonlinear_term, "N is empty. For a linear equation, give one that writes zeros.");
  require(options.dealias != Dealias::automatic,
          "the degree of your N is not known. Choose Dealias::two_thirds for a quadratic one, or "
          "Dealias::half for a cubic one.");
  require(std::isfinite(options.start_time), "the start time must be finite.");
  const Mesh& mesh = unknowns[0].start.get().mesh();
  for (const auto& [start, symbol] : unknowns)
    detail::require_mesh("SemilinearSolver", start.get().name(), start.get().mesh(), mesh);
  return mesh;
}

/// The N of one field as that of a system.
template <class OfSystem, class OfOne>
OfSystem as_system(OfOne nonlinear) {
  if (!nonlinear) return {};
  return [nonlinear = std::move(nonlinear)](auto u, double t, auto n) { nonlinear(u[0], t, n[0]); };
}

}  // namespace

template <class T>
class SemilinearSolver<T>::Impl {
 public:
  static constexpr bool is_complex = detail::ScalarTraits<T>::components == 2;

  /// Just one of the two forms of N is given.
  Impl(const std::vector<Unknown>& unknowns, OnFields of_fields, OnSpectra of_spectra,
       const SemilinearOptions& options)
      : mesh(checked_mesh(unknowns, of_fields || of_spectra, options)),
        on_fields(std::move(of_fields)),
        on_spectra(std::move(of_spectra)),
        runner(mesh, detail::scheme_of(options.method), is_complex),
        time(options.start_time) {
    for (const auto& [start, symbol] : unknowns) add_unknown(start, symbol, options.dealias);
  }

  void add_unknown(const Field<T>& start, const LinearSymbol& symbol, Dealias dealias) {
    const std::string& name = start.name();
    const std::string name_of_n = "N of " + name;
    std::vector<Span<Complex<RealOf<T>>>> own(slots.size());
    for (int i = 0; i < std::ssize(own); ++i) {
      const bool holds_u = i == 0 || i == runner.stages().stage_slot;
      own[i] = slots[i].emplace_back(mesh, holds_u ? name : name_of_n).view().amplitudes();
    }
    // A symbol may be at fault for the modes of one rank only.
    detail::together(mesh.executor().communicator(), [&] {
      runner.add_field(tabulate_symbol(runner.layout(), name, is_complex, symbol, dealias), own);
    });
    if (on_fields) {
      u_at_points.emplace_back(mesh, name);
      n_at_points.emplace_back(mesh, name_of_n);
    }
    set(start, static_cast<int>(slots[0].size()) - 1);
  }

  void set(const Field<T>& values, int unknown) {
    detail::require_mesh("SemilinearSolver::set", values.name(), values.mesh(), mesh);
    transform.forward(values, amplitudes(unknown));
    runner.take_new_values(unknown);
  }

  SpectralField<T>& amplitudes(int unknown) {
    if (unknown >= 0 && unknown < std::ssize(slots[0])) return slots[0][unknown];
    throw InputError(fmt::format("SemilinearSolver: the unknowns are 0 to {}, so there is no {}.",
                                 slots[0].size() - 1, unknown));
  }

  void evaluate(int source, double t, int target) {
    if (on_spectra) return on_spectra(slots[source], t, slots[target]);
    const std::size_t count = u_at_points.size();
    for (std::size_t i = 0; i < count; ++i) transform.inverse(slots[source][i], u_at_points[i]);
    on_fields(u_at_points, t, n_at_points);
    for (std::size_t i = 0; i < count; ++i) transform.forward(n_at_points[i], slots[target][i]);
  }

  Mesh mesh;
  OnFields on_fields;
  OnSpectra on_spectra;
  SpectralTransform<T> transform{mesh};
  detail::StageRunner<RealOf<T>> runner;
  /// Each slot, like the next two, has an entry for each unknown.
  std::vector<std::vector<SpectralField<T>>> slots = decltype(slots)(runner.stages().slots);
  std::vector<Field<T>> u_at_points;
  std::vector<Field<T>> n_at_points;
  double time;
  std::int64_t steps = 0;
};

template <class T>
SemilinearSolver<T>::SemilinearSolver(const Field<T>& start, const LinearSymbol& symbol,
                                      OnField nonlinear, const SemilinearOptions& options)
    : SemilinearSolver({Unknown{start, symbol}}, as_system<OnFields>(std::move(nonlinear)),
                       options) {}
template <class T>
SemilinearSolver<T>::SemilinearSolver(const Field<T>& start, const LinearSymbol& symbol,
                                      OnSpectrum nonlinear, const SemilinearOptions& options)
    : SemilinearSolver({Unknown{start, symbol}}, as_system<OnSpectra>(std::move(nonlinear)),
                       options) {}
template <class T>
SemilinearSolver<T>::SemilinearSolver(const std::vector<Unknown>& unknowns, OnFields nonlinear,
                                      const SemilinearOptions& options)
    : impl_(std::make_unique<Impl>(unknowns, std::move(nonlinear), nullptr, options)) {}
template <class T>
SemilinearSolver<T>::SemilinearSolver(const std::vector<Unknown>& unknowns, OnSpectra nonlinear,
                                      const SemilinearOptions& options)
    : impl_(std::make_unique<Impl>(unknowns, nullptr, std::move(nonlinear), options)) {}
template <class T>
SemilinearSolver<T>::SemilinearSolver(SemilinearSolver&&) noexcept = default;
template <class T>
SemilinearSolver<T>& SemilinearSolver<T>::operator=(SemilinearSolver&&) noexcept = default;
template <class T>
SemilinearSolver<T>::~SemilinearSolver() = default;

template <class T>
void SemilinearSolver<T>::step(double dt) {
  step(dt, time() + dt);
}

template <class T>
void SemilinearSolver<T>::step(double dt, double end_time) {
  detail::require_step("SemilinearSolver", dt, end_time);
  impl_->runner.step(time(), dt,
                     [this](int from, double t, int to) { impl_->evaluate(from, t, to); });
  impl_->time = end_time;
  ++impl_->steps;
}

template <class T>
double SemilinearSolver<T>::time() const {
  return impl_->time;
}

template <class T>
std::int64_t SemilinearSolver<T>::steps() const {
  return impl_->steps;
}

template <class T>
void SemilinearSolver<T>::check_finite() const {
  for (int i = 0; i < std::ssize(impl_->slots[0]); ++i) {
    if (impl_->runner.is_finite(i)) continue;
    throw BlowUp(fmt::format(
        "The field \"{}\" is not finite at t = {:.10g} (step {}). Try a smaller step or a finer "
        "mesh, and check the signs of L and N.",
        amplitudes(i).name(), time(), steps()));
  }
}

template <class T>
void SemilinearSolver<T>::get(Field<T>& values, int unknown) {
  detail::require_mesh("SemilinearSolver::get", values.name(), values.mesh(), impl_->mesh);
  impl_->transform.inverse(amplitudes(unknown), values);
}

template <class T>
void SemilinearSolver<T>::set(const Field<T>& values, int unknown) {
  impl_->set(values, unknown);
}

template <class T>
const SpectralField<T>& SemilinearSolver<T>::amplitudes(int unknown) const {
  return impl_->amplitudes(unknown);
}

MESHWAVE_INSTANTIATE_CLASS(SemilinearSolver);

}  // namespace meshwave
