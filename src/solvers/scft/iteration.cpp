#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/anderson_mixer.hpp>
#include <meshwave/solvers/scft/chain_graph.hpp>
#include <meshwave/solvers/scft/fixed_point_map.hpp>
#include <meshwave/solvers/scft/iteration.hpp>

namespace meshwave::detail {
namespace {

using Status = IterationResult::Status;

int total_steps(Mixture mixture, double ds) {
  mixture.ds = ds;
  int steps = 0;
  for (const ChainGraph::Branch& branch : ChainGraph(mixture).branches)
    steps += branch.contour.steps;
  return steps;
}

/// The root-mean-square variation of the densities.
double order_of(const ScftSystem& system) {
  double variance = 0;
  for (int m = 0; m < system.types(); ++m) {
    const ConstValues c = system.of(m, system.densities());
    variance += system.mesh().mean(c, c) - std::pow(system.mesh().mean(c), 2);
  }
  return std::sqrt(std::max(variance, 0.0));
}

/// Anderson mixing of a preconditioned residual, mostly on a coarse contour.
///
/// Each evaluation with the true ds gives the *defect* of the coarse residual. With that added,
/// cheap iterations approach the true solution, until the defect is stale and is found again. Only
/// the true residual decides convergence.
class Iteration {
 public:
  Iteration(ScftSystem& system, const IterationOptions& options)
      : system_(system),
        options_(options),
        map_(system, options),
        mixer_(executor(), map_.weights(), options.history),
        cycle_mixer_(executor(), map_.weights(), std::min(options.history, cycle_history)),
        vectors_(executor(), own_vectors * map_.weights().size(), "iterates"),
        fine_ds_(system.problem().mixture.ds) {}

  static constexpr int own_vectors = 7;
  static constexpr int cycle_history = 6;

  IterationResult run(const IterationObserver& observer) {
    map_.fix_means();
    map_.read(x_);
    copy(x_, best_);
    copy(x_, last_sound_);
    const double first_order = order_of(system_);
    coarse_ds_ = choose_coarse_ds();

    IterationResult result{.error = HUGE_VAL};
    for (bool has_cell = true;; ++result.iterations) {
      const bool is_coarse = coarse_left_ > 0 && result.iterations < options_.max_iterations;
      const double error = !has_cell   ? NAN
                           : is_coarse ? evaluate_coarse()
                                       : map_.evaluate(fine_ds_, r_);
      if (!is_coarse && error < result.error) {
        result.error = error;
        copy(x_, best_);
      }
      const bool goes_on =
          !observer || observer({result.iterations, error, is_coarse, system_.problem().cell});
      if (result.error < options_.tolerance) {
        result.status = Status::converged;
        result.has_collapsed = has_collapsed(first_order);
        return result;
      }
      if (!goes_on) result.status = Status::stopped;
      const bool is_sound = std::isfinite(error) && std::isfinite(size());
      if (!goes_on || result.iterations >= options_.max_iterations ||
          (!is_sound && (result.iterations == 0 || mixing_ < least_mixing))) {
        break;
      }
      if (is_sound && !is_coarse) renew_defect(error);
      is_sound ? advance() : retreat();
      if (is_coarse && coarse_ds_ == 0) mixer_.skip_comparison();
      if (is_sound && is_coarse && coarse_left_ == 0 && coarse_ds_ != 0) finish_cycle();
      has_cell = map_.write(x_);
    }
    if (result.status == Status::stopped && coarse_left_ > 0) keep_if_better(result);
    map_.write(best_);
    return result;
  }

 private:
  static constexpr double least_mixing = 1e-3;

  const MeshExecutor& executor() const { return system_.mesh().executor(); }
  Values vector(int index) const { return piece(vectors_.span(), index, map_.weights().size()); }
  void copy(ConstValues from, Values to) const { apply_to_each(executor(), Scale{to, from}); }
  double size() const { return std::sqrt(map_.overlap(r_, r_)); }

  /// 0 if no contour that is accurate enough is cheap enough.
  double choose_coarse_ds() const {
    const Mixture& mixture = system_.problem().mixture;
    if (mixture.model == ChainModel::bead) return 0;
    // Beyond these, the coarse response strays so far that more cycles cost what was saved.
    const double ds = std::min(0.33 / map_.field_scale(), 0.06 * system_.chain_length());
    return 5 * total_steps(mixture, std::max(ds, fine_ds_)) <= 2 * total_steps(mixture, fine_ds_)
               ? ds
               : 0;
  }

  double evaluate_coarse() {
    map_.evaluate(coarse_ds_, r_);
    apply_to_each(executor(), AddScaled{r_, r_, 1, defect_});
    --coarse_left_;
    const double estimate = error_for_size_ * size();
    if (size() < coarse_goal_ || estimate < options_.tolerance / 2) {
      coarse_left_ = 0;
    } else if (coarse_left_ == 0) {
      // Along a soft mode, the coarse problem may have no root near the true one.
      coarse_ds_ = 0;
      mixer_.forget(mixing_);
    }
    return estimate;
  }

