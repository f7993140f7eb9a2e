#pragma once

#include <optional>

#include <meshwave/io/input/value.hpp>

namespace meshwave::detail {

/// When a run writes checkpoints, in seconds of wall-clock time.
struct CheckpointTimes {
  std::optional<double> every = 30 * 60;
  std::optional<double> wall_limit{};
};

/// @throws InputError
CheckpointTimes read_checkpoint_times(const Value& section);

}  // namespace meshwave::detail
