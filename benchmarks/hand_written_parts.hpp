#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <complex>
#include <cstdlib>
#include <memory>
#include <new>
#include <numbers>
#include <type_traits>

#include <fftw3.h>
#include <omp.h>
#include <sys/mman.h>

#include "hand_written.hpp"

namespace hand_written {

using Size = std::int64_t;

/// std::complex multiplies through a library call that handles infinities; this does not.
struct Z {
  double re;
  double im;

  friend Z operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
  friend Z operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
  friend Z operator*(double s, Z a) { return {s * a.re, s * a.im}; }
  friend Z operator*(Z a, Z b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
};

/// On huge pages, as meshwave's arrays are.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(Size size) {
    constexpr std::size_t huge_page = 2 << 20;
    // Each array starts elsewhere in its page, so that equal indices do not share a cache set.
    const std::size_t shift = 4416 * (made++ % 61);
    const std::size_t bytes = (sizeof(T) * size + shift) / huge_page * huge_page + huge_page;
    memory_.reset(std::aligned_alloc(huge_page, bytes));
    if (!memory_) throw std::bad_alloc();
    madvise(memory_.get(), bytes, MADV_HUGEPAGE);
    data_ = reinterpret_cast<T*>(static_cast<char*>(memory_.get()) + shift);
    std::fill_n(data_, size, T{});
  }

  T* data() const { return data_; }
  T& operator[](Size i) const { return data_[i]; }

 private:
  static inline std::size_t made = 0;
  std::unique_ptr<void, void (*)(void*)> memory_{nullptr, std::free};
  T* data_ = nullptr;
};

template <class Body>
void parallel_for(Size count, const Body& body) {
#pragma omp parallel for simd schedule(static)
  for (Size i = 0; i < count; ++i) body(i);
}

/// The mesh, and the wavenumbers of its half or whole spectrum.
struct Grid {
  Grid(const Setting& setting, bool is_real) {
    std::ranges::copy(setting.points, n.begin());
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double unit =
          axis < setting.length.size() ? 2 * std::numbers::pi / setting.length[axis] : 0;
      for (Size i = 0; i < n[axis]; ++i) {
        k[axis].push_back(unit * static_cast<double>(2 * i < n[axis] ? i : i - n[axis]));
        odd_k[axis].push_back(2 * i == n[axis] ? 0 : k[axis].back());
      }
    }
    rows = n[1] * n[2];
    row_modes = is_real ? n[0] / 2 + 1 : n[0];
    modes = rows * row_modes;
    scale = 1 / static_cast<double>(rows * n[0]);
  }

  double k_squared(Size mode) const {
    const Size row = mode / row_modes;
    const double kx = k[0][mode % row_modes];
    return kx * kx + k[1][row % n[1]] * k[1][row % n[1]] + k[2][row / n[1]] * k[2][row / n[1]];
  }

  std::array<Size, 3> n{1, 1, 1};
  std::array<std::vector<double>, 3> k;
  std::array<std::vector<double>, 3> odd_k;
  Size rows;
  Size row_modes;
  Size modes;
  double scale;
};

/// Buffers for some fields, and measured plans: in place or out of place, whichever is faster.
class Transforms {
 public:
  Transforms(const Grid& grid, bool is_real, int fields, const Setting& setting)
      : grid_(grid), is_real_(is_real), effort_(setting.is_patient ? FFTW_PATIENT : FFTW_MEASURE) {
    fftw_init_threads();
    fftw_plan_with_nthreads(setting.threads);
    omp_set_num_threads(setting.threads);
    for (int i = 0; i < fields; ++i) {
      modes_.emplace_back(grid.modes);
      points_.emplace_back(2 * grid.modes);
    }
    const double in_place_seconds = plan(true);
    if (plan(false) > in_place_seconds) plan(true);
  }

  Z* modes(int field) const { return modes_[field].data(); }
  /// The start of one row of points.
  double* row(int field, Size index) const {
    double* const start =
        in_place_ ? reinterpret_cast<double*>(modes(field)) : points_[field].data();
    return start + index * (in_place_ || !is_real_ ? 2 * grid_.row_modes : grid_.n[0]);
  }

  void forward(int field) const {
    if (is_real_) return fftw_execute_dft_r2c(forward_.get(), row(field, 0), complex(modes(field)));
    fftw_execute_dft(forward_.get(), complex(row(field, 0)), complex(modes(field)));
  }
  void inverse(int field) const {
    if (is_real_) return fftw_execute_dft_c2r(inverse_.get(), complex(modes(field)), row(field, 0));
    fftw_execute_dft(inverse_.get(), complex(modes(field)), complex(row(field, 0)));
  }

  void to_spectrum(const std::vector<double>& values, Z* spectrum) const {
    for (Size r = 0; r < grid_.rows; ++r)
      std::copy_n(&values[r * row_values()], row_values(), row(0, r));
    forward(0);
    for (Size i = 0; i < grid_.modes; ++i) spectrum[i] = grid_.scale * modes(0)[i];
  }
  /// Uses the buffers of field 0.
  std::vector<double> to_points(const Z* spectrum) const {
    std::copy_n(spectrum, grid_.modes, modes(0));
    inverse(0);
    std::vector<double> values;
    for (Size r = 0; r < grid_.rows; ++r)
      values.insert(values.end(), row(0, r), row(0, r) + row_values());
    return values;
  }

