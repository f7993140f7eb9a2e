// SCFT as a fixed point: the unknowns in one vector, and their preconditioned residual.
#pragma once

#include <map>
#include <vector>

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

/// A system as the equation r(x) = 0, scaled so that x + r is a fair next guess.
///
/// x holds the fields, and then the flexible parameters: angles, and the logarithms of lengths.
/// Every rank has room for those, but only the first rank's count.
class FixedPointMap {
 public:
  FixedPointMap(ScftSystem& system, const IterationOptions& options);

  /// The measure for x and r.
  ConstValues weights() const { return weights_.span(); }
  /// The size of the fields' variation, but no less than what affects a chain.
  double field_scale() const;
  /// Sizes of a change of x: of the fields, as a share of field_scale(); of the cell; and of all.
  double size_in_fields(ConstValues change) const;
  double size_in_cell(ConstValues change) const;
  double overlap(ConstValues a, ConstValues b) const;

  /// Sets the means of the fields right, which changes no closed species' density.
  void fix_means();
  void read(Values x) const;
  /// False, with the system as it was, if there can be no such cell.
  bool write(ConstValues x);

  /// Solves the system with this contour step, and writes r. Returns PSCF's error.
  double evaluate(double ds, Values r);

  void serialize(Archive& archive) { preconditioner_.serialize(archive); }

 private:
  ConstValues fields_of(ConstValues x) const { return {x.data(), system_.fields().size()}; }
  bool is_length(std::size_t i) const {
    return detail::is_length(system_.problem().cell.lattice(), flexible_[i]);
  }
  std::vector<double> cell_of(ConstValues x) const;
  void set_cell_of(Values x, const std::vector<double>& values) const;

  ScftSystem& system_;
  std::vector<int> flexible_;
  ResidualNorm norm_;
  Preconditioner preconditioner_;
  DeviceArray<double> weights_;
};

/// The indices of the parameters that move. A film's thickness needs a bulk free energy for that.
/// @throws InputError unless the options have a flag for each parameter, or none.
std::vector<int> flexible_parameters(const ScftProblem& problem, const IterationOptions& options);

}  // namespace meshwave::detail
