#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/support/simd.hpp>

namespace meshwave::test {

/// Calls `visit(Index)` for each point in order, x fastest.
template <class Visit>
void for_points(const Box& box, const Visit& visit) {
  for (std::int64_t z = 0; z < box.extents.z; ++z) {
    for (std::int64_t y = 0; y < box.extents.y; ++y) {
      for (std::int64_t x = 0; x < box.extents.x; ++x) {
        visit(Index{box.first.x + x, box.first.y + y, box.first.z + z});
      }
    }
  }
}

inline std::vector<detail::Simd> available_simd() {
  std::vector<detail::Simd> sets;
  for (const auto simd : {detail::Simd::baseline, detail::Simd::avx2, detail::Simd::avx512}) {
    if (simd <= detail::widest_simd()) sets.push_back(simd);
  }
  return sets;
}

/// Sets an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value, 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() {
    if (before_) {
      setenv(name_, before_->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace meshwave::test
