#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input.hpp>

namespace meshwave::detail {

/// Decides from PdeSolver::spectral_tails whether a run's mesh is too coarse.
///
/// A large tail alone does not show that, since random and sharp starts have one until they smooth
/// out. It must also have grown, or at the end have stopped falling. Noise keeps every mode busy on
/// any mesh, in the fields that it drives too, so a problem with noise is not watched.
class ResolutionWatch {
 public:
  static constexpr double largest_tail = 1e-3;

  explicit ResolutionWatch(const Input& input);

  /// Whether judge() should see the state after so many steps. Never, once it has warned.
  bool is_due(std::int64_t steps, bool is_last) const;
  /// The warning, if there is cause.
  std::optional<std::string> judge(const std::vector<double>& tails, std::int64_t steps,
                                   double time, bool is_last);

 private:
  struct Reading {
    std::int64_t steps;
    std::vector<double> tails;
  };

  void remember(const std::vector<double>& tails, std::int64_t steps);
  std::string warning(std::size_t field, double tail, double time) const;

  const Input& input_;
  bool is_watching_;
  /// The least that the largest tail of all fields has been. A rough field roughens those that it
  /// drives, so growth in one field alone says nothing.
  double lowest_ = HUGE_VAL;
  /// The first is from about halfway to the present.
  std::deque<Reading> history_;
};

}  // namespace meshwave::detail
