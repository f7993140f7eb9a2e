#pragma once

#include <map>
#include <vector>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/support/archive.hpp>
#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {

/// Turns the error of a system's equations into the change of w that would roughly remove it.
///
/// The exchange among monomers is taken as it is: its Jacobian lies between 0 and about 1. Short
/// waves of the pressure hardly move the density, and are what makes plain mixing slow, so the
/// pressure is solved for with the linear response of a uniform melt.
class Preconditioner {
 public:
  explicit Preconditioner(const ScftSystem& system);

  /// Of the system's last solve, whose contour step was `ds`.
  void correct(double ds, Values change);

  /// What to add to the mean of each field, given the means of the exchange. With closed species
  /// it makes the mean of xi zero, and with open ones it makes the fractions sum to one.
  std::vector<double> change_of_means(const std::vector<double>& exchange) const;

  /// Its tables depend on the cell and the fractions at the time when they were made.
  void serialize(Archive& archive);

 private:
  /// For each monomer, minus its share of the response; and last, the inverse of the total.
  struct Tables {
    DeviceArray<double> values;
    double inverse_at_zero;
  };

  const Tables& tables_for(double ds);
  const Tables& add_tables(double ds, const std::vector<double>& values);
  void filter(ConstValues table, ConstValues in, Values out);
  double pressure_that_fills(const std::vector<double>& exchange) const;

  const ScftSystem& system_;
  SpectralTransform<double> transform_;
  Field<double> filtered_;
  DeviceArray<double> scratch_;
  double last_k_squared_ = 0;
  std::map<double, Tables> tables_;
};

}  // namespace meshwave::detail
