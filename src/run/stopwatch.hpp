#pragma once

#include <chrono>
#include <utility>

namespace meshwave::detail {

class Stopwatch {
 public:
  /// The seconds since the previous lap.
  double lap() {
    const auto previous = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - previous).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace meshwave::detail
