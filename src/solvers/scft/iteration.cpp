// Steps, coarse cycles and retreats of the SCFT iteration.

#include <algorithm>
#include <numbers>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/propagators.hpp>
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

IterationOptions checked(const IterationOptions& options) {
  if (options.tolerance > 0 && options.max_iterations >= 0 && std::isfinite(options.stress_scale))
    return options;
  throw InputError(fmt::format(
      "An iteration needs a positive tolerance, a limit of 0 or more and a finite stress scale, "
      "but they are {}, {} and {}.",
      options.tolerance, options.max_iterations, options.stress_scale));
}

}  // namespace

bool is_runaway(const UnitCell& first, const UnitCell& now) {
  return change_between(first, now) > std::numbers::ln10;
}

Iteration::Iteration(ScftSystem& system, const IterationOptions& options)
    : system_(system),
      options_(checked(options)),
      map_(system, options),
      mixer_(executor(), map_.weights(), options.history),
      cycle_mixer_(executor(), map_.weights(), std::min(options.history, cycle_history)),
      vectors_(executor(), own_vectors * map_.weights().size(), "iterates"),
      sound_cell_(system.problem().cell),
      fine_ds_(system.mixture().ds) {
  map_.read(step_);
}

int Iteration::vector_count(const IterationOptions& options) {
  // The mixers', and about four more for the map.
  return own_vectors + 2 * (options.history + cycle_history) + 4 + 4;
}

IterationResult Iteration::run(const IterationObserver& observer) {
  for (;; move_on()) {
    const IterationProgress progress = evaluate();
    if (observer && !observer(progress) && !has_converged()) return stop();
    if (is_over()) return conclude();
  }
}

void Iteration::begin() {
  if (count_ == 0) {
    map_.fix_means();
    first_order_ = system_.order();
  }
  map_.read(x_);
  copy(x_, best_);
  copy(x_, last_sound_);
  coarse_ds_ = choose_coarse_ds();
  has_begun_ = true;
}

IterationProgress Iteration::evaluate() {
  if (!has_begun_) begin();
  is_coarse_ = coarse_left_ > 0 && count_ < options_.max_iterations;
  error_ = !has_cell_ ? NAN : is_coarse_ ? evaluate_coarse() : map_.evaluate(fine_ds_, r_);
  if (!is_coarse_) keep_if_better(error_);
  is_sound_ = std::isfinite(error_) && std::isfinite(size());
  if (is_sound_) {
    copy(x_, last_sound_);
    sound_cell_ = system_.problem().cell;
  }
  return {count_, error_, is_coarse_, system_.problem().cell};
}

bool Iteration::is_over() const {
  return has_converged() || has_run_away() || count_ >= options_.max_iterations ||
         (!is_sound_ && (count_ == 0 || mixing_ < least_mixing));
}

void Iteration::move_on() {
  if (is_sound_ && !is_coarse_) renew_defect(error_);
  is_sound_ ? advance() : retreat();
  if (is_coarse_ && coarse_ds_ == 0) mixer_.skip_comparison();
  if (is_sound_ && is_coarse_ && coarse_left_ == 0 && coarse_ds_ != 0) finish_cycle();
  has_cell_ = map_.write(x_);
  ++count_;
}

IterationResult Iteration::conclude() {
  if (has_converged()) return {Status::converged, count_, best_error_, has_collapsed()};
  map_.write(best_);
  return {Status::not_converged, count_, best_error_, false, has_run_away()};
}

IterationResult Iteration::stop() {
  if (!has_begun_) evaluate();
  if (coarse_left_ > 0 && has_cell_) keep_if_better(map_.evaluate(fine_ds_, r_));
  map_.write(best_);
  return {Status::stopped, count_, best_error_};
}

void Iteration::keep_if_better(double error) {
  if (!(error < best_error_)) return;
  best_error_ = error;
  copy(x_, best_);
}

ConstValues Iteration::sound_fields() const {
  // The first iteration is repeated from the fields as they were given, before their means moved.
  return {(count_ == 0 ? step_ : last_sound_).data(), system_.fields().size()};
}

