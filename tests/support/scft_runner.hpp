#pragma once

#include <string>
#include <vector>

#include "support/runner.hpp"

namespace meshwave::detail {

struct ScftReport : CommonReport {
  explicit ScftReport(const Record& report)
      : CommonReport(report),
        status(report["status"].text()),
        iterations(report["iterations"].whole()),
        residual(report["residual"].number()),
        free_energy(report["free_energy"].number()),
        ds(report["ds"].number()),
        cell(numbers_in<double>(report["cell"])),
        has_collapsed(report["collapsed"].whole() != 0),
        has_left_phase(report["left_phase"].whole() != 0) {}

  bool has_run_away() const { return failure.starts_with("the cell ran away"); }

  std::string status;
  std::int64_t iterations;
  double residual;
  double free_energy;
  double ds;
  std::vector<double> cell;
  bool has_collapsed;
  bool has_left_phase;
};

/// Runs or resumes SCFT inputs, and stops them after each `period` iterations.
class ScftRunner : public ScratchRunner {
 public:
  ScftRunner() { earlier = EarlierRun::resume; }

  ScftReport run(const std::string& text, const Settings& assignments = {}) {
    iterations_ = 0;
    return ScftReport(report_of(*simulation_of(document_of(text, assignments), ranks)));
  }
  void finish(const std::string& text, const Settings& assignments = {}) {
    while (run(text, assignments).status == "stopped") ++stops;
  }
  void notify(const Event& event) override {
    ScratchRunner::notify(event);
    if (event.kind == Event::Kind::stepped) ++iterations_;
  }
  bool wants_stop() override { return period > 0 && iterations_ == period; }

  Communicator ranks;
  int period = 0;
  int stops = 0;

 private:
  int iterations_ = 0;
};

}  // namespace meshwave::detail
