#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <meshwave/solvers/pde/interval.hpp>
#include <meshwave/solvers/pde/prescribed.hpp>

namespace meshwave::detail {

/// How right-hand sides depend on time itself. A stepper sees that at its stages alone. This bounds
/// it over whole steps and over the whole box, by interval arithmetic, so nothing is too brief.
class Forcing {
 public:
  enum class Course : std::uint8_t {
    smooth,
    /// The stages see it, but may not follow it.
    rapid,
    /// Something happens between them.
    hidden,
  };

  Forcing(const Graph& graph, const std::vector<Expr>& formulas, const Mesh& mesh);

  /// Whether a formula has a jump or a corner in time.
  bool has_switches() const { return has_switches_; }
  /// The first time within a step at which one has. Stages keep a margin from both ends of their
  /// step, so a switch that lies there does not count.
  std::optional<double> first_switch(double time, double dt);
  /// Over a step that has no switch.
  Course course_of(double time, double dt);

  /// That margin is this share of the step, and this share of the time.
  static constexpr double margin_of_step = 1e-10;
  static constexpr double margin_of_time = 1e-14;

 private:
  /// What each entry is at some times, and the size of the numbers whose rounding is in it.
  struct Sample {
    std::vector<Interval> bounds;
    std::vector<double> sizes;
  };
  struct Piece {
    double excess;
    Interval times;
  };

  static Interval seen_by_stages(double time, double dt);
  void sample(Interval times, Sample& into) const;
  std::optional<double> seek_switch(Interval times, int& budget);
  bool may_switch(Interval times);
  /// How far any entry goes beyond what the stages see, over the range that they see.
  double excess_over_stages(Interval times);
  bool hides_something(Interval times);

  Prescribed prescribed_;
  std::array<Interval, 3> box_;
  /// The entries that depend on time, and those of them that may switch everywhere at once.
  std::vector<int> timed_;
  std::vector<int> switches_;
  bool has_switches_ = false;
  /// At the quarters of a step. These three are members so that steps allocate nothing.
  std::array<Sample, 5> quarters_;
  Sample scratch_;
  std::vector<Piece> pieces_;
};

}  // namespace meshwave::detail
