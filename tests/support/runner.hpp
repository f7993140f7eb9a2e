#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/run/messages.hpp>
#include <meshwave/run/runner.hpp>

#include "support/files.hpp"
#include "support/snapshot_reader.hpp"

namespace meshwave::detail {

template <class Number>
std::vector<Number> numbers_in(const Record& record) {
  std::vector<Number> numbers;
  for (const Record& item : record.items()) numbers.push_back(static_cast<Number>(item.number()));
  return numbers;
}

/// What the reports of equations and of SCFT both have, in a form that matchers can take.
struct CommonReport {
  explicit CommonReport(const Record& report)
      : failure(report.has("error") ? report["error"].text() : ""),
        shape(numbers_in<std::int64_t>(report["shape"])),
        snapshots(report["snapshots"].whole()) {
    if (report.has("shape_needed")) shape_needed = numbers_in<std::int64_t>(report["shape_needed"]);
  }

  std::string failure;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> shape_needed;
  std::int64_t snapshots;
};

struct RunReport : CommonReport {
  explicit RunReport(const Record& report)
      : CommonReport(report),
        device(report["device"].text()),
        time(report["time"].number()),
        steps(report["steps"].whole()),
        rejected_steps(report["rejected_steps"].whole()),
        split_steps(report["split_steps"].whole()),
        has_met_condition(report["stopped_by_condition"].whole() != 0),
        diagnostics(numbers_in<double>(report["diagnostics"])) {
    for (const RunStatus each : {RunStatus::done, RunStatus::stopped, RunStatus::unresolved}) {
      if (report["status"].text() == to_string(each)) status = each;
    }
    for (const Record& note : report["notes"].items()) notes.push_back(note.text());
  }

  RunStatus status = RunStatus::blow_up;
  std::string device;
  double time;
  std::int64_t steps;
  std::int64_t rejected_steps;
  std::int64_t split_steps;
  bool has_met_condition;
  std::vector<double> diagnostics;
  std::vector<std::string> notes;
};

/// Runs inputs into a scratch folder, and keeps their warnings.
class ScratchRunner : public Observer {
 public:
  void notify(const Event& event) override {
    if (event.kind == Event::Kind::warning) warnings.push_back(event.text);
    if (event.kind == Event::Kind::started) earlier_steps = event.steps;
  }

  ScratchFolder scratch;
  std::filesystem::path out = scratch / "out";
  std::string device = "cpu";
  EarlierRun earlier = EarlierRun::refuse;
  std::vector<std::string> warnings;
  /// Those that a checkpoint gave the last run.
  std::int64_t earlier_steps = 0;

 protected:
  Document document_of(const std::string& text, const Settings& assignments) const {
    std::vector<Override> overrides = overrides_of(assignments);
    overrides.insert(overrides.begin(), {"execution.device", device, "--device"});
    return parse_document(text, "in.toml", overrides);
  }
  Record report_of(Simulation& simulation) {
    const RunOptions options{out, earlier == EarlierRun::overwrite, earlier == EarlierRun::resume};
    return Runner(simulation, options, *this).run();
  }
};

class PdeRunner : public ScratchRunner {
 public:
  RunReport run(const Input& input) { return RunReport(report_of(*pde_simulation(input))); }
  RunReport run(const std::string& text, const Settings& assignments = {}) {
    return run(read_pde_input(document_of(text, assignments)));
  }

  SnapshotReader snapshot(int number) const {
    return SnapshotReader(out / fmt::format("snapshots/{:06}.h5", number));
  }
};

}  // namespace meshwave::detail
