// A file sweeps its own [parameters]. What that does to the problem is found by reading the file
// again with their values from further along.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/scft_sections.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

/// A number of a problem that a sweep can change, and what messages call it.
struct Sweepable {
  SweptParameter parameter;
  std::string name;
};

std::vector<Sweepable> sweepables(const ScftInput& input, bool with_cell) {
  using enum SweptParameter::Kind;
  const Mixture& mixture = input.problem.mixture;
  std::vector<Sweepable> all;
  for (int i = 0; const std::string& monomer : input.monomers) {
    all.push_back({{segment_length, i}, "the segment length of " + monomer});
    for (int j = 0; j <= i; ++j) {
      all.push_back({{chi, i, j}, fmt::format("the chi of {} and {}", input.monomers[j], monomer)});
    }
    if (input.problem.film) {
      all.push_back({{chi_bottom, i}, "chi_bottom." + monomer});
      all.push_back({{chi_top, i}, "chi_top." + monomer});
    }
    ++i;
  }
  for (int i = 0; const Polymer& polymer : mixture.polymers) {
    const std::string of = fmt::format(" of polymer {}", i);
    all.push_back({{polymer.amount.is_open ? polymer_mu : polymer_phi, i}, "the amount" + of});
    for (int j = 0; j < std::ssize(polymer.blocks); ++j) {
      all.push_back({{block_length, i, j}, fmt::format("block {}{}", j, of)});
    }
    ++i;
  }
  for (int i = 0; const Solvent& solvent : mixture.solvents) {
    const std::string of = fmt::format(" of solvent {}", i);
    all.push_back({{solvent.amount.is_open ? solvent_mu : solvent_phi, i}, "the amount" + of});
    all.push_back({{solvent_size, i++}, "the size" + of});
  }
  if (!with_cell) return all;
  for (int i = 0; const std::string& name : parameter_names(input.problem.cell.lattice())) {
    all.push_back({{cell_parameter, i++}, "the cell's " + name});
  }
  return all;
}

std::vector<ScftSweep::Range> read_ranges(const Value& ends, const ScftSection& scft,
                                          const NamedFormulas& parameters) {
  if (ends.kind != Value::Kind::table || ends.children.empty()) {
    ends.refuse_as_not("the last values of some [parameters], as in {chiN = 30}");
  }
  std::vector<std::string> names;
  for (const NamedFormula& parameter : parameters) names.push_back(parameter.name);
  std::vector<ScftSweep::Range> ranges;
  for (const Value& end : ends.children) {
    const auto found = std::ranges::find(parameters, end.name, &NamedFormula::name);
    if (found == parameters.end()) {
      end.refuse(fmt::format(
          "[parameters] has no \"{}\". Give its first value there, and use it in [scft].{}",
          end.name, did_you_mean(end.name, names)));
    }
    ranges.push_back(
        {end.name, evaluate_constant(found->formula, scft.names), as_number(end, scft.names)});
  }
  return ranges;
}

/// What in `moved` differs from `input` though no sweep can change it, or nothing.
std::string_view fixed_but_changed(const ScftInput& input, const ScftInput& moved, bool has_ds) {
  const ScftProblem& from = input.problem;
  const ScftProblem& to = moved.problem;
  if (from.points != to.points && input.accuracy.auto_axes == std::array<bool, 3>{})
    return "mesh.shape";
  if (has_ds && from.mixture.ds != to.mixture.ds) return "scft.ds";
  if (!from.film) return "";
  if (from.film->interface_thickness != to.film->interface_thickness ||
      from.film->excluded_thickness != to.film->excluded_thickness) {
    return "the thickness of a film's walls";
  }
  return from.film->bulk_free_energy != to.film->bulk_free_energy ? "bulk_free_energy" : "";
}

class SweepReader {
 public:
  using Reread = std::function<ScftInput(const ScftSection&)>;

