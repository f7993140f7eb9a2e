// Ranks phases, or traces their boundaries, in memory.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include <meshwave/run/phase_study.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {
namespace {

ComparedState::Sample sample_of(double value, std::vector<double> potentials) {
  ComparedState::Sample sample{value, std::move(potentials)};
  for (int phase = 0; double& potential : sample.potentials) {
    if (std::isinf(potential)) potential = NAN;
    if (potential < (sample.stable < 0 ? HUGE_VAL : sample.potentials[sample.stable]))
      sample.stable = phase;
    ++phase;
  }
  return sample;
}

}  // namespace

std::string place_in_words(const PhaseComparison& comparison, double progress,
                           std::optional<double> value) {
  std::string text = comparison.sweep ? comparison.sweep->values_at(progress) : "";
  if (comparison.range && value)
    text += fmt::format("{}{} = {:g}", text.empty() ? "" : ", ", comparison.range->name, *value);
  return text;
}

PhaseStudy::PhaseStudy(const ScftInput& input, const MeshExecutor& executor, Observer& observer)
    : input_(input),
      comparison_(input.comparison.value()),
      observer_(observer),
      steps_(comparison_.sweep ? comparison_.sweep->changes.steps : 0),
      solver_(input, executor, observer) {}

void PhaseStudy::fail(const std::string& cause, double progress, std::optional<double> value) {
  const std::string place = place_in_words(comparison_, progress, value);
  if (failure_.empty()) failure_ = place.empty() ? cause : fmt::format("at {}, {}", place, cause);
}

const PhaseSolution& PhaseStudy::solved(int phase, double progress, double value) {
  const std::string name = name_of(comparison_.phases[phase]);
  const std::string place = place_in_words(comparison_, progress, value);
  tell_trying(observer_, place.empty() ? name : fmt::format("{} at {}", name, place));
  const PhaseSolution& solution = solver_.solve(phase, progress, value);
  const ScftFindings& found = solution.findings;
  // One that wanders far from any solution is taken not to exist. So is one that is slow during a
  // search, which goes right up to the ends of phases.
  const bool had_time = input_.iteration.max_iterations >= ScftTrials::stalled_iterations;
  const bool was_near = solution.result.error < ScftTrials::stalled_error && !comparison_.range;
  if (found.outcome == ScftOutcome::not_converged && (was_near || !had_time)) {
    fail(fmt::format("{} has not converged, so the comparison is open. Raise scft.max_iterations.",
                     name),
         progress, value);
  }
  if (found.outcome == ScftOutcome::found && found.flaw != ScftFindings::Flaw::none) {
    fail(fmt::format("no mesh that was tried resolves {}. Raise scft.accuracy.", name), progress,
         value);
  }
  return solution;
}

void PhaseStudy::require_stable(const ComparedState::Sample& sample, double progress) {
  if (sample.stable < 0 || comparison_.phases[sample.stable]) return;
  const PhaseSolution& uniform = solver_.latest(sample.stable, progress, sample.value);
  if (instability_of(uniform.state.problem.mixture, uniform.thermodynamics.value()) <
      1 + near_spinodal)
    return;
  fail(
      "the disordered state is unstable, but no phase of the list is lower. Another phase is, or "
      "the mixture separates in bulk.",
      progress, sample.value);
}

void PhaseStudy::advance() {
  const double progress = steps_ > 0 ? static_cast<double>(states_.size()) / steps_ : 0;
  if (!states_.empty()) solver_.forget_before(states_.back().progress);
  for (const std::string earlier_failure = failure_;; failure_ = earlier_failure) {
    const double share_of_ds = solver_.share_of_ds();
    has_tightened_ = false;
    ComparedState state = comparison_.range ? trace(progress) : rank(progress);
    if (solver_.share_of_ds() != share_of_ds || has_tightened_) continue;
    for (const ComparedState::Sample& sample : state.samples) {
      if (!comparison_.range || comparison_.phases.size() > 2) require_stable(sample, progress);
    }
    return states_.push_back(std::move(state));
  }
}