 private:
  using Plan = std::unique_ptr<std::remove_pointer_t<fftw_plan>, void (*)(fftw_plan)>;

  static fftw_complex* complex(void* data) { return static_cast<fftw_complex*>(data); }
  Size row_values() const { return is_real_ ? grid_.n[0] : 2 * grid_.n[0]; }

  /// Returns the seconds of a round trip.
  double plan(bool in_place) {
    in_place_ = in_place;
    // FFTW would drop an axis of one point by itself, but MKL need not.
    std::vector n{static_cast<int>(grid_.n[1]), static_cast<int>(grid_.n[0])};
    if (grid_.n[2] > 1) n.insert(n.begin(), static_cast<int>(grid_.n[2]));
    const int rank = static_cast<int>(n.size());
    double* const points = row(0, 0);
    fftw_complex* const spectrum = complex(modes(0));
    const unsigned flags = effort_ | FFTW_DESTROY_INPUT;
    forward_.reset(
        is_real_ ? fftw_plan_dft_r2c(rank, n.data(), points, spectrum, flags)
                 : fftw_plan_dft(rank, n.data(), complex(points), spectrum, FFTW_FORWARD, flags));
    inverse_.reset(
        is_real_ ? fftw_plan_dft_c2r(rank, n.data(), spectrum, points, flags)
                 : fftw_plan_dft(rank, n.data(), spectrum, complex(points), FFTW_BACKWARD, flags));
    std::fill_n(modes(0), grid_.modes, Z{});
    auto best = std::chrono::duration<double>::max();
    for (int trial = 0; trial < 7; ++trial) {
      const auto start = std::chrono::steady_clock::now();
      inverse(0);
      forward(0);
      best =
          std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count();
  }

  const Grid& grid_;
  bool is_real_;
  unsigned effort_;
  bool in_place_ = false;
  std::vector<Array<Z>> modes_;
  std::vector<Array<double>> points_;
  Plan forward_{nullptr, fftw_destroy_plan};
  Plan inverse_{nullptr, fftw_destroy_plan};
};

/// The tables of ETDRK4, real or complex, and the update of one mode at each of its four stages.
template <class C>
class Etdrk4 {
 public:
  /// The nonlinear term is `factor(mode)` times what update() is given, so that factor is free.
  template <class Linear, class Factor>
  Etdrk4(Size modes, double h, const Linear& linear, const Factor& factor)
      : half_(modes), q_(modes), f1_(modes), f2_(modes), f3_(modes) {
    using Wide = std::complex<double>;
#pragma omp parallel for
    for (Size i = 0; i < modes; ++i) {
      // Means over a circle about z avoid the cancellation near 0 (Kassam and Trefethen, 2005).
      const Wide centre = h * Wide(linear(i));
      const int samples = std::abs(centre) < 2 ? 32 : 1;
      std::array<Wide, 4> sums{};
      for (int j = 0; j < samples; ++j) {
        const Wide z = samples == 1
                           ? centre
                           : centre + std::polar(3.0, 2 * std::numbers::pi * (j + 0.5) / samples);
        const Wide half = std::exp(z / 2.0);
        const Wide e = half * half;
        const Wide cube = z * z * z;
        sums[0] += (half - 1.0) / z;
        sums[1] += (-4.0 - z + e * (4.0 - 3.0 * z + z * z)) / cube;
        sums[2] += 2.0 * (2.0 + z + e * (z - 2.0)) / cube;
        sums[3] += (-4.0 - 3.0 * z - z * z + e * (4.0 - z)) / cube;
      }
      const Wide weight = h * Wide(factor(i)) / static_cast<double>(samples);
      half_[i] = narrow(std::exp(centre / 2.0));
      q_[i] = narrow(weight * sums[0]);
      f1_[i] = narrow(weight * sums[1]);
      f2_[i] = narrow(weight * sums[2]);
      f3_[i] = narrow(weight * sums[3]);
    }
  }

  /// One field's spectrum, and the two arrays that the stages keep.
  struct Field {
    explicit Field(Size modes) : u(modes), n_u(modes), n_a(modes) {}
    Array<Z> u;
    Array<Z> n_u;
    Array<Z> n_a;
  };

  /// Takes the nonlinear term of one stage, and returns the field at the next.
  template <int Stage>
  Z update(const Field& f, Size i, Z n) const {
    if constexpr (Stage == 0) {
      f.n_u[i] = n;
      return half_[i] * f.u[i] + q_[i] * n;
    } else if constexpr (Stage == 1) {
      f.n_a[i] = n;
      return half_[i] * f.u[i] + q_[i] * n;
    } else if constexpr (Stage == 2) {
      const Z decayed = half_[i] * f.u[i];
      f.u[i] = half_[i] * decayed + f1_[i] * f.n_u[i] + f2_[i] * (f.n_a[i] + n);
      return half_[i] * (decayed + q_[i] * f.n_u[i]) + q_[i] * (2 * n - f.n_u[i]);
    } else {
      return f.u[i] = f.u[i] + f3_[i] * n;
    }
  }

 private:
  static C narrow(std::complex<double> z) {
    if constexpr (std::is_same_v<C, Z>) {
      return {z.real(), z.imag()};
    } else {
      return z.real();
    }
  }

  Array<C> half_, q_, f1_, f2_, f3_;
};

}  // namespace hand_written
