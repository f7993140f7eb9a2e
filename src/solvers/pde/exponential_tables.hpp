#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include <meshwave/mesh/device_array.hpp>
#include <meshwave/solvers/pde/semilinear_kernels.hpp>

namespace meshwave::detail {

/// One field's symbol, and the coefficients that a scheme of order 1, 2 or 4 makes of it.
template <class Real>
class ExponentialTables {
 public:
  using Amplitudes = Span<Complex<Real>>;

  ExponentialTables(const MeshExecutor& executor, const std::vector<Complex<double>>& symbol,
                    int order)
      : executor_(executor),
        order_(order),
        is_complex_(std::ranges::any_of(symbol, [](Complex<double> z) { return z.im != 0; })),
        symbol_(executor, symbol, "linear symbol"),
        tables_(executor, parts() * table_count() * symbol_.size(), "coefficients of a step") {}

  void fill(double h) const {
    TabulateStep<Real> kernel{symbol_.span(), h, order_};
    for (int i = 0; i < table_count(); ++i) kernel.tables[i] = table(i);
    executor_.for_each(modes(), kernel);
  }

  void drop_aliased_modes(Amplitudes amplitudes) const {
    executor_.for_each(modes(), DropAliasedModes<Real>{symbol_.span(), amplitudes});
  }

  /// out = the sum of coefficients times amplitudes.
  template <std::size_t Terms>
  void combine(Amplitudes out, const std::array<Coefficient, Terms>& coefficients,
               const std::array<Amplitudes, Terms>& amplitudes) const {
    const auto launch = [&](auto kernel) {
      for (std::size_t j = 0; j < Terms; ++j) {
        kernel.factors[j] = table(coefficients[j]);
        kernel.amplitudes[j] = amplitudes[j];
      }
      executor_.for_each(modes(), kernel);
    };
    if (is_complex_) {
      launch(CombineStages<Real, Terms, true>{out});
    } else {
      launch(CombineStages<Real, Terms, false>{out});
    }
  }

 private:
  Extents modes() const { return {symbol_.size()}; }
  int parts() const { return is_complex_ ? 2 : 1; }
  /// Each scheme happens to have two for each order.
  int table_count() const { return 2 * order_; }

  ModeFactors<Real> table(int which) const {
    const std::int64_t size = symbol_.size();
    Real* const first = tables_.data() + size * parts() * which;
    return {{first, size}, {first + size, is_complex_ ? size : 0}};
  }

  MeshExecutor executor_;
  int order_;
  bool is_complex_;
  DeviceArray<Complex<double>> symbol_;
  DeviceArray<Real> tables_;
};

}  // namespace meshwave::detail