  SweepReader(const ScftSection& scft, const ScftInput& input, const Reread& read_with)
      : scft_(scft),
        input_(input),
        read_with_(read_with),
        sweep_(read_sweep_line(scft, input.parameters)),
        ends_(*scft.table.find("sweep")->find("to")) {}

  ScftSweep read() {
    Sweep& changes = sweep_.changes;
    const ScftInput last = input_at(1);
    const std::string_view fixed =
        fixed_but_changed(input_, last, scft_.table.find("ds") != nullptr);
    if (!fixed.empty()) ends_.refuse(fmt::format("this changes {}, which no sweep can do.", fixed));

    const ScftInput second = input_at(1.0 / changes.steps);
    for (const Sweepable& each : sweepables(input_, scft_.table.find("cell") != nullptr)) {
      add_if_changed(each, second.problem, last.problem);
    }
    if (changes.parameters.empty()) {
      ends_.refuse("this changes nothing. Use the parameter in [scft], and end at another value.");
    }
    blaming(ends_, [&] { validate(changes, input_.problem, input_.iteration); });
    return sweep_;
  }

 private:
  ScftInput input_at(double progress) const {
    ScftSection moved = scft_;
    moved.names = sweep_.names_at(progress, scft_.names);
    try {
      return read_with_(moved);
    } catch (const InputError& error) {
      ends_.refuse(fmt::format("this leads to an input that is wrong.\n{}", error.what()));
    }
  }

  void add_if_changed(Sweepable each, const ScftProblem& second, const ScftProblem& last) {
    SweptParameter& parameter = each.parameter;
    const double first = value_of(parameter, input_.problem);
    parameter.change = value_of(parameter, last) - first;
    const double rounding = 1e-12 * (std::abs(first) + std::abs(parameter.change));
    const double expected = first + parameter.change / sweep_.changes.steps;
    if (std::abs(value_of(parameter, second) - expected) > rounding) {
      ends_.refuse(fmt::format(
          "{} would not change linearly. Give it a parameter of its own, and sweep that.",
          each.name));
    }
    if (std::abs(parameter.change) <= rounding) return;
    if (parameter.kind == SweptParameter::Kind::cell_parameter &&
        input_.iteration.flexible[parameter.first]) {
      ends_.refuse(each.name +
                   " is flexible, so it cannot be swept. Leave it out of scft.flexible.");
    }
    sweep_.changes.parameters.push_back(parameter);
  }

  const ScftSection& scft_;
  const ScftInput& input_;
  const Reread& read_with_;
  ScftSweep sweep_;
  const Value& ends_;
};

}  // namespace

std::string ScftSweep::values_at(double progress) const {
  std::string text;
  for (const Range& range : ranges)
    text += fmt::format("{}{} = {:g}", text.empty() ? "" : ", ", range.name, range.at(progress));
  return text;
}

NamedFormulas ScftSweep::names_at(double progress, NamedFormulas names) const {
  for (const Range& range : ranges) {
    std::ranges::find(names, range.name, &NamedFormula::name)->formula.text =
        fmt::format("{}", range.at(progress));
  }
  return names;
}

ScftSweep read_sweep_line(const ScftSection& scft, const NamedFormulas& parameters) {
  const Value& table = *scft.table.find("sweep");
  const Value& ends = table.require("to", "{chiN = 30}");
  ScftSweep sweep{read_ranges(ends, scft, parameters), {}, ends.where()};
  sweep.changes.steps =
      static_cast<int>(as_whole(table.require("steps", "10"), scft.names, 1, 100000));
  if (const Value* history = table.find("history"))
    sweep.changes.history = static_cast<int>(as_whole(*history, scft.names, 1, 10));
  return sweep;
}

ScftSweep read_sweep(const ScftSection& scft, const ScftInput& input,
                     const std::function<ScftInput(const ScftSection&)>& read_with) {
  return SweepReader(scft, input, read_with).read();
}

}  // namespace meshwave::detail
