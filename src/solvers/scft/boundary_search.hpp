// The search for boundaries between phases along one parameter.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace meshwave::detail {

/// Where one phase gives way to another as a parameter rises.
struct Crossing {
  int below = 0;
  int above = 0;
  double value = 0;
  /// Of the potential of `below` less that of `above`. It is 0 if one of them ends here instead.
  double slope = 0;
  /// How far the search may have left the value from the true one, and its nearest sample.
  double uncertainty = 0;
  double sampled_at = 0;
};

/// Finds where the phase of least potential changes within a range, from few samples.
class BoundarySearch {
 public:
  struct Landscape {
    /// The phases, with the cheapest to sample first.
    std::vector<int> order;
    /// So many of the first are sampled wherever phases are compared.
    int cheap = 0;
    /// Infinite where a phase does not exist.
    std::function<double(int phase, double x)> potential;
    /// Whether a phase at one value continues into that at the other, and is not its inverse.
    std::function<bool(double, double)> are_alike;
    double low = 0;
    double high = 1;
    /// Potentials are equal within the first. A phase that is drawing away is out of the race
    /// beyond the second.
    double tolerance = 0;
    double lead = 0;
    /// The phase into which others may fade, so that the potentials touch and do not cross; or -1.
    int uniform = -1;
  };

  explicit BoundarySearch(Landscape landscape);

  /// In rising order. `expected` are those of a landscape much like this one, and `homes` where
  /// each phase did best in that; either may be empty.
  std::vector<Crossing> find(const std::vector<Crossing>& expected, std::vector<double> homes);

  /// The rest are of the last find(). By value, each phase's potential, or NaN if none was needed.
  const std::map<double, std::vector<double>>& samples() const { return samples_; }
  /// The values at which every phase was considered.
  const std::vector<double>& surveyed() const { return surveyed_; }
  std::vector<double> homes() const;
  /// The phase of least potential among those sampled there, if any exists.
  std::optional<int> winner_at(double x) const;

 private:
  /// A value, with the stable phase just to either side of it.
  struct Mark {
    double x;
    int left;
    int right;
  };

  double sample(int phase, double x);
  double gap_at(const Crossing& pair, double x) {
    return sample(pair.below, x) - sample(pair.above, x);
  }
  void survey(std::vector<double> values);
  bool is_outrun(int phase, double x) const;
  /// By the samples to one side of x; nothing if they have not met the phase.
  std::optional<bool> falls_behind(int phase, double x, double side) const;

  /// Moves to where the secant through the samples nearest `x` meets zero. True if it has arrived.
  bool aim(Crossing& pair, double x);
  std::optional<Crossing> follow(Crossing expected);
  Crossing bracket(const Mark& left, const Mark& right);
  bool stands(const Crossing& crossing) const;
  void resolve(const Mark& left, const Mark& right, int depth);

  Landscape landscape_;
  std::vector<double> homes_;
  std::map<double, std::vector<double>> samples_;
  std::vector<double> surveyed_;
  std::vector<Crossing> found_;
};

}  // namespace meshwave::detail
