// scft.phases and [scft.boundary]. Each phase's input is the file, read again for that phase.

#include <algorithm>
#include <numbers>

#include <fmt/format.h>

#include <meshwave/io/input/scft_sections.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

void refuse_keys_of_one_phase(const Value& scft) {
  const auto refuse = [](const Value& key) {
    key.refuse(
        "this cannot go with scft.phases, which solves each phase in bulk, from its own start and "
        "in its own flexible cell. Remove the key.");
  };
  for (const char* key :
       {"phase", "lattice", "cell", "group", "flexible", "mask", "external", "film"}) {
    if (const Value* typed = scft.find(key)) refuse(*typed);
  }
  const Value start = section_of(scft, "start");
  for (const Value& entry : start.children) {
    if (entry.name != "core") refuse(entry);
  }
}

std::vector<std::optional<Phase>> read_phases(const Value& list, bool has_boundary) {
  std::vector<std::optional<Phase>> phases;
  for (const Value& name : as_list(list)) {
    const std::optional<Phase> phase = read_phase(name, true);
    if (std::ranges::count(phases, phase) > 0)
      name.refuse(fmt::format("{} is listed twice. Remove one.", name_of(phase)));
    phases.push_back(phase);
  }
  if (std::ranges::none_of(phases, &std::optional<Phase>::has_value))
    list.refuse_as_not(R"(some ordered phases, as in ["lamellar", "gyroid"])");
  const bool is_pair = has_boundary && phases.size() == 2;
  if (!is_pair && std::ranges::count(phases, std::optional<Phase>()) == 0) phases.emplace_back();
  return phases;
}

ScftSweep::Range read_boundary(const Value& table, const ScftSection& scft,
                               const NamedFormulas& parameters,
                               const std::optional<ScftSweep>& sweep) {
  const Value& parameter = table.require("parameter", "\"f\"");
  const std::string name(trimmed(as_text(parameter)));
  std::vector<std::string> names;
  for (const NamedFormula& each : parameters) names.push_back(each.name);
  if (std::ranges::count(names, name) == 0) {
    parameter.refuse(
        fmt::format("[parameters] has no \"{}\". Give it any value there, and use it in [scft].{}",
                    name, did_you_mean(name, names)));
  }
  if (sweep && std::ranges::count(sweep->ranges, name, &ScftSweep::Range::name) > 0)
    parameter.refuse(fmt::format("the sweep moves {} too. Sweep another parameter.", name));

  const Value& range = table.require("range", "[0.3, 0.4]");
  const std::vector<Value> ends = as_list(range);
  if (ends.size() != 2) range.refuse_as_not("two values to search between, as in [0.3, 0.4]");
  const auto [low, high] =
      std::minmax({as_number(ends[0], scft.names), as_number(ends[1], scft.names)});
  if (low == high) range.refuse_as_not("two different values");
  return {name, low, high};
}

std::vector<double> numbers_of(const Mixture& mixture) {
  std::vector<double> numbers = mixture.segment_lengths;
  for (const std::vector<double>& row : mixture.chi)
    numbers.insert(numbers.end(), row.begin(), row.end());
  for (const Polymer& polymer : mixture.polymers) {
    numbers.push_back(polymer.amount.value);
    for (const PolymerBlock& block : polymer.blocks) numbers.push_back(block.length);
  }
  for (const Solvent& solvent : mixture.solvents)
    numbers.insert(numbers.end(), {solvent.amount.value, solvent.size});
  return numbers;
}

/// Reads each phase at the corners of the study, so that a mistake shows before any work.
void check_corners(const PhaseComparison& comparison, const Value& scft) {
  const ScftSweep::Range range = comparison.range.value_or(ScftSweep::Range());
  for (const std::optional<Phase>& phase : comparison.phases) {
    if (!phase) continue;
    const auto numbers_at = [&](double progress, double share) {
      return numbers_of(comparison.input_for(*phase, progress, range.at(share)).problem.mixture);
    };
    const auto require_change = [&](const Value& key, const auto& read) {
      std::vector<std::vector<double>> all;
      try {
        all = read();
      } catch (const InputError& error) {
        key.refuse(fmt::format("this leads to an input that is wrong.\n{}", error.what()));
      }
      if (std::ranges::count(all, all.front()) == std::ssize(all))
        key.refuse("this changes nothing. Use the parameter in [scft].");
    };
    const std::vector<double> first = numbers_at(0, 0.5);
    if (comparison.range) {
      // The last is no whole number of beads.
      require_change(*scft.find("boundary")->find("range"), [&] {
        return std::vector{numbers_at(0, 0), numbers_at(0, 1), numbers_at(0, std::numbers::inv_pi)};
      });
    }
    if (!comparison.sweep) continue;
    require_change(*scft.find("sweep")->find("to"), [&] {
      numbers_at(1, 0);
      numbers_at(1, 1);
      return std::vector{first, numbers_at(1.0 / comparison.sweep->changes.steps, 0.5)};
    });
  }
}

}  // namespace

PhaseComparison read_comparison(const ScftSection& scft, const NamedFormulas& parameters,
                                const std::function<ScftInput(const ScftSection&)>& read_with) {
  refuse_keys_of_one_phase(scft.table);
  const Value* boundary = scft.table.find("boundary");
  PhaseComparison comparison;
  comparison.phases = read_phases(*scft.table.find("phases"), boundary != nullptr);
  if (scft.table.find("sweep") != nullptr) comparison.sweep = read_sweep_line(scft, parameters);
  if (boundary != nullptr)
    comparison.range = read_boundary(*boundary, scft, parameters, comparison.sweep);
  comparison.input_for = [scft, read_with, sweep = comparison.sweep, range = comparison.range](
                             Phase phase, double progress, double value) {
    ScftSection moved = scft;
    moved.phase = phase;
    if (sweep) moved.names = sweep->names_at(progress, moved.names);
    if (range)
      moved.names = ScftSweep{{{range->name, value, value}}, {}, {}}.names_at(0, moved.names);
    return read_with(moved);
  };
  check_corners(comparison, scft.table);
  return comparison;
}

}  // namespace meshwave::detail
