#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "support/runner.hpp"

namespace meshwave::detail {

/// Runs du/dt = `rhs` on a ring of four points to t = 1, for mean(u), but for the `assignments`.
inline RunReport run_small(const std::string& initial, const std::string& rhs,
                           const std::vector<std::string>& assignments,
                           const std::string& device = "cpu") {
  PdeRunner runner;
  runner.device = device;
  return runner.run(fmt::format(R"toml(
    mesh = {{shape = 4, length = "2*pi"}}
    fields.u = {{initial = "{}", rhs = "{}"}}
    time.end = 1
    output.images = false
    diagnostics.d = "mean(u)")toml",
                                initial, rhs),
                    assignments);
}

}  // namespace meshwave::detail
