#pragma once

#include <vector>

#include <Eigen/Core>

#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave::detail {

/// A mixture while it is uniform, and what that tells of how it will order.
class MixedState {
 public:
  /// @throws InputError
  explicit MixedState(Mixture mixture);

  /// The share of the volume that each type of monomer has. Open species have a guess.
  const Eigen::VectorXd& fractions() const { return fractions_; }
  double fraction_of(const std::vector<int>& monomers) const;
  const Eigen::MatrixXd& chi() const { return chi_; }

  /// The matrix S for which weak fields w of this wavenumber change ideal chains' densities by -S
  /// w.
  Eigen::MatrixXd correlations(double k_squared) const;

  /// chi over the value at which some wave, however long, begins to grow.
  double instability() const;

  /// How a mixture would order into domains of some core monomers.
  struct Ordering {
    /// Of the wave that grows first.
    double period = 0;
    /// chi over its value at the spinodal.
    double segregation = 0;
  };
  /// The `neutral` monomers stay uniform.
  Ordering ordering(const std::vector<int>& core, const std::vector<int>& neutral) const;

 private:
  /// With every species closed, at the amount that it has here. Solvents are among the polymers, at
  /// the end.
  Mixture mixture_;
  std::size_t polymer_count_;
  Eigen::MatrixXd chi_;
  Eigen::VectorXd fractions_;
};

}  // namespace meshwave::detail
