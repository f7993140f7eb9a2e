#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <meshwave/io/read_input.hpp>
#include <meshwave/run/run.hpp>

#include "support/files.hpp"
#include "support/snapshot_reader.hpp"

namespace meshwave::detail {

/// Runs inputs into a scratch folder, and keeps their warnings.
class Runner : public RunObserver {
 public:
  RunReport run(const std::string& text, const std::vector<std::string>& assignments = {}) {
    std::vector<Override> overrides = {{"execution.device", device, "--device"}};
    for (const std::string& each : assignments) overrides.push_back(Override::parse(each));
    Input input = parse_input(text, "in.toml", overrides);
    input.directory = out;
    return detail::run(input, options, *this);
  }
  void warned(const std::string& warning) override { warnings.push_back(warning); }

  SnapshotReader snapshot(int number) const {
    return SnapshotReader(out / fmt::format("snapshots/{:06}.h5", number));
  }

  ScratchFolder scratch;
  std::filesystem::path out = scratch / "out";
  std::string device = "cpu";
  RunOptions options;
  std::vector<std::string> warnings;
};

}  // namespace meshwave::detail
