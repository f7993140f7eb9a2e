#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <meshwave/solvers/pde/pde_solver.hpp>

#include "hand_written.hpp"

/// One problem, as meshwave takes it and as its hand-written counterpart.
struct Workload {
  meshwave::MeshGeometry geometry;
  double step;
  meshwave::PdeProblem problem;
  std::unique_ptr<hand_written::Program> (*make_peer)(const hand_written::Setting& setting,
                                                      const hand_written::Values& start);
};

/// Reads the likes of 64x64x32.
std::vector<std::int64_t> parse_points(std::string text);

/// `name` is cahn_hilliard, taylor_green or gross_pitaevskii.
Workload make_workload(const std::string& name, const std::vector<std::int64_t>& points);