  /// After an evaluation with the true ds. If the coarse contour has stopped helping, drops it.
  void renew_defect(double error) {
    if (coarse_ds_ == 0) return;
    mixer_.skip_comparison();
    const double true_size = size();
    if (true_size > 0.7 * last_true_size_ && ++poor_cycles_ > 1) {
      coarse_ds_ = 0;
      return;
    }
    map_.evaluate(coarse_ds_, defect_);
    apply_to_each(executor(), AddScaled{defect_, r_, -1, defect_});
    if (!std::isfinite(map_.overlap(defect_, defect_))) {
      coarse_ds_ = 0;
      return;
    }
    copy(x_, cycle_start_);
    last_true_size_ = true_size;
    error_for_size_ = error / true_size;
    coarse_goal_ = 0.02 * true_size;
    coarse_left_ = 40;
  }

  /// Cycles converge only as fast as the coarse response resembles the true one, so they are mixed
  /// too.
  void finish_cycle() {
    apply_to_each(executor(), AddScaled{r_, x_, -1, cycle_start_});
    if (map_.size_in_fields(r_) > 0.03) {
      cycle_mixer_.forget();
      cycle_mixer_.skip_comparison();
      return;
    }
    cycle_mixer_.propose(cycle_start_, r_, step_);
    apply_to_each(executor(), AddScaled{x_, cycle_start_, 1, step_});
  }

  void advance() {
    copy(x_, last_sound_);
    note_progress();
    mixer_.propose(x_, r_, step_);
    // Anderson's method seeks any root, the disordered state too. Far from one, a step against the
    // residual is heading for a root that is unstable, so go with the residual instead.
    const bool is_far = map_.size_in_fields(r_) > 3e-3;
    if (is_far && mixer_.depth() > 0 && seeks_stability_ && map_.overlap(step_, r_) < 0)
      mixer_.forget(mixing_);
    if (mixer_.depth() == 0) apply_to_each(executor(), Scale{step_, r_, mixing_ / 2});
    const double excess =
        std::max(map_.size_in_fields(step_), 10 * map_.size_in_cell(step_)) / mixing_;
    apply_to_each(executor(), AddScaled{x_, x_, 1 / std::max(excess, 1.0), step_});
  }

  /// After long without progress, starts afresh in another manner.
  void note_progress() {
    constexpr int patience = 80;
    if (size() < 0.9 * least_size_) {
      least_size_ = size();
      idle_iterations_ = 0;
    } else if (++idle_iterations_ == patience) {
      seeks_stability_ = !seeks_stability_;
      start_afresh(std::max(mixing_ / 2, 0.1));
    }
  }

  /// After a step that gave nothing finite.
  void retreat() {
    copy(last_sound_, x_);
    start_afresh(mixing_ / 2);
  }

  void start_afresh(double mixing) {
    mixing_ = mixing;
    mixer_.forget(mixing_);
    mixer_.skip_comparison();
    coarse_ds_ = 0;
    coarse_left_ = idle_iterations_ = 0;
    least_size_ = HUGE_VAL;
  }

  void keep_if_better(IterationResult& result) {
    const double error = map_.evaluate(fine_ds_, r_);
    if (!(error < result.error)) return;
    result.error = error;
    copy(x_, best_);
  }

  bool has_collapsed(double first_order) const {
    const Environment& environment = system_.environment();
    if (environment.has_mask() || environment.has_external_fields()) return false;
    return first_order > 1e-5 && order_of(system_) < std::min(1e-3, first_order / 10);
  }

  ScftSystem& system_;
  const IterationOptions& options_;
  FixedPointMap map_;
  AndersonMixer mixer_;
  AndersonMixer cycle_mixer_;
  DeviceArray<double> vectors_;
  Values x_ = vector(0);
  Values r_ = vector(1);
  Values step_ = vector(2);
  Values defect_ = vector(3);
  Values best_ = vector(4);
  Values last_sound_ = vector(5);
  Values cycle_start_ = vector(6);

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

}  // namespace

IterationResult iterate(ScftSystem& system, const IterationOptions& options,
                        const IterationObserver& observer) {
  if (!(options.tolerance > 0) || options.max_iterations < 0 ||
      !std::isfinite(options.stress_scale)) {
    throw InputError(fmt::format(
        "An iteration needs a positive tolerance, a limit of 0 or more and a finite stress scale, "
        "but they are {}, {} and {}.",
        options.tolerance, options.max_iterations, options.stress_scale));
  }
  return Iteration(system, options).run(observer);
}

int vectors_of_iteration(const IterationOptions& options) {
  // The mixers', and about four more for the map.
  return Iteration::own_vectors + 2 * (options.history + Iteration::cycle_history) + 4 + 4;
}

}  // namespace meshwave::detail
