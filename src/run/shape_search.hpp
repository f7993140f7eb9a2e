#pragma once

#include <meshwave/run/finer_mesh.hpp>
#include <meshwave/run/observer.hpp>

namespace meshwave::detail {

struct ShapeAdvice {
  Shape shape;
  /// If not, the search was cut short, and even more may be needed.
  bool is_enough = false;
};

/// A shape that resolves an input which `spoiled` does not, found by running it again as for
/// "auto". That takes a few seconds, or a quarter of the `steps` on `spoiled`. Collective.
ShapeAdvice find_shape(const Input& input, const Shape& spoiled, std::int64_t steps,
                       Observer& observer);

}  // namespace meshwave::detail
