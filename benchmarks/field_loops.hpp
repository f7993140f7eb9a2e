#pragma once

#include <cstdint>

// What bench_fields compares meshwave with. None of it uses meshwave.

/// Values on a periodic unit cube.
struct RawArrays {
  static constexpr double a = 1.5;
  std::int64_t side;
  double* u;
  const double* x;
  const double* y;
  const double* w;

  std::int64_t count() const { return side * side * side; }
};

/// Each sets u and gives 0, or else gives the result of a reduction.
struct PeerLoops {
  using Loop = double (*)(const RawArrays&);
  /// With OpenMP's threads.
  Loop by_hand;
  /// On one thread, as Eigen's arrays are. Null if Eigen has no such expression.
  Loop with_eigen = nullptr;
};

PeerLoops triad_loops();
PeerLoops cubic_loops();
PeerLoops decay_loops();
PeerLoops sum_loops();
PeerLoops dot_loops();
PeerLoops distance_loops();
PeerLoops max_loops();
PeerLoops max_point_loops();
PeerLoops laplacian_loops();
