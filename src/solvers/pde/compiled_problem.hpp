#pragma once

#include <vector>

#include <meshwave/fields/formula/schedule.hpp>
#include <meshwave/fields/formula/workspace.hpp>
#include <meshwave/solvers/pde/condition.hpp>
#include <meshwave/solvers/pde/forcing.hpp>
#include <meshwave/solvers/pde/linear_part.hpp>
#include <meshwave/solvers/pde/steppers.hpp>
#include <meshwave/solvers/pde/stepping.hpp>

namespace meshwave::detail {

/// Whether some formulas jump as the fields change, or from one point to the next, and whether such
/// an edge can move.
struct Jumps {
  bool with_fields = false;
  bool in_place = false;
  bool move = false;
};

Jumps jumps_in(const Graph& graph, const std::vector<Expr>& formulas);

/// Everything that a solver will run, as schedules. It has no precision and takes no device memory.
class CompiledProblem {
 public:
  /// @throws InputError
  CompiledProblem(const Mesh& mesh, const PdeProblem& problem, const Stepping& how = {});

  MemoryPlan memory_plan(const SpectralLayout& layout) const;

  bool has_random_start() const;

  /// The numbers that the host gives: 1 or 0 for noise or none, and then each equation's unit, a
  /// power of two by which its field is multiplied so that squares stay in range.
  static constexpr int noise_switch = 0;
  static constexpr int first_unit = 1;

  Graph graph;
  Model model;
  Stepping stepping;
  Forcing forcing;
  /// Of the right-hand sides.
  Jumps jumps;
  Condition stop_condition;
  /// The parts of each component's spectrum: real and imaginary, unless modes are real.
  std::vector<Expr> state;

  /// Sets the state and the arrays that never change, and finds the next two.
  Schedule start;
  Expr coupled_norm;
  /// For each equation, the fastest growth that its stiff part gives any of the highest modes.
  std::vector<Expr> growth_of_tails;
  /// CoupledPhi's, for all groups.
  Schedule seed;
  Schedule doubling;
  /// Fills the tables that depend on the size of the step.
  Schedule tabulate;

  Schedule step;
  Schedule after_step;
  /// If that is a rough constraint, the square of what it changes in each field, in its unit.
  std::vector<Expr> corrections;
  /// Projects the solenoidal fields.
  Schedule constrain;
  /// Squares, in units: for each equation the six numbers of a StepOutcome, in its order, but with
  /// the other result's variation in place of the drift. `step` finds them if it has an embedded
  /// scheme, and else `compare`, against the fields that were set aside.
  std::vector<Expr> outcomes;
  Schedule compare;
  /// Likewise for each equation, from `step`. If they are late, it has changed the fields by then.
  std::vector<Expr> signs_of_error;
  bool signs_are_late = false;
  bool signs_have_units = true;
  /// The two copies of the fields. A step with an embedded scheme marks its own start.
  Schedule mark;
  Schedule go_back;
  Schedule set_aside;
  /// Moves the fields to those set aside, and as far again.
  Schedule extrapolate;
  /// For each equation, the squares of a FieldSize.
  Schedule weigh;
  std::vector<Expr> weights;

  Schedule diagnose;
  std::vector<Expr> diagnostics;
  Schedule test_stop;
  Expr stop;
  std::vector<Expr> stop_margins;
  /// For each equation, the squares of two FieldSizes: of the field, and of its change since the
  /// mark.
  Schedule measure_motion;
  std::vector<Expr> motions;

  /// For each equation, its largest amplitude, which is finite if the field is.
  Schedule measure;
  std::vector<Expr> sizes;
  /// For each equation: its mean, and its largest amplitudes apart from that, beyond a third of the
  /// kept modes, and among the highest.
  Schedule survey;
  std::vector<Expr> amplitudes;
  /// In 2D and 3D, those last two for each axis alone: the largest of all fields, in their units.
  Schedule survey_axes;
  std::vector<Expr> amplitudes_by_axis;

  /// For each component, what writes its points to the borrowed array `borrowed`, or reads them.
  std::vector<Schedule> extract;
  std::vector<Schedule> insert;
  Expr borrowed;

 private:
  void compile_step(const PdeProblem& problem, std::vector<Assignment>& once);
  /// What keeps fields `v` on the constraint of after_step, given the explicit part `n`.
  Spectra constraint_force(const Lowering& tangent, const Spectra& v, const Spectra& n, Expr time);
  Spectra noise_of_step(LinearPart& linear);
  std::vector<Expr> compile_checks(const StepResult& taken, const Spectra& next,
                                   std::vector<Assignment>& advance);
  void compile_stop(Expr time);
  std::vector<Expr> growth_among_highest_modes();
  void compile_measures();

  Spectra lowered(const std::vector<Lowering::Series>& formulas, Expr time);
  Spectra masked(Spectra spectra) const;
  /// Leaves out the components that stay as they are.
  std::vector<Assignment> assign(const Spectra& to, const Spectra& from) const;
  Spectra new_arrays();
  /// For each equation, `term(amplitude, parity)` combined over its components and modes.
  std::vector<Expr> over_equations(Op op, const Spectra& spectra,
                                   const std::function<Expr(ComplexExpr, Parity)>& term);
  /// For each equation, in its unit: the mean square of the mean, or of the rest.
  std::vector<Expr> squares_of(const Spectra& spectra, bool of_mean);
  /// The whole, but with each stored mode counted once, which is cheaper.
  std::vector<Expr> rough_squares(const Spectra& spectra);
  std::vector<Expr> squares_of_sign(const Multiplier& weight, const Spectra& rates);
  Spectra in_units(Spectra spectra);

  Mesh mesh_;
  Spectra u_;
  /// One for each component.
  std::vector<Expr> masks_;
};

}  // namespace meshwave::detail
