#pragma once

#include <meshwave/solvers/scft/problem.hpp>

/// A melt of length 1, with a fraction `f` of monomer 0, whose segments are `b` long.
inline meshwave::Mixture diblock(double f, double chi_n, double b = 1) {
  return {.segment_lengths = {b, 1},
          .chi = {{0, chi_n}, {chi_n, 0}},
          .polymers = {{.blocks = {{0, f}, {1, 1 - f}}}}};
}