void PhaseStudy::part(const PhaseSolution& a, const PhaseSolution& b, double allowed) {
  if (a.mesh_error + b.mesh_error <= allowed) return;
  for (const PhaseSolution* each : {&a, &b}) {
    if (each->mesh_error > allowed / 2) has_tightened_ |= solver_.tighten(*each);
  }
}

ComparedState PhaseStudy::rank(double progress) {
  solutions_.clear();
  std::vector<double> potentials(comparison_.phases.size());
  for (int phase = 0; phase < std::ssize(potentials); ++phase)
    potentials[phase] = solutions_.emplace_back(solved(phase, progress, 0)).potential;
  std::ranges::sort(solutions_, {}, [](const PhaseSolution& each) {
    return std::pair(each.potential, each.phase);
  });
  if (std::isinf(solutions_.front().potential)) fail("no phase was found.", progress);
  if (std::isfinite(solutions_[1].potential))
    part(solutions_[0], solutions_[1], solutions_[1].potential - solutions_[0].potential);
  return {progress, {sample_of(0, potentials)}};
}

std::vector<Crossing> PhaseStudy::expected_crossings() const {
  if (states_.empty()) return {};
  std::vector<Crossing> expected(states_.back().boundaries.begin(),
                                 states_.back().boundaries.end());
  for (Crossing& next : expected) {
    // Its earlier values, from the last one back.
    std::vector<double> past{next.value};
    for (auto state = states_.rbegin() + 1; state != states_.rend() && past.size() < 3; ++state) {
      const auto same = std::ranges::find_if(state->boundaries, [&](const Crossing& each) {
        return each.below == next.below && each.above == next.above;
      });
      if (same == state->boundaries.end()) break;
      past.push_back(same->value);
    }
    if (past.size() < 2) continue;
    // Boundaries flatten out, so a move that has shrunk is taken to shrink alike again.
    const double move = past[0] - past[1];
    const double ratio = past.size() > 2 ? move / (past[1] - past[2]) : 0.8;
    next.value += move * (ratio > 0 ? std::min(ratio, 1.5) : 0);
  }
  return expected;
}

PhaseBoundary PhaseStudy::with_errors(const Crossing& crossing, double progress) {
  const PhaseSolution& below = solver_.latest(crossing.below, progress, crossing.sampled_at);
  const PhaseSolution& above = solver_.latest(crossing.above, progress, crossing.sampled_at);
  if (crossing.slope > 0) {
    // Phases that are much alike, as two packings of spheres are, cross at a small angle.
    const ScftSweep::Range& range = comparison_.range.value();
    const double scale = std::max(std::abs(crossing.value), range.to - range.from);
    part(below, above, 5 * input_.accuracy.goal * scale * crossing.slope);
    return {crossing, (below.mesh_error + above.mesh_error) / crossing.slope,
            std::abs(below.contour_error - above.contour_error) / crossing.slope};
  }
  // A transition to disorder may be continuous.
  if (comparison_.phases[crossing.below] && comparison_.phases[crossing.above]) {
    const std::string cause = fmt::format(
        "{} and {} do not cross: one of them is lost while it is still the lower. List the phase "
        "that it turns into as well.",
        name_of(comparison_.phases[crossing.below]), name_of(comparison_.phases[crossing.above]));
    comparison_.phases.size() == 2
        ? fail(cause, progress, crossing.value)
        : tell_warning(observer_,
                       fmt::format("at {}, {}",
                                   place_in_words(comparison_, progress, crossing.value), cause));
  }
  return {crossing};
}

void PhaseStudy::part_rivals(const ComparedState::Sample& sample, const ComparedState& state) {
  const auto crossing = std::ranges::find(state.boundaries, sample.value, &Crossing::sampled_at);
  const std::array leaders = crossing != state.boundaries.end()
                                 ? std::array{crossing->below, crossing->above}
                                 : std::array{sample.stable, sample.stable};
  for (int rival = 0; rival < std::ssize(sample.potentials); ++rival) {
    if (std::isnan(sample.potentials[rival]) || std::ranges::count(leaders, rival) > 0) continue;
    for (const int leader : leaders) {
      const double lead = sample.potentials[rival] - sample.potentials[leader];
      if (std::isnan(lead)) continue;
      part(solver_.latest(leader, state.progress, sample.value),
           solver_.latest(rival, state.progress, sample.value), lead);
    }
  }
}

