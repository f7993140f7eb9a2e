#pragma once

#include <vector>

#include <meshwave/solvers/scft/mismatch.hpp>
#include <meshwave/solvers/scft/preconditioner.hpp>

namespace meshwave::detail {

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
  std::vector<double> cell_of(ConstValues x) const;
  void set_cell_of(Values x, const std::vector<double>& values) const;

  ScftSystem& system_;
  std::vector<int> flexible_;
  std::vector<bool> is_length_;
  Mismatch mismatch_;
  Preconditioner preconditioner_;
  DeviceArray<double> weights_;
};

/// The indices of the parameters that move. A film's thickness needs a bulk free energy for that.
/// @throws InputError unless the options have a flag for each parameter, or none.
std::vector<int> flexible_parameters(const ScftProblem& problem, const IterationOptions& options);

}  // namespace meshwave::detail
