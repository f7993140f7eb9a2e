// The signals that ask a run to stop.

#include <atomic>
#include <cstddef>
#include <tuple>

#include <sys/resource.h>

#include <meshwave/cli/interruption.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/mesh/collectives.hpp>

namespace meshwave::cli {
namespace {

// Any thread may get the signal.
std::atomic<bool> has_been_signalled = false;
static_assert(std::atomic<bool>::is_always_lock_free);

void note_signal(int /*signal*/) { has_been_signalled = true; }

/// The hard limit on processor time kills without a sign, and `ulimit -t` makes the soft one the
/// same. So move that a twentieth earlier.
void ask_for_notice_of_processor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_CPU, &limit) != 0 || limit.rlim_max == RLIM_INFINITY) return;
  if (limit.rlim_cur < limit.rlim_max || limit.rlim_max < 2) return;
  limit.rlim_cur -= 1 + limit.rlim_max / 20;
  std::ignore = setrlimit(RLIMIT_CPU, &limit);
}

}  // namespace

InterruptionGuard::InterruptionGuard() {
  has_been_signalled = false;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler == SIG_IGN) continue;
    struct sigaction action{};
    action.sa_handler = note_signal;
    sigemptyset(&action.sa_mask);
    action.sa_flags = SA_RESTART | (stop_signals[i] == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
    sigaction(stop_signals[i], &action, nullptr);
  }
  ask_for_notice_of_processor_limit();
}

InterruptionGuard::~InterruptionGuard() {
  // The signal may come again, as it does with each message to a broken pipe.
  if (has_been_signalled) return;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &previous_[i], nullptr);
  }
}

bool is_interrupted() { return has_been_signalled; }

void share_interruption() {
  if (detail::on_any_rank(job_ranks(), has_been_signalled)) has_been_signalled = true;
}

}  // namespace meshwave::cli