ComparedState PhaseStudy::trace(double progress) {
  const ScftSweep::Range& range = comparison_.range.value();
  std::vector<int> order(comparison_.phases.size());
  std::iota(order.begin(), order.end(), 0);
  const auto axes = [&](int phase) {
    const std::optional<Phase> named = comparison_.phases[phase];
    return named ? axes_of(*named) : 0;
  };
  std::ranges::sort(order, {}, [&](int phase) { return std::pair(axes(phase), phase); });
  std::map<double, Monomers> cores;
  const auto core_at = [&](double x) {
    if (!cores.contains(x)) cores[x] = solver_.input_for(order.back(), progress, x).start.core;
    return cores.at(x);
  };
  const double length = chain_length(input_.problem.mixture);
  BoundarySearch search(
      {.order = order,
       .cheap =
           static_cast<int>(std::ranges::count_if(order, [&](int each) { return axes(each) < 3; })),
       .potential = [&](int phase, double x) { return solved(phase, progress, x).potential; },
       .are_alike = [&](double a, double b) { return core_at(a) == core_at(b); },
       .low = range.from,
       .high = range.to,
       .tolerance = 0.02 * input_.accuracy.goal / length,
       .lead = 1e-3 / length,
       .uniform = comparison_.phases[order.front()] ? -1 : order.front()});

  const std::vector<Crossing> crossings = search.find(expected_crossings(), homes_);
  ComparedState state{progress, {}};
  for (const double x : search.surveyed())
    state.samples.push_back(sample_of(x, search.samples().at(x)));
  for (const Crossing& crossing : crossings)
    state.boundaries.push_back(with_errors(crossing, progress));
  for (const ComparedState::Sample& sample : state.samples) part_rivals(sample, state);
  if (has_tightened_) return state;
  homes_ = search.homes();
  solutions_.clear();
  for (int phase = 0; phase < std::ssize(order); ++phase) {
    const auto home = search.samples().find(homes_[phase]);
    if (home != search.samples().end() && !std::isnan(home->second[phase]))
      solutions_.push_back(solver_.latest(phase, progress, home->first));
  }

  const auto has_none = [](const ComparedState& each) { return each.boundaries.empty(); };
  if (std::ssize(states_) == steps_ && has_none(state) && std::ranges::all_of(states_, has_none)) {
    const int stable = std::ranges::max(state.samples, {}, &ComparedState::Sample::stable).stable;
    fail(fmt::format("there is no boundary from {} = {:g} to {:g}: {}. Change scft.boundary.range.",
                     range.name, range.from, range.to,
                     stable < 0 ? "no phase was found there"
                                : name_of(comparison_.phases[stable]) +
                                      " is the lowest wherever one was found"),
         progress);
  }
  return state;
}

void PhaseStudy::serialize(Archive& archive) {
  archive.serialize("study.share_of_ds", solver_.share_of_ds());
  archive.serialize("study.homes", homes_);
  std::vector<double> numbers;
  std::size_t next = 0;
  if (archive.is_loading()) archive.serialize("study.states", numbers);
  const auto keep = [&]<class Number>(Number& number) {
    if (!archive.is_loading()) numbers.push_back(static_cast<double>(number));
    number = static_cast<Number>(numbers.at(next++));
  };
  const auto keep_each = [&](auto& list, const auto& keep_item) {
    std::size_t count = list.size();
    keep(count);
    list.resize(count);
    for (auto& item : list) keep_item(item);
  };
  keep_each(states_, [&](ComparedState& state) {
    keep(state.progress);
    keep_each(state.samples, [&](ComparedState::Sample& sample) {
      keep(sample.value);
      keep(sample.stable);
      keep_each(sample.potentials, keep);
    });
    keep_each(state.boundaries, [&](PhaseBoundary& each) {
      keep(each.below);
      keep(each.above);
      for (double* number : {&each.value, &each.slope, &each.uncertainty, &each.sampled_at,
                             &each.mesh_error, &each.contour_error})
        keep(*number);
    });
  });
  if (!archive.is_loading()) archive.serialize("study.states", numbers);
}

}  // namespace meshwave::detail
