#include <cstring>

#include "hand_written_parts.hpp"

namespace hand_written {
namespace {

Z times_i(Z a) { return {-a.im, a.re}; }

/// One field, whose nonlinear term is a function of its own points. The last stage of a step leaves
/// the new spectrum in the buffer, ready for the first stage of the next.
template <class Coefficient, class OnRow>
class OneField final : public Program {
  static constexpr bool is_real = std::is_same_v<Coefficient, double>;

 public:
  template <class Linear, class Factor>
  OneField(const Setting& setting, const Values& start, Linear linear, Factor factor, OnRow on_row)
      : grid_(setting, is_real),
        transforms_(grid_, is_real, 1, setting),
        scheme_(
            grid_.modes, setting.step, [&](Size i) { return linear(grid_.k_squared(i)); },
            [&](Size i) { return grid_.scale * factor(grid_.k_squared(i)); }),
        field_(grid_.modes),
        on_row_(std::move(on_row)) {
    transforms_.to_spectrum(start[0], field_.u.data());
    load_buffer();
  }

  void step() override {
    stage<0>();
    stage<1>();
    stage<2>();
    stage<3>();
  }

  Values values() override {
    Values result{transforms_.to_points(field_.u.data())};
    load_buffer();
    return result;
  }

 private:
  void load_buffer() { std::copy_n(field_.u.data(), grid_.modes, transforms_.modes(0)); }

  template <int Stage>
  void stage() {
    transforms_.inverse(0);
#pragma omp parallel for schedule(static)
    for (Size r = 0; r < grid_.rows; ++r) on_row_(transforms_.row(0, r), r, grid_.n[0]);
    transforms_.forward(0);
    Z* const buffer = transforms_.modes(0);
    parallel_for(grid_.modes,
                 [&](Size i) { buffer[i] = scheme_.template update<Stage>(field_, i, buffer[i]); });
  }

  Grid grid_;
  Transforms transforms_;
  Etdrk4<Coefficient> scheme_;
  typename Etdrk4<Coefficient>::Field field_;
  OnRow on_row_;
};

class NavierStokes final : public Program {
 public:
  NavierStokes(const Setting& setting, const Values& start, double viscosity)
      : grid_(setting, true),
        transforms_(grid_, true, 6, setting),
        scheme_(
            grid_.modes, setting.step, [&](Size i) { return -viscosity * grid_.k_squared(i); },
            [&](Size) { return grid_.scale; }) {
    for (const std::vector<double>& component : start) {
      transforms_.to_spectrum(component, velocity_.emplace_back(grid_.modes).u.data());
    }
    load_buffers();
  }

  void step() override {
    stage<0>();
    stage<1>();
    stage<2>();
    stage<3>();
  }

  Values values() override {
    Values result;
    for (const auto& component : velocity_)
      result.push_back(transforms_.to_points(component.u.data()));
    load_buffers();
    return result;
  }

 private:
  struct Wave {
    double x, y, z;
  };

  /// Puts `velocity(mode, k, odd k)` and its curl in the six buffers.
  template <class Velocity>
  void fill_buffers(const Velocity& velocity) {
    Z* buffers[6];
    for (int c = 0; c < 6; ++c) buffers[c] = transforms_.modes(c);
    const double* const kx = grid_.k[0].data();
    const double* const odd_kx = grid_.odd_k[0].data();
#pragma omp parallel for schedule(static)
    for (Size r = 0; r < grid_.rows; ++r) {
      const Size y = r % grid_.n[1];
      const Size z = r / grid_.n[1];
      const Wave of_row{0, grid_.k[1][y], grid_.k[2][z]};
      const Wave odd_of_row{0, grid_.odd_k[1][y], grid_.odd_k[2][z]};
      const Size first = r * grid_.row_modes;
      const Size count = grid_.row_modes;
#pragma GCC ivdep
      for (Size x = 0; x < count; ++x) {
        const Size i = first + x;
        const Wave odd{odd_kx[x], odd_of_row.y, odd_of_row.z};
        const auto [u, v, w] = velocity(i, Wave{kx[x], of_row.y, of_row.z}, odd);
        buffers[0][i] = u;
        buffers[1][i] = v;
        buffers[2][i] = w;
        buffers[3][i] = times_i(odd.y * w - odd.z * v);
        buffers[4][i] = times_i(odd.z * u - odd.x * w);
        buffers[5][i] = times_i(odd.x * v - odd.y * u);
      }
    }
  }

