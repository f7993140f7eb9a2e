// The threads on which the members of a scan run side by side.

#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <meshwave/run/scan_members.hpp>

namespace meshwave::detail {

/// Runs this rank's share of the members: every n-th of them, among n ranks.
class ScanWorkers final : private Observer {
 public:
  struct News {
    /// Of all ranks.
    std::vector<MemberResult> results;
    /// Of this one.
    std::vector<std::string> warnings;
  };

  /// Starts as many threads as the cores and the memory allow, if one member takes `bytes`.
  /// `members` must outlive this. Collective.
  ScanWorkers(const ScanMembers& members, const MeshExecutor& executor, double bytes,
              RunOptions options);
  ScanWorkers(const ScanWorkers&) = delete;
  ScanWorkers& operator=(const ScanWorkers&) = delete;
  ~ScanWorkers() override { stop(); }

  int count() const { return count_; }
  /// What has happened since the last call. It waits a moment, unless all is over. Collective.
  News news();
  /// Has the members under way write their checkpoints, and returns when they have.
  void stop();

 private:
  void notify(const Event& event) override;
  bool wants_stop() override { return is_stopping_; }
  void work(const Execution& execution);

  const ScanMembers& members_;
  Communicator ranks_;
  RunOptions options_;
  int count_ = 1;
  std::atomic<std::int64_t> next_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::condition_variable has_ended_;
  /// The mutex guards these two.
  News news_;
  int ended_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace meshwave::detail
