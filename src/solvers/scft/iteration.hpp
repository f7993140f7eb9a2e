// The iteration that takes a system to self-consistency.
#pragma once

#include <cmath>

#include <meshwave/mesh/support/archive.hpp>
#include <meshwave/solvers/scft/anderson_mixer.hpp>
#include <meshwave/solvers/scft/fixed_point_map.hpp>

namespace meshwave::detail {

/// Whether a length has grown or shrunk tenfold.
bool is_runaway(const UnitCell& first, const UnitCell& now);

/// Anderson mixing of a preconditioned residual, mostly on a coarse contour.
///
/// Each evaluation with the true ds gives the *defect* of the coarse residual. With that added,
/// cheap iterations approach the true solution, until the defect is stale and is found again. Only
/// the true residual decides convergence.
class Iteration {
 public:
  /// Starts from the system's fields and cell.
  /// @throws InputError, OutOfMemory
  Iteration(ScftSystem& system, const IterationOptions& options);
  /// The vectors the size of the fields that it takes.
  static int vector_count(const IterationOptions& options);

  /// It then takes each step of Anderson mixing as it comes, which may lead to an unstable
  /// solution.
  void forgo_stability() { seeks_stability_ = false; }

  /// ScftSolver::iterate.
  IterationResult run(const IterationObserver& observer);

  /// The same piece by piece: evaluate(), and then conclude() if it is over, or else move_on().
  IterationProgress evaluate();
  bool has_converged() const { return best_error_ < options_.tolerance; }
  bool is_over() const;
  /// Once it has converged, or else is over.
  bool has_collapsed() const;
  bool has_run_away() const;
  double best_error() const { return best_error_; }
  void move_on();
  /// Both leave the best fields in the system. stop() may come at any time.
  IterationResult conclude();
  IterationResult stop();

  int count() const { return count_; }
  /// The last iterate that gave finite densities, or else the start.
  ConstValues sound_fields() const;
  const UnitCell& sound_cell() const { return sound_cell_; }
  /// Saves before evaluate(), or after the last one, which loading then repeats. Loads into a new
  /// iteration that starts from the sound fields and cell. Only the history is on orbits, and
  /// without it the iteration takes another path.
  void serialize(Archive& archive, bool with_history);

 private:
  static constexpr int own_vectors = 7;
  static constexpr int cycle_history = 6;
  static constexpr double least_mixing = 1e-3;

  const MeshExecutor& executor() const { return system_.executor(); }
  Values vector(int index) const { return piece(vectors_.span(), index, map_.weights().size()); }
  void copy(ConstValues from, Values to) const { apply_to_each(executor(), Scale{to, from}); }
  double size() const { return std::sqrt(map_.overlap(r_, r_)); }

  void begin();
  void keep_if_better(double error);
  /// 0 if no contour that is accurate enough is cheap enough.
  double choose_coarse_ds() const;
  double evaluate_coarse();
  /// After an evaluation with the true ds. If the coarse contour has stopped helping, drops it.
  void renew_defect(double error);
  /// Cycles converge only as fast as the coarse response resembles the true one, so they are mixed
  /// too.
  void finish_cycle();
  void advance();
  /// After long without progress, starts afresh in another manner.
  void note_progress();
  /// After a step that gave nothing finite.
  void retreat();
  void start_afresh(double mixing);

  ScftSystem& system_;
  IterationOptions options_;
  FixedPointMap map_;
  AndersonMixer mixer_;
  AndersonMixer cycle_mixer_;
  DeviceArray<double> vectors_;
  Values x_ = vector(0);
  Values r_ = vector(1);
  /// Holds the start until the first step.
  Values step_ = vector(2);
  Values defect_ = vector(3);
  Values best_ = vector(4);
  Values last_sound_ = vector(5);
  Values cycle_start_ = vector(6);
  UnitCell sound_cell_;
  std::vector<double> first_cell_ = sound_cell_.parameters();

  int count_ = 0;
  bool has_begun_ = false;
  /// Whether the cell of x can exist.
  bool has_cell_ = true;
  double first_order_ = 0;
  double best_error_ = HUGE_VAL;

  // Of the last evaluation.
  double error_ = 0;
  bool is_coarse_ = false;
  bool is_sound_ = true;

  double mixing_ = 1;
  bool seeks_stability_ = true;
  double least_size_ = HUGE_VAL;
  int idle_iterations_ = 0;

  double fine_ds_;
  /// 0 once only the true contour is used.
  double coarse_ds_ = 0;
  int coarse_left_ = 0;
  double coarse_goal_ = 0;
  double last_true_size_ = HUGE_VAL;
  double error_for_size_ = 0;
  int poor_cycles_ = 0;
};

}  // namespace meshwave::detail
