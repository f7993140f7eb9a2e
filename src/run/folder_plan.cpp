#include <algorithm>
#include <cmath>

#include <meshwave/io/input/input.hpp>
#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/run/folder_plan.hpp>

namespace meshwave::detail {

FolderPlan folder_plan_of(const Input& input) {
  const Timing& timing = input.timing;
  const double intervals =
      timing.snapshot_every ? std::ceil((timing.end - timing.start) / *timing.snapshot_every) : 1;
  FolderPlan plan{{"diagnostics"}, 1 + static_cast<std::int64_t>(std::min(intervals, 1e18))};
  if (input.saves_spectra) plan.tables.emplace_back("spectra");
  if (!input.draws_images) return plan;
  for (const Equation& equation : input.problem.equations) {
    const auto parts =
        component_names(equation.name, equation.type, input.geometry.points.size(), '_');
    plan.pictured.insert(plan.pictured.end(), parts.begin(), parts.end());
  }
  return plan;
}

FolderPlan folder_plan_of(const ScftInput& input) {
  FolderPlan plan{{input.comparison ? "phases" : "iterations"}};
  if (input.comparison && input.comparison->range) plan.tables.emplace_back("boundaries");
  if (input.sweep) {
    plan.tables.emplace_back("states");
    plan.snapshots = input.sweep->changes.steps + 1;
  }
  if (!input.draws_images) return plan;
  for (const std::string& monomer : input.monomers) plan.pictured.push_back("c_" + monomer);
  plan.pictured.emplace_back(all_densities);
  return plan;
}

}  // namespace meshwave::detail
