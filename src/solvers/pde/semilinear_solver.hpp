// The solver for equations whose terms are the user's own code.

#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <meshwave/fields/field.hpp>
#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave {

/// The k of a wave exp(i k.r), in Cartesian components.
struct Wavevector : Point {
  /// k.k, so that the Laplacian's symbol is -k.squared().
  double squared() const { return x * x + y * y + z * z; }
};

/// A linear operator, as the factor by which it multiplies each wave. It may return a real number.
///
/// It is called on the host, and only while a solver is made. A Nyquist mode gets the mean over
/// the wavevectors that it stands for, so an odd derivative of it is zero.
using LinearSymbol = std::function<std::complex<double>(Wavevector k)>;

/// How a SemilinearSolver integrates.
struct SemilinearOptions {
  /// N is called once a step for each order of the method.
  Method method = Method::etdrk4;
  /// Applied to the start and to N. Not `automatic`, since the degree of your N is not known.
  Dealias dealias = Dealias::none;
  /// The time of the starting fields.
  double start_time = 0;
};

/// Integrates  du/dt = L u + N(u, t)  on a periodic mesh of any lattice, with your own L and N.
///
/// T is float, double, or Complex of either. L is integrated exactly. N is called on the host, once
/// for each stage, and queues its work on the mesh's executor. Construction takes all the memory.
template <class T = double>
class SemilinearSolver {
 public:
  /// N, in one of four forms. Each overwrites all of `n`. Name the types of a lambda's parameters,
  /// since they choose the form.
  ///
  /// On fields. The solver transforms there and back.
  using OnField = std::function<void(const Field<T>& u, double t, Field<T>& n)>;
  /// On amplitudes, for an N with derivatives, or for SpectralTransform's fused round trip.
  using OnSpectrum = std::function<void(const SpectralField<T>& u, double t, SpectralField<T>& n)>;
  /// OnField for a system, with an entry for each unknown.
  using OnFields =
      std::function<void(std::span<const Field<T>> u, double t, std::span<Field<T>> n)>;
  /// OnSpectrum for a system.
  using OnSpectra = std::function<void(std::span<const SpectralField<T>> u, double t,
                                       std::span<SpectralField<T>> n)>;

  /// One field of a system, and its own L. Coupling belongs in N.
  struct Unknown {
    std::reference_wrapper<const Field<T>> start;  ///< Its values at the start
    LinearSymbol symbol;                           ///< Its L
  };

  /// @{ Copies the starting values, and takes their mesh and names.
  /// @throws InputError if a callable is empty, if the mesh has walls, or if a symbol is not finite
  ///         or would make a real field complex; MeshMismatch; OutOfMemory.
  SemilinearSolver(const Field<T>& start, const LinearSymbol& symbol, OnField nonlinear,
                   const SemilinearOptions& options = {});
  SemilinearSolver(const Field<T>& start, const LinearSymbol& symbol, OnSpectrum nonlinear,
                   const SemilinearOptions& options = {});
  SemilinearSolver(const std::vector<Unknown>& unknowns, OnFields nonlinear,
                   const SemilinearOptions& options = {});
  SemilinearSolver(const std::vector<Unknown>& unknowns, OnSpectra nonlinear,
                   const SemilinearOptions& options = {});
  /// @}
  SemilinearSolver(SemilinearSolver&&) noexcept;
  SemilinearSolver& operator=(SemilinearSolver&&) noexcept;
  ~SemilinearSolver();

  /// Queues one step of size `dt`. It allocates nothing and does not wait. A change of `dt` fills
  /// the tables of coefficients again. If N throws, the solver stays as it was.
  /// @throws InputError unless `dt` is positive and finite.
  void step(double dt);
  /// The same, but time() then becomes `end_time` exactly, so that sums of steps do not drift.
  void step(double dt, double end_time);

  /// The time that the fields have reached.
  double time() const;
  /// The steps taken so far.
  std::int64_t steps() const;

  /// Waits for the device.
  /// @throws BlowUp, naming the field and the time, if any is no longer finite.
  void check_finite() const;

  /// Overwrites `values` with an unknown at time(). Costs a transform.
  /// @throws InputError if there is no such unknown; MeshMismatch.
  void get(Field<T>& values, int unknown = 0);
  /// Replaces an unknown, for instance to normalise it between steps. Throws as get() does.
  void set(const Field<T>& values, int unknown = 0);
  /// An unknown as the solver keeps it, without a copy.
  /// @throws InputError if there is no such unknown.
  const SpectralField<T>& amplitudes(int unknown = 0) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// With one unknown, T is that of the starting field.
template <class T, class Symbol, class Nonlinear>
SemilinearSolver(const Field<T>&, Symbol, Nonlinear, SemilinearOptions = {}) -> SemilinearSolver<T>;

}  // namespace meshwave
