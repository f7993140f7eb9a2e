#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/pde/loaded_problem.hpp>

namespace meshwave::detail {
namespace {

/// A number that differs between any two orders of the modes, and is the same on all ranks.
std::uint32_t fingerprint_of(const SpectralLayout& layout) {
  const std::uint32_t own = stable_hash(fmt::format(
      "{} {} {} {} {} {}", to_string(layout.modes().extents), layout.modes().width,
      layout.half_axis(), layout.index_table(0), layout.index_table(1), layout.index_table(2)));
  const auto all = all_gather(layout.mesh().executor().communicator(), own);
  return all.size() == 1 ? own : stable_hash(fmt::format("{}", all));
}

template <class Real>
std::vector<double> results_of(const Evaluator<Real>& evaluator, const std::vector<Expr>& wanted) {
  std::vector<double> values(wanted.size());
  std::ranges::transform(wanted, values.begin(), [&](Expr each) { return evaluator.result(each); });
  return values;
}

}  // namespace

template <class Real>
LoadedProblem<Real>::LoadedProblem(const Mesh& mesh, const PdeProblem& problem,
                                   const Stepping& stepping)
    : compiled_(mesh, problem, stepping),
      layout_(mesh, sizeof(Real)),
      workspace_(layout_, compiled_.memory_plan(layout_), problem.seed),
      pairs_(mesh.executor(), layout_.conjugate_pairs(), "conjugate pairs"),
      given_(CompiledProblem::first_unit + problem.equations.size(), 1),
      stop_margins_(compiled_.stop_margins.size()),
      starts_from_nothing_(problem.equations.size(), true) {
  for (const Unknown& unknown : compiled_.model.unknowns) {
    const auto& starts = compiled_.model.starts;
    if (!starts[unknown.component].formula.is(0) || !starts[unknown.last_component()].formula.is(0))
      starts_from_nothing_[unknown.equation] = false;
  }
  if (!layout_.has_real_modes()) symmetrise_ = {pairs_.span(), workspace_.spectra(compiled_.state)};
}

template <class Real>
void LoadedProblem<Real>::start(const std::vector<Equation>& equations, double time) {
  fields_.insert_given_starts(equations);
  Evaluator<Real> once = load(compiled_.start);
  once.run({time});
  coupled_norm_ = once.result(compiled_.coupled_norm);
  growth_of_tails_ = results_of(once, compiled_.growth_of_tails);
}

template <class Real>
void LoadedProblem<Real>::tabulate(double time, double dt) {
  if (!compiled_.seed.passes.empty()) {
    // A norm that is not finite gives tables that are not, and is reported as a blow-up.
    const double halvings = std::log2(dt * coupled_norm_ / CoupledPhi::largest_seed);
    const int doublings =
        halvings > 1 && std::isfinite(halvings) ? static_cast<int>(std::ceil(halvings)) : 1;
    seed_.run({time, std::ldexp(dt, -doublings)});
    for (int i = 1; i < doublings; ++i) doubling_.run({});
  }
  tabulate_.run({time, dt});
}

template <class Real>
bool LoadedProblem<Real>::step(double time, double dt, std::optional<std::uint64_t> draw,
                               std::span<const double> highest_signs) {
  if (has_stale_units_) choose_units();
  given_[CompiledProblem::noise_switch] = draw ? 1 : 0;
  const auto is_suspect = [&] {
    for (std::size_t i = 0; i < highest_signs.size(); ++i) {
      if (!(sign_of_error(i) <= highest_signs[i])) return true;
    }
    return false;
  };
  const bool looks_back = !highest_signs.empty() && compiled_.signs_are_late;
  if (looks_back) mark();

  const Inputs inputs{time, dt, draw.value_or(0), given_};
  step_.begin_repeat(inputs);
  layout_.mesh().executor().for_each(Extents{pairs_.size(), std::ssize(compiled_.state) / 2},
                                     symmetrise_);
  if (!looks_back) return step_.finish_repeat(inputs, std::cref(is_suspect));
  step_.finish_repeat(inputs);
  if (!is_suspect()) return true;
  go_back();
  return false;
}

template <class Real>
double LoadedProblem<Real>::sign_of_error(std::size_t equation) const {
  return std::sqrt(step_.result(compiled_.signs_of_error[equation])) /
         (compiled_.signs_have_units ? given_[CompiledProblem::first_unit + equation] : 1);
}

template <class Real>
double LoadedProblem<Real>::correction(std::size_t equation) const {
  if (compiled_.corrections.empty()) return 0;
  return std::sqrt(after_step_.result(compiled_.corrections[equation])) /
         given_[CompiledProblem::first_unit + equation];
}

template <class Real>
bool LoadedProblem<Real>::corrects_more_than(std::span<const double> limits) const {
  for (std::size_t i = 0; i < compiled_.corrections.size(); ++i) {
    if (correction(i) > limits[i]) return true;
  }
  return false;
}

template <class Real>
void LoadedProblem<Real>::choose_units() {
  constexpr int limit = std::numeric_limits<Real>::max_exponent - 4;
  for (std::size_t i = 0; const double size : largest_amplitudes()) {
    unit_of(i++) =
        std::isnormal(size) ? std::ldexp(1.0, std::clamp(-std::ilogb(size), -limit, limit)) : 1;
  }
  has_stale_units_ = false;
}

template <class Real>
void LoadedProblem<Real>::read_outcomes(const Evaluator<Real>& from,
                                        std::vector<StepOutcome>& outcomes) {
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const auto root = [&](int which) {
      return std::sqrt(from.result(compiled_.outcomes[6 * i + which])) / unit_of(i);
    };
    outcomes[i] = {{root(0), root(1)}, {root(2), root(3)}, root(4), std::abs(root(5) - root(1))};
    const double size = outcomes[i].value.whole() * unit_of(i);
    const bool is_moderate = size > 1e-3 && size < 1e6;
    // In double precision, a field that seems to be zero is.
    has_stale_units_ |= !is_moderate && (size != 0 || sizeof(Real) == 4);
  }
}

