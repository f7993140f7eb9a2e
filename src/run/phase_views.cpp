#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include <meshwave/io/picture/pictures.hpp>
#include <meshwave/run/phase_views.hpp>

namespace meshwave::detail {
namespace {

using States = std::vector<ComparedState>;

std::vector<ScftSweep::Range> swept_ranges(const PhaseComparison& comparison) {
  return comparison.sweep ? comparison.sweep->ranges : std::vector<ScftSweep::Range>();
}

std::vector<std::string> swept_names(const PhaseComparison& comparison) {
  std::vector<std::string> names;
  for (const ScftSweep::Range& range : swept_ranges(comparison)) names.push_back(range.name);
  return names;
}

std::vector<double> swept_row(const PhaseComparison& comparison, const ComparedState& state) {
  std::vector<double> values;
  for (const ScftSweep::Range& range : swept_ranges(comparison))
    values.push_back(range.at(state.progress));
  return values;
}

/// A boundary in each state, or NaN where it is not there.
struct BoundaryLine {
  Curve values;
  std::vector<double> errors;
  int below;
  int above;
};

std::vector<BoundaryLine> lines_of(const PhaseComparison& comparison, const States& states) {
  std::vector<BoundaryLine> lines;
  for (std::size_t i = 0; i < states.size(); ++i) {
    std::map<std::string, int> seen;
    for (const PhaseBoundary& boundary : states[i].boundaries) {
      std::string name = fmt::format("{}/{}", name_of(comparison.phases[boundary.below]),
                                     name_of(comparison.phases[boundary.above]));
      if (const int count = ++seen[name]; count > 1) name += fmt::format("_{}", count);
      auto line =
          std::ranges::find(lines, name, [](const BoundaryLine& each) { return each.values.name; });
      const std::vector<double> blank(states.size(), NAN);
      if (line == lines.end())
        line = lines.insert(line, {{name, blank}, blank, boundary.below, boundary.above});
      line->values.values[i] = boundary.value;
      line->errors[i] = boundary.error();
    }
  }
  return lines;
}

void write_potentials(const PhaseComparison& comparison, const States& states, Bookkeeper& books) {
  std::vector<std::string> names = swept_names(comparison);
  if (comparison.range) names.push_back(comparison.range->name);
  for (const std::optional<Phase>& phase : comparison.phases) names.push_back(name_of(phase));
  names.emplace_back("stable");
  DiagnosticsFile table = books.open_table(books.folder().phases(), names, "state", 0);
  for (int index = 0; const ComparedState& state : states) {
    for (const ComparedState::Sample& sample : state.samples) {
      std::vector<double> row = swept_row(comparison, state);
      if (comparison.range) row.push_back(sample.value);
      row.insert(row.end(), sample.potentials.begin(), sample.potentials.end());
      row.push_back(sample.stable);
      table.append(index, row);
    }
    ++index;
  }
}

void write_boundaries(const PhaseComparison& comparison, const States& states, Bookkeeper& books) {
  const std::vector<BoundaryLine> lines = lines_of(comparison, states);
  std::vector<std::string> names = swept_names(comparison);
  for (const BoundaryLine& line : lines)
    names.insert(names.end(), {line.values.name, line.values.name + "_error"});
  DiagnosticsFile table = books.open_table(books.folder().boundaries(), names, "state", 0);
  for (int index = 0; index < std::ssize(states); ++index) {
    std::vector<double> row = swept_row(comparison, states[index]);
    for (const BoundaryLine& line : lines)
      row.insert(row.end(), {line.values.values[index], line.errors[index]});
    table.append(index, row);
  }
}

/// Each phase above the stable one: across the range in the first state, or else along the sweep.
LinePlot plot_of_potentials(const PhaseComparison& comparison, const States& states) {
  LinePlot plot{.across = comparison.range   ? comparison.range->name
                          : comparison.sweep ? swept_names(comparison).front()
                                             : "",
                .positions = {}};
  for (const std::optional<Phase>& phase : comparison.phases)
    plot.curves.push_back({name_of(phase), {}});
  const auto add = [&](double position, const ComparedState::Sample& sample) {
    plot.positions.push_back(position);
    for (std::size_t i = 0; i < plot.curves.size(); ++i)
      plot.curves[i].values.push_back(sample.potentials[i] -
                                      sample.potentials[std::max(sample.stable, 0)]);
  };
  if (comparison.range) {
    for (const ComparedState::Sample& sample : states.front().samples) add(sample.value, sample);
  } else if (comparison.sweep) {
    for (const ComparedState& state : states)
      add(swept_row(comparison, state).front(), state.samples.front());
  } else {
    for (const double end : {0.0, 1.0}) add(end, states.front().samples.front());
  }
  return plot;
}

/// Where a line ends between two states, it has met another at a triple point. This takes it on to
/// the nearest in the other state that borders one of its phases from the same side.
Curve joined_up(const BoundaryLine& line, const States& states) {
  const std::vector<double>& own = line.values.values;
  Curve curve = line.values;
  for (std::size_t i = 0; i < states.size(); ++i) {
    const double beside =
        std::fmax(i > 0 ? own[i - 1] : NAN, i + 1 < own.size() ? own[i + 1] : NAN);
    if (!std::isnan(own[i]) || std::isnan(beside)) continue;
    double& value = curve.values[i];
    for (const PhaseBoundary& other : states[i].boundaries) {
      const bool is_further = std::abs(other.value - beside) > std::abs(value - beside);
      if ((other.below == line.below || other.above == line.above) && !is_further)
        value = other.value;
    }
  }
  return curve;
}

/// The boundaries, with each phase's name where it is widest.
LinePlot phase_diagram(const PhaseComparison& comparison, const ScftSweep::Range& range,
                       const States& states) {
  LinePlot plot{.across = swept_names(comparison).front(),
                .positions = {},
                .map = LinePlot::Map{range.name, {range.from, range.to}}};
  for (const BoundaryLine& line : lines_of(comparison, states))
    plot.curves.push_back(joined_up(line, states));
  std::map<int, std::pair<double, LinePlot::Label>> widest;
  for (const ComparedState& state : states) {
    const double position = plot.positions.emplace_back(swept_row(comparison, state).front());
    // Names go inside the frame if they can.
    const double weight = 0.05 + state.progress * (1 - state.progress);
    const auto note = [&](int phase, double from, double to) {
      if (weight * (to - from) > widest[phase].first)
        widest[phase] = {weight * (to - from),
                         {name_of(comparison.phases[phase]), position, std::midpoint(from, to)}};
    };
    double from = range.from;
    for (const PhaseBoundary& boundary : state.boundaries) {
      note(boundary.below, from, boundary.value);
      from = boundary.value;
    }
    if (!state.boundaries.empty()) note(state.boundaries.back().above, from, range.to);
  }
  for (const auto& [phase, best] : widest) plot.map.value().labels.push_back(best.second);
  return plot;
}

}  // namespace

std::string name_of_potential(const Mixture& mixture) {
  return is_closed(mixture) ? "free energy" : "grand potential";
}

void show_comparison(const ScftInput& input, const States& states, Bookkeeper& books) {
  if (states.empty()) return;
  const PhaseComparison& comparison = input.comparison.value();
  write_potentials(comparison, states, books);
  if (comparison.range) write_boundaries(comparison, states, books);
  if (!input.draws_images) return;

  Pictures pictures(books.folder().images(), {}, books.folder().ledger());
  const std::string place = comparison.range ? place_in_words(comparison, 0) : "";
  pictures.draw_plot(
      "phases",
      fmt::format("{} above the lowest{}{}", name_of_potential(input.problem.mixture),
                  place.empty() ? "" : ",  ", place),
      plot_of_potentials(comparison, states));
  if (comparison.range && comparison.sweep)
    pictures.draw_plot("boundaries", "", phase_diagram(comparison, *comparison.range, states));
  pictures.wait();
}

}  // namespace meshwave::detail
