// The schedules of a CompiledProblem that takes Adams steps.

#include <meshwave/solvers/pde/adams.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>

namespace meshwave::detail {

Multiplier CompiledProblem::error_gain(LinearPart& linear, const Multiplier& stiff) {
  const Expr h = graph.input(HostInput::step);
  const Expr one = graph.constant(1);
  Multiplier gain;
  for (const Unknown& field : model.unknowns) {
    const Expr doubt = multistep.radii.empty() ? graph.constant(0)
                                               : model.linearisation.bound(field, multistep.radii);
    Expr rate = graph.constant(0);
    for (int i = field.component; i <= field.last_component(); ++i) {
      const ComplexExpr entry = stiff.at(i, field.component, graph);
      rate = apply(Op::hypot, rate, apply(Op::hypot, entry.re, entry.im));
    }
    const Expr own = doubt.is(0) ? one
                                 : (one + h * rate) /
                                       (one + h * apply(Op::max, rate - doubt, graph.constant(0)));
    for (int i = field.component; i <= field.last_component(); ++i) gain.add(i, i, own);
  }
  return linear.tabulated(gain);
}

std::vector<Expr> CompiledProblem::compile_multistep(LinearPart& linear, const ExplicitPart& n,
                                                     const Multiplier& to_rest, Band band,
                                                     std::vector<Assignment>& once) {
  MultistepSchedules& own = multistep;
  own.points = new_input();
  own.ratio = new_input();
  const Adams adams(linear, own.points, stepping.most_points);
  const Spectra ahead = new_arrays();
  own.ahead = parts_of(ahead);
  own.numbers = parts_of(ahead, Domain::uniform);
  Adams::History history;
  while (std::ssize(history) < stepping.most_points) {
    history.push_back(new_arrays());
    std::ranges::copy(parts_of(history.back()), std::back_inserter(own.history));
    std::ranges::copy(parts_of(history.back(), Domain::uniform), std::back_inserter(own.numbers));
  }
  const auto assign_history = [&](const Adams::History& values, std::vector<Assignment> all = {}) {
    for (std::size_t i = 0; i < values.size(); ++i) append(all, assign(history[i], values[i]));
    return all;
  };
  const auto with_prediction = [&](const Spectra& from, const Adams::History& values) {
    return assign_history(values, assign(ahead, adams.prediction(from, values)));
  };

  const Multiplier found = model.linearisation.with(own.constants);
  const Spectra n_ahead =
      n(ahead, graph.input(HostInput::time)) - linear.tabulated(to_rest * found) * ahead;
  const Multiplier gain = error_gain(linear, model.stiff + found);
  while (std::ssize(own.roundings) <= equation_of_.back()) own.roundings.push_back(new_input());
  const auto with_gain = [&](Spectra errors) {
    // No shorter step would lessen rounding.
    for (int i = 0; i < std::ssize(equation_of_); ++i) {
      ComplexExpr& each = errors.components[i];
      const Expr size = apply(Op::abs, each.re) + apply(Op::abs, each.im);
      each = each * where(apply(Op::less, own.roundings[equation_of_[i]], size),
                          gain.at(i, i, graph).re, graph.constant(1));
    }
    return errors;
  };
  const Spectra correction = adams.corrector() * (n_ahead - history[0]);
  const Spectra next = model.projection(ahead + correction);
  std::vector<Expr> results = outcomes_of(next, {with_gain(correction)});

  // The two share what is hoisted, and so their first pass.
  std::vector<Assignment> both = assign(ahead, next);
  const auto first_of_advance = std::ssize(both);
  append(both, with_prediction(ahead, adams.advanced(history, n_ahead)));
  append(both, assign(u_, ahead));
  append(once, hoist_invariants(graph, both, results));
  step = Schedule(graph, {both.begin(), both.begin() + first_of_advance}, results);
  own.advance = Schedule(graph, {both.begin() + first_of_advance, both.end()});

  own.clear =
      Schedule(graph, assign_history(Adams::History(history.size(), 0 * u_), assign(ahead, u_)));
  own.predict = Schedule(graph, with_prediction(u_, adams.rescaled(history, own.ratio)));
  const Spectra lower = with_gain(adams.corrector() * adams.highest_difference(history));
  own.appraise = Schedule(graph, {}, sizes_of(lower));

  if (stepping.seeks_stop || !model.after_step.empty()) {
    std::vector<Assignment> adopt = assign(u_, ahead);
    if (stepping.seeks_stop) append(adopt, assign(compile_mark(), u_));
    own.adopt = Schedule(graph, adopt);
    own.resume = Schedule(graph, assign(ahead, u_));
  }
  if (!own.constants.empty()) {
    std::vector<Expr> ranges;
    for (const auto& [value, is_of_derivative] : model.linearisation.coefficients()) {
      own.changes.push_back(new_input());
      const auto over_points = [&, &value = value](Op op) {
        return value.is_uniform() ? value : graph.reduce(op, value);
      };
      const double count = value.is_uniform() ? 1 : static_cast<double>(mesh_.points().count());
      ranges.insert(ranges.end(),
                    {over_points(Op::min), over_points(Op::max), 1 / count * over_points(Op::add)});
    }
    own.linearise = finding(ranges);
    const Multiplier change = to_rest * model.linearisation.with(own.changes);
    Adams::History moved = adams.history_of(u_, history);
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = history[i] - change * moved[i];
    own.resplit = Schedule(graph, assign_history(moved));
  }
  for (Schedule* const each : {&step, &own.advance, &own.predict, &own.appraise, &own.resplit})
    each->band = band;
  std::ranges::copy(values_of(both), std::back_inserter(results));
  return results;
}

}  // namespace meshwave::detail