template <class Real>
std::vector<StepOutcome> LoadedProblem<Real>::compare() {
  compare_.run({.given = given_});
  std::vector<StepOutcome> outcomes(compiled_.sizes.size());
  read_outcomes(compare_, outcomes);
  return outcomes;
}

template <class Real>
std::vector<double> LoadedProblem<Real>::diagnostics(double time) {
  diagnose_.run({time});
  return results_of(diagnose_, compiled_.diagnostics);
}

template <class Real>
bool LoadedProblem<Real>::should_stop(double time) {
  test_stop_.run({time});
  std::ranges::transform(compiled_.stop_margins, stop_margins_.begin(),
                         [&](Expr each) { return test_stop_.result(each); });
  return std::abs(test_stop_.result(compiled_.stop)) > 0;
}

template <class Real>
double LoadedProblem<Real>::motion() {
  measure_motion_.run({.given = given_});
  std::vector<double> sizes = results_of(measure_motion_, compiled_.motions);
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::sqrt(sizes[i]) / unit_of(i / 4);
  const double rounding = 1e4 * std::numeric_limits<Real>::epsilon() * std::ranges::max(sizes);
  double largest = 0;
  for (std::size_t i = 0; i < sizes.size(); i += 4) {
    const FieldSize field{sizes[i], sizes[i + 1]};
    const FieldSize change{sizes[i + 2], sizes[i + 3]};
    // What starts from nothing changes by all of itself, in a step of any size.
    const auto share = [&](double moved, double size) {
      return moved > rounding && std::abs(moved - size) > 1e-3 * size ? moved / size : 0;
    };
    largest = std::max(
        {largest, share(change.mean, field.whole()), share(change.variation, field.variation)});
  }
  return largest;
}

template <class Real>
std::vector<double> LoadedProblem<Real>::largest_amplitudes() {
  measure_.run({});
  return results_of(measure_, compiled_.sizes);
}

template <class Real>
std::vector<FieldSize> LoadedProblem<Real>::sizes() {
  choose_units();
  weigh_.run({.given = given_});
  const std::vector<double> squares = results_of(weigh_, compiled_.weights);
  std::vector<FieldSize> all(squares.size() / 2);
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = {std::sqrt(squares[2 * i]) / unit_of(i), std::sqrt(squares[2 * i + 1]) / unit_of(i)};
  return all;
}

