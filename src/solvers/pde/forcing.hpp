// What the host can tell of formulas between steps: forcings, and conditions for stopping.

#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// Bounds on a value.
struct Interval {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  bool is_point() const { return low == high; }
  bool holds(double value) const { return low <= value && value <= high; }
  /// Of the end that is further from zero.
  double magnitude() const { return std::fmax(std::abs(low), std::abs(high)); }
};

/// Bounds on the result of `op`, up to rounding. `is_square` says that `a` and `b` are one value.
Interval bounds_of(Op op, Interval a, Interval b, Interval c, bool is_square);

/// Whether `op` has a jump or a corner for some arguments.
bool has_branches(Op op);
/// For such an `op`, a number that is constant along each of its smooth pieces.
Interval branch_of(Op op, Interval a, Interval b);

/// A test such as stop_when, taken apart into smooth numbers and the logic that is made of them.
class Condition {
 public:
  explicit Condition(Expr test);

  /// The smooth numbers. For a comparison, one side less the other.
  const std::vector<Expr>& margins() const { return margins_; }
  /// Whether it may hold while each margin goes from one of these values to the other.
  bool may_hold_between(std::span<const double> first, std::span<const double> last) const;

 private:
  /// The result of an operation on earlier parts, or else a margin, or else a constant.
  struct Part {
    std::optional<Op> op{};
    std::array<int, 3> arguments{};
    int margin = -1;
    double value = 0;
  };

  std::vector<Expr> margins_;
  /// The first is the constant 0, and the last the test.
  std::vector<Part> parts_{Part{}};
};

/// The parts of some formulas that follow from place and time alone: forcings, coefficients and
/// profiles. The host can work these out anywhere, between points and between steps too. The
/// graph must outlive this.
class Prescribed {
 public:
  struct Entry {
    NodeId id;
    /// The graph's own, since a parameter's value may change.
    const Node& node;
    /// The places of its arguments in entries(). Place 0 holds the constant 0, for those it lacks.
    std::array<int, 3> arguments{};
    /// Whether it is a root, or goes into something that is not prescribed.
    bool is_outermost = false;
  };

  Prescribed(const Graph& graph, const std::vector<Expr>& roots);

  /// Arguments come first.
  const std::vector<Entry>& entries() const { return entries_; }
  /// One entry, as the last, and all that goes into it.
  Prescribed part(int index) const;
  /// Overwrites `values` with one for each entry.
  void evaluate_at(Point place, double time, std::vector<double>& values) const;

 private:
  Prescribed() = default;

  static const Node zero;
  std::vector<Entry> entries_{Entry{-1, zero}};
};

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
  /// The same for a scheme that sees only the ends of a step, and the time `earlier` before it. It
  /// is never called rapid.
  Course course_between_ends(double time, double dt, double earlier);

  /// That margin is this share of the step, and this share of the time.
  static constexpr double margin_of_step = 1e-10;
  static constexpr double margin_of_time = 1e-14;
  static Interval seen_by_stages(double time, double dt);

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

  void sample(Interval times, Sample& into) const;
  std::optional<double> seek_switch(Interval times, int& budget);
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
