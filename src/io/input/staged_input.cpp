// An Input that has stages: how it is read, and each stage by itself.
#include <algorithm>
#include <iterator>
#include <tuple>

#include <meshwave/io/input/input.hpp>

namespace meshwave::detail {

Input read_stages(const Value& root, const std::function<Input(const Value&)>& read) {
  const Value& stages = *root.find("stages");
  std::vector<Input> all;
  for (const Value& stage : as_list(stages)) {
    const Value merged = with_stage(root, stage, all.empty());
    check_keys(section_of(merged, "time"), {*find_key(pde_format().root, "time"), {}});
    Input& own = all.emplace_back(read(merged));
    own.has_stages = true;
    own.prepares = stage.find("prepare") != nullptr && as_switch(*stage.find("prepare"));
    if (own.timing.end <= own.timing.start) stage.find("duration")->refuse_as_not("a time above 0");
    if (own.prepares && all.size() > 1 && !all.end()[-2].prepares)
      stage.find("prepare")->refuse(
          "only the first stages can prepare. Move this one up, or remove the key.");
    if (!have_same_layout(own, all[0]))
      stage.refuse(
          "a parameter here changes the mesh or an index, which all stages share. Give that a "
          "parameter of its own.");
    if (!std::ranges::equal(own.problem.equations, all[0].problem.equations, {}, &Equation::name,
                            &Equation::name))
      stage.refuse("a field keeps to rhs or to solve through all stages.");
  }
  if (all.empty() || all.back().prepares)
    stages.refuse("there is no stage that is more than a preparation. Add one.");
  Input first = std::move(all.front());
  first.later_stages.assign(std::move_iterator(all.begin() + 1), std::move_iterator(all.end()));
  return first;
}

Input Input::stage(std::size_t index, double start) const {
  Input own = index == 0 ? *this : later_stages.at(index - 1);
  if (!has_stages) return own;
  own.later_stages.clear();
  own.geometry = geometry;
  own.auto_axes = auto_axes;
  own.checks_mesh = checks_mesh;
  own.execution = execution;
  own.precision = precision;
  own.timing.end = start + (own.timing.end - own.timing.start);
  own.problem.stage_time = own.problem.start_time = own.timing.start = start;
  own.problem.first_time = own.timing.origin = timing.start;
  // Stages that prepare all begin at one time, and must not draw the same noise.
  own.problem.noise_key += index;
  if (own.prepares) own.timing.snapshot_every = own.timing.diagnostics_every = std::nullopt;
  return own;
}

bool have_same_layout(const Input& a, const Input& b) {
  const auto layout_of = [](const Input& input) {
    std::vector<int> counts;
    for (const auto* const all : {&input.families.of_names, &input.families.of_diagnostics}) {
      for (const auto& [family, indices] : *all) {
        for (const FamilyIndex& index : indices) counts.push_back(index.count);
      }
    }
    return std::tuple(input.geometry.points, input.geometry.length, input.geometry.origin, counts);
  };
  return layout_of(a) == layout_of(b);
}

double Input::end_of_run() const {
  double end = timing.start;
  for_each_stage([&](const Input& stage) {
    end += stage.prepares ? 0 : stage.timing.end - stage.timing.start;
  });
  return has_stages ? end : timing.end;
}

}  // namespace meshwave::detail