template <class Real>
std::vector<SpectralShares> LoadedProblem<Real>::spectral_shares() {
  survey_.run({});
  const std::vector<double> found = results_of(survey_, compiled_.amplitudes);
  std::vector<SpectralShares> all(found.size() / 4);
  const double largest = std::ranges::max(found);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double peak = found[4 * i + 1];
    const double own = std::max(found[4 * i], peak);
    // A field that started from nothing may hold no more than the rounding of others.
    const double rounding =
        100 * std::numeric_limits<Real>::epsilon() * (starts_from_nothing_[i] ? largest : own);
    const auto share = [&](double amplitude) {
      return amplitude > rounding ? amplitude / peak : 0;
    };
    all[i] = {peak, share(found[4 * i + 2]), share(found[4 * i + 3]), growth_of_tails_[i],
              found[4 * i]};
  }
  return all;
}

template <class Real>
std::vector<SpectralShares> LoadedProblem<Real>::spectral_shares_by_axis() {
  const std::vector<SpectralShares> fields = spectral_shares();
  std::vector<SpectralShares> axes(layout_.mesh().dimension());
  std::vector<double> units(given_.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const SpectralShares& own = fields[i];
    axes[0] = {1, std::max(axes[0].upper, own.upper), std::max(axes[0].tail, own.tail)};
    units[CompiledProblem::first_unit + i] = own.upper > 0 ? 1 / own.peak : 0;
  }
  if (axes.size() == 1) return axes;
  survey_axes_.run({.given = units});
  const std::vector<double> found = results_of(survey_axes_, compiled_.amplitudes_by_axis);
  const double worst_tail = axes[0].tail;
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    axes[axis] = {1, found[2 * axis], std::min(found[2 * axis + 1], worst_tail)};
  return axes;
}

template <class Real>
bool LoadedProblem<Real>::keep_modes(Archive& archive) {
  const std::uint32_t own_order = fingerprint_of(layout_);
  std::uint32_t order = own_order;
  archive.serialize("modes.order", order);
  if (order != own_order) return false;
  for (int i = 0; const Expr array : compiled_.state) {
    archive.serialize(fmt::format("modes.{}", i++), layout_.mesh().executor(),
                      workspace_.at(Location::of(array.node())));
  }
  if (archive.is_loading()) workspace_.channel_user = nullptr;
  return true;
}

template <class Real>
void LoadedProblem<Real>::start_profile() {
  for (Evaluator<Real>* const evaluator :
       {&step_, &seed_, &doubling_, &tabulate_, &after_step_, &diagnose_, &test_stop_, &measure_,
        &survey_, &compare_, &mark_, &go_back_, &set_aside_, &weigh_})
    evaluator->start_timing();
}

template <class Real>
std::vector<ProfileEntry> LoadedProblem<Real>::profile() const {
  std::vector<ProfileEntry> entries;
  for (const PassCost& cost : step_.costs()) {
    entries.push_back({pass_name(entries.size(), cost.domain), cost.seconds, cost.bytes});
  }
  const auto add = [&](const char* name, std::initializer_list<const Evaluator<Real>*> evaluators) {
    ProfileEntry& entry = entries.emplace_back(ProfileEntry{name});
    for (const Evaluator<Real>* const evaluator : evaluators) {
      for (const PassCost& cost : evaluator->costs()) {
        entry.seconds += cost.seconds;
        entry.bytes += cost.bytes;
      }
    }
  };
  if (!compiled_.after_step.passes.empty()) add("after_step", {&after_step_});
  add("coefficient tables", {&seed_, &doubling_, &tabulate_});
  add("checks", {&measure_, &survey_, &compare_, &mark_, &go_back_, &set_aside_, &weigh_});
  add("diagnostics", {&diagnose_, &test_stop_});
  return entries;
}

template class LoadedProblem<float>;
template class LoadedProblem<double>;

}  // namespace meshwave::detail