  void load_buffers() {
    fill_buffers([&](Size i, Wave, Wave) {
      return std::array{velocity_[0].u[i], velocity_[1].u[i], velocity_[2].u[i]};
    });
  }

  void cross_product() {
#pragma omp parallel for schedule(static)
    for (Size r = 0; r < grid_.rows; ++r) {
      double* rows[6];
      for (int c = 0; c < 6; ++c) rows[c] = transforms_.row(c, r);
#pragma omp simd
      for (Size x = 0; x < grid_.n[0]; ++x) {
        const double u = rows[0][x], v = rows[1][x], w = rows[2][x];
        rows[0][x] = v * rows[5][x] - w * rows[4][x];
        rows[1][x] = w * rows[3][x] - u * rows[5][x];
        rows[2][x] = u * rows[4][x] - v * rows[3][x];
      }
    }
  }

  template <int Stage>
  void stage() {
    for (int c = 0; c < 6; ++c) transforms_.inverse(c);
    cross_product();
    for (int c = 0; c < 3; ++c) transforms_.forward(c);
    const Z* const force[] = {transforms_.modes(0), transforms_.modes(1), transforms_.modes(2)};
    fill_buffers([&](Size i, Wave k, Wave odd) {
      const Z fx = force[0][i], fy = force[1][i], fz = force[2][i];
      const double inverse = 1 / std::max(k.x * k.x + k.y * k.y + k.z * k.z, 1e-300);
      const Z p = inverse * (odd.x * fx + odd.y * fy + odd.z * fz);
      return std::array{scheme_.update<Stage>(velocity_[0], i, fx - odd.x * p),
                        scheme_.update<Stage>(velocity_[1], i, fy - odd.y * p),
                        scheme_.update<Stage>(velocity_[2], i, fz - odd.z * p)};
    });
  }

  Grid grid_;
  Transforms transforms_;
  Etdrk4<double> scheme_;
  std::vector<Etdrk4<double>::Field> velocity_;
};

/// Four transforms back and one forward. Only the modes that the 2/3 rule keeps are updated.
class Vorticity final : public Program {
 public:
  Vorticity(const Setting& setting, const Values& start, double viscosity)
      : grid_(setting, true),
        transforms_(grid_, true, 4, setting),
        scheme_(
            grid_.modes, setting.step, [&](Size i) { return -viscosity * grid_.k_squared(i); },
            [&](Size) { return -grid_.scale; }),
        vorticity_(grid_.modes),
        inverse_k_squared_(grid_.modes) {
    transforms_.to_spectrum(start[0], vorticity_.u.data());
    for (Size i = 1; i < grid_.modes; ++i) {
      inverse_k_squared_[i] = 1 / grid_.k_squared(i);
      if (i % grid_.row_modes >= kept_in_row(i / grid_.row_modes)) vorticity_.u[i] = {};
    }
    load_buffers();
  }

  void step() override {
    stage<0>();
    stage<1>();
    stage<2>();
    stage<3>();
  }

  Values values() override {
    Values result{transforms_.to_points(vorticity_.u.data())};
    load_buffers();
    return result;
  }

 private:
  Size kept_in_row(Size row) const {
    return 3 * std::min(row, grid_.rows - row) < grid_.rows ? (grid_.n[0] + 2) / 3 : 0;
  }