void Iteration::serialize(Archive& archive, bool with_history) {
  archive.serialize("iteration.count", count_);
  if (count_ == 0) return;
  archive.serialize("iteration.first_order", first_order_);
  if (archive.has("iteration.first_cell")) archive.serialize("iteration.first_cell", first_cell_);
  if (!with_history) return;

  const auto serialize_value = [&](const std::string& name, auto& value) {
    archive.serialize("iteration." + name, value);
  };
  const auto serialize_vector = [&](const std::string& name, Values values) {
    archive.serialize("iteration." + name, executor(), values);
  };
  serialize_value("best_error", best_error_);
  serialize_value("mixing", mixing_);
  serialize_value("seeks_stability", seeks_stability_);
  serialize_value("least_size", least_size_);
  serialize_value("idle_iterations", idle_iterations_);
  serialize_value("coarse_ds", coarse_ds_);
  serialize_value("coarse_left", coarse_left_);
  serialize_value("coarse_goal", coarse_goal_);
  serialize_value("last_true_size", last_true_size_);
  serialize_value("error_for_size", error_for_size_);
  serialize_value("poor_cycles", poor_cycles_);
  serialize_vector("x", x_);
  serialize_vector("best", best_);
  serialize_vector("last_sound", last_sound_);
  if (coarse_left_ > 0) {
    serialize_vector("defect", defect_);
    serialize_vector("cycle_start", cycle_start_);
  }
  mixer_.serialize(archive, "mixer");
  cycle_mixer_.serialize(archive, "cycle_mixer");
  map_.serialize(archive);
  if (!archive.is_loading()) return;

  if (has_converged()) {
    // The tolerance has been widened.
    copy(best_, x_);
    best_error_ = HUGE_VAL;
    start_afresh(mixing_);
  }
  has_cell_ = map_.write(x_);
  has_begun_ = true;
}

double Iteration::choose_coarse_ds() const {
  const Mixture& mixture = system_.mixture();
  if (mixture.model == ChainModel::bead) return 0;
  // Beyond these, the coarse response strays so far that more cycles cost what was saved.
  const double ds = std::min(0.33 / map_.field_scale(), 0.06 * system_.chain_length());
  return 5 * total_steps(mixture, std::max(ds, fine_ds_)) <= 2 * total_steps(mixture, fine_ds_) ? ds
                                                                                                : 0;
}

double Iteration::evaluate_coarse() {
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

void Iteration::renew_defect(double error) {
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

void Iteration::finish_cycle() {
  apply_to_each(executor(), AddScaled{r_, x_, -1, cycle_start_});
  if (map_.size_in_fields(r_) > 0.03) {
    cycle_mixer_.forget();
    cycle_mixer_.skip_comparison();
    return;
  }
  cycle_mixer_.propose(cycle_start_, r_, step_);
  apply_to_each(executor(), AddScaled{x_, cycle_start_, 1, step_});
}

void Iteration::advance() {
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

void Iteration::note_progress() {
  constexpr int patience = 80;
  if (size() < 0.9 * least_size_) {
    least_size_ = size();
    idle_iterations_ = 0;
  } else if (++idle_iterations_ == patience) {
    seeks_stability_ = !seeks_stability_;
    start_afresh(std::max(mixing_ / 2, 0.1));
  }
}

void Iteration::retreat() {
  copy(last_sound_, x_);
  start_afresh(mixing_ / 2);
}

void Iteration::start_afresh(double mixing) {
  mixing_ = mixing;
  mixer_.forget(mixing_);
  mixer_.skip_comparison();
  coarse_ds_ = 0;
  coarse_left_ = idle_iterations_ = 0;
  least_size_ = HUGE_VAL;
}

bool Iteration::has_run_away() const {
  return is_runaway({sound_cell_.lattice(), first_cell_}, sound_cell_);
}

bool Iteration::has_collapsed() const {
  if (system_.external().has_mask || system_.external().has_fields) return false;
  return first_order_ > 1e-5 && system_.order() < std::min(1e-3, first_order_ / 10);
}

}  // namespace meshwave::detail
