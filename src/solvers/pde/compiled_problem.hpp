#pragma once

#include <vector>

#include <meshwave/fields/formula/schedule.hpp>
#include <meshwave/fields/formula/workspace.hpp>
#include <meshwave/solvers/pde/linear_part.hpp>

namespace meshwave::detail {

/// Everything that a solver will run, as schedules. It has no precision and takes no device memory.
class CompiledProblem {
 public:
  /// @throws InputError
  CompiledProblem(const Mesh& mesh, const PdeProblem& problem);

  MemoryPlan memory_plan(const SpectralLayout& layout) const;

  Graph graph;
  Model model;
  /// The parts of each component's spectrum: real and imaginary, unless modes are real.
  std::vector<Expr> state;

  /// Sets the state and the arrays that never change, and finds `coupled_norm`.
  Schedule start;
  Expr coupled_norm;
  /// CoupledPhi's, for all groups.
  Schedule seed;
  Schedule doubling;
  /// Fills the tables that depend on the size of the step.
  Schedule tabulate;

  Schedule step;
  Schedule after_step;
  /// Projects the solenoidal fields.
  Schedule constrain;
  /// Under error control: what a step finds for each equation, and what takes the step back.
  std::vector<Expr> new_squares;
  std::vector<Expr> error_squares;
  Schedule restore;

  Schedule diagnose;
  std::vector<Expr> diagnostics;
  Schedule test_stop;
  Expr stop;

  /// For each equation, its largest amplitude, which is finite if the field is.
  Schedule measure;
  std::vector<Expr> sizes;
  /// For each equation: its mean square, and its largest amplitudes apart from the mean and among
  /// the highest modes.
  Schedule survey;
  std::vector<Expr> squares;
  std::vector<Expr> peaks;
  std::vector<Expr> tails;

  /// For each component, what writes its points to the borrowed array `borrowed`, or reads them.
  std::vector<Schedule> extract;
  std::vector<Schedule> insert;
  Expr borrowed;

 private:
  void compile_step(const PdeProblem& problem, std::vector<Assignment>& once);
  Spectra noise_of_step(LinearPart& linear);
  void compile_measures();

  Spectra lowered(const std::vector<Lowering::Series>& formulas, Expr time);
  Spectra masked(Spectra spectra) const;
  /// Leaves out the components that stay as they are.
  std::vector<Assignment> assign(const Spectra& to, const Spectra& from) const;
  Spectra new_arrays();
  /// For each equation, `term(amplitude, parity)` combined over its components and modes.
  std::vector<Expr> over_equations(Op op, const Spectra& spectra,
                                   const std::function<Expr(ComplexExpr, Parity)>& term);
  std::vector<Expr> mean_squares(const Spectra& spectra);

  Mesh mesh_;
  Spectra u_;
  /// One for each component.
  std::vector<Expr> masks_;
};

}  // namespace meshwave::detail
