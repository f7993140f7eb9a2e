// Prefetching of the next strip while this one is transformed.

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace meshwave::detail {

/// Fetches what the next piece of a pass will need, a little at each butterfly of this one.
///
/// Transforms in cache leave memory idle, and then the work on a piece would stall on it. The
/// hardware cannot see that far ahead, and a burst of prefetches would only stall in its place.
class Lookahead {
 public:
  static constexpr std::int64_t cache_line = 64;

  /// Starts afresh. Each stream will give `rounds` cache lines, spread over `ticks` calls of
  /// tick().
  void restart(std::int64_t rounds, std::int64_t ticks) {
    stream_count_ = 0;
    rounds_left_ = rounds;
    period_ = static_cast<int>(std::max<std::int64_t>(ticks / rounds, 1));
    countdown_ = 1;
  }

  /// A line at `start`, and then one each `stride` bytes.
  void add_stream(const void* start, std::int64_t stride) {
    // Beyond about half of the second cache, fetching would evict what is still to be used.
    constexpr std::int64_t most_lines = 4096;
    if (stream_count_ == std::ssize(streams_) || (stream_count_ + 1) * rounds_left_ > most_lines)
      return;
    streams_[stream_count_++] = {reinterpret_cast<std::uintptr_t>(start), stride};
  }

  /// `bytes` from `start` on, as several streams if one is too short.
  void add_range(const void* start, std::int64_t bytes) {
    const std::int64_t streams = (bytes / cache_line + rounds_left_ - 1) / rounds_left_;
    for (std::int64_t i = 0; i < streams; ++i) {
      add_stream(static_cast<const std::byte*>(start) + i * cache_line, streams * cache_line);
    }
  }

  /// Holds the count in a register for the length of a loop.
  class Ticker {
   public:
    explicit Ticker(Lookahead& lookahead)
        : lookahead_(lookahead), countdown_(lookahead.countdown_) {}
    Ticker(const Ticker&) = delete;
    Ticker& operator=(const Ticker&) = delete;
    ~Ticker() { lookahead_.countdown_ = countdown_; }

    void tick() {
      if (--countdown_ == 0) countdown_ = lookahead_.fetch_round();
    }

   private:
    Lookahead& lookahead_;
    std::int64_t countdown_;
  };

 private:
  /// A number and not a pointer, since a stream may run past the end of its array.
  struct Stream {
    std::uintptr_t address;
    std::int64_t stride;
  };

  /// Returns the ticks until the next round; 0 counts down for ever.
  std::int64_t fetch_round() {
    const int count = stream_count_;
    for (int i = 0; i < count; ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(streams_[i].address), 0, 2);
      streams_[i].address += streams_[i].stride;
    }
    return --rounds_left_ > 0 ? period_ : 0;
  }

  std::array<Stream, 64> streams_;
  int stream_count_ = 0;
  int period_ = 1;
  std::int64_t rounds_left_ = 0;
  std::int64_t countdown_ = 0;
};

}  // namespace meshwave::detail
