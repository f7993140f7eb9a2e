#pragma once

#include <array>
#include <vector>

#include <meshwave/solvers/pde/spectra.hpp>

namespace meshwave::detail {

/// The phi functions of the matrix  Z = step * L  of each mode, by scaling and doubling. No
/// eigenvectors are needed, so the matrix may be defective.
///
/// Arrays hold the functions at one scale. seed() fills them by series for a small step, and
/// doubling() takes them to twice the step, until they are those of half the true step.
class CoupledPhi {
 public:
  /// The norm of Z up to which the series are exact to rounding.
  static constexpr double largest_seed = 0.25;

  /// exp(Z) - 1, which keeps its digits through many doublings; phi 1 to 3; and the mean over the
  /// step of  exp(sL) Q exp(sL)^H.
  using Level = std::array<Multiplier, 5>;

  /// `noise` is the covariance Q of the noise.
  CoupledPhi(Graph& graph, const std::vector<int>& components, const Multiplier& stiff,
             const Multiplier& noise);

  /// phi 0 to 3, at half the step or at the whole.
  Multiplier phi(int n, bool of_half_step) const;
  /// The factor G of that mean covariance  G G^H,  for the whole step.
  Multiplier noise_factor() const;

  std::vector<Assignment> seed() const { return assignments(seed_); }
  std::vector<Assignment> doubling() const { return assignments(doubled_); }

 private:
  Level doubled(const Level& level) const;
  /// Makes arrays for the parts of these values that have none. False if none were missing.
  bool add_arrays_for(const Level& values);
  std::vector<Assignment> assignments(const Level& values) const;

  Graph& graph_;
  std::vector<int> components_;
  Multiplier identity_;
  Level seed_;
  Level arrays_;
  Level doubled_;
};

}  // namespace meshwave::detail
