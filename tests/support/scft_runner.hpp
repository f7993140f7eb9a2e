#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <meshwave/io/read_input.hpp>
#include <meshwave/run/scft_run.hpp>

#include "support/files.hpp"
#include "support/snapshot_reader.hpp"

namespace meshwave::detail {

/// Runs or resumes SCFT inputs in a scratch folder, and stops them after each `period` iterations.
class ScftRunner : public ScftObserver {
 public:
  ScftReport run(const std::string& text, const std::vector<std::string>& assignments = {}) {
    std::vector<Override> overrides = {{"execution.device", device, "--device"}};
    for (const std::string& each : assignments) overrides.push_back(Override::parse(each));
    ScftInput input = read_scft_input(parse_document(text, "in.toml", overrides));
    input.directory = out;
    input.execution.options.communicator = ranks;
    iterations_ = 0;
    return run_scft(input, EarlierRun::resume, *this);
  }
  void finish(const std::string& text, const std::vector<std::string>& assignments = {}) {
    while (run(text, assignments).result.status == IterationResult::Status::stopped) ++stops;
  }
  void warned(const std::string& warning) override { warnings.push_back(warning); }
  bool wants_stop() override { return ++iterations_ == period; }

  ScratchFolder scratch;
  std::filesystem::path out = scratch / "out";
  std::string device = "cpu";
  Communicator ranks;
  int period = 0;
  int stops = 0;
  std::vector<std::string> warnings;

 private:
  int iterations_ = 0;
};

}  // namespace meshwave::detail
