#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <meshwave/io/input/settings.hpp>
#include <meshwave/mesh/collectives.hpp>

namespace meshwave::detail {

/// Says when a run is to write a checkpoint. It starts when it is made.
class CheckpointClock {
 public:
  enum class Due { nothing, checkpoint, checkpoint_and_stop };

  CheckpointClock(const CheckpointTimes& times, Communicator ranks)
      : times_(times), ranks_(std::move(ranks)) {}

  /// Cheap enough to ask after every step. Collective: all ranks get the most urgent answer.
  Due due(bool is_interrupted) const {
    const Due own = due_here(is_interrupted);
    return ranks_.size() == 1 ? own : std::ranges::max(all_gather(ranks_, own));
  }

  /// Call this after writing, so that slow checkpoints leave time for work between them.
  void note_written() { written_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;

  Due due_here(bool is_interrupted) const {
    const Clock::time_point now = Clock::now();
    const auto has_passed = [&](const std::optional<double>& seconds, Clock::time_point since) {
      return seconds && std::chrono::duration<double>(now - since).count() >= *seconds;
    };
    if (is_interrupted || has_passed(times_.wall_limit, began_)) return Due::checkpoint_and_stop;
    return has_passed(times_.every, written_) ? Due::checkpoint : Due::nothing;
  }

  CheckpointTimes times_;
  Communicator ranks_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point written_ = began_;
};

}  // namespace meshwave::detail