  /// Puts the velocity and the gradient of `vorticity(mode)` in the four buffers.
  template <class OfMode>
  void fill_buffers(const OfMode& vorticity) {
    Z* buffers[4];
    for (int c = 0; c < 4; ++c) buffers[c] = transforms_.modes(c);
    const double* const kx = grid_.k[0].data();
#pragma omp parallel for schedule(static)
    for (Size r = 0; r < grid_.rows; ++r) {
      const double ky = grid_.k[1][r];
      const Size first = r * grid_.row_modes;
      const Size kept = kept_in_row(r);
#pragma GCC ivdep
      for (Size x = 0; x < kept; ++x) {
        const Size i = first + x;
        const Z slope = times_i(vorticity(i));
        const Z stream_slope = inverse_k_squared_[i] * slope;
        buffers[0][i] = ky * stream_slope;
        buffers[1][i] = -kx[x] * stream_slope;
        buffers[2][i] = kx[x] * slope;
        buffers[3][i] = ky * slope;
      }
      for (Z* const buffer : buffers)
        std::memset(buffer + first + kept, 0, sizeof(Z) * (grid_.row_modes - kept));
    }
  }

  void load_buffers() {
    fill_buffers([&](Size i) { return vorticity_.u[i]; });
  }

  void advect() {
#pragma omp parallel for schedule(static)
    for (Size r = 0; r < grid_.rows; ++r) {
      double* rows[4];
      for (int c = 0; c < 4; ++c) rows[c] = transforms_.row(c, r);
#pragma omp simd
      for (Size x = 0; x < grid_.n[0]; ++x)
        rows[0][x] = rows[0][x] * rows[2][x] + rows[1][x] * rows[3][x];
    }
  }

  template <int Stage>
  void stage() {
    for (int c = 0; c < 4; ++c) transforms_.inverse(c);
    advect();
    transforms_.forward(0);
    const Z* const advection = transforms_.modes(0);
    fill_buffers([&](Size i) { return scheme_.update<Stage>(vorticity_, i, advection[i]); });
  }

  Grid grid_;
  Transforms transforms_;
  Etdrk4<double> scheme_;
  Etdrk4<double>::Field vorticity_;
  Array<double> inverse_k_squared_;
};

constexpr auto cube = [](double* u, Size /*row*/, Size count) {
  for (Size x = 0; x < count; ++x) u[x] = u[x] * u[x] * u[x];
};

}  // namespace

std::unique_ptr<Program> cahn_hilliard(const Setting& setting, const Values& start) {
  return std::make_unique<OneField<double, decltype(cube)>>(
      setting, start, [](double k2) { return k2 - k2 * k2; }, [](double k2) { return -k2; }, cube);
}

std::unique_ptr<Program> swift_hohenberg(const Setting& setting, const Values& start,
                                         double growth) {
  return std::make_unique<OneField<double, decltype(cube)>>(
      setting, start, [=](double k2) { return growth - (1 - k2) * (1 - k2); },
      [](double) { return -1.0; }, cube);
}

std::unique_ptr<Program> vorticity(const Setting& setting, const Values& start, double viscosity) {
  return std::make_unique<Vorticity>(setting, start, viscosity);
}

std::unique_ptr<Program> navier_stokes(const Setting& setting, const Values& start,
                                       double viscosity) {
  return std::make_unique<NavierStokes>(setting, start, viscosity);
}

std::unique_ptr<Program> gross_pitaevskii(const Setting& setting, const Values& start,
                                          const std::vector<double>& potential) {
  auto interact = [potential](double* psi, Size row, Size count) {
    const double* const v = &potential[row * count];
#pragma omp simd
    for (Size x = 0; x < count; ++x) {
      const double energy = v[x] + psi[2 * x] * psi[2 * x] + psi[2 * x + 1] * psi[2 * x + 1];
      psi[2 * x] *= energy;
      psi[2 * x + 1] *= energy;
    }
  };
  using namespace std::complex_literals;
  return std::make_unique<OneField<Z, decltype(interact)>>(
      setting, start, [](double k2) { return -0.5i * k2; }, [](double) { return -1.0i; },
      std::move(interact));
}

}  // namespace hand_written
