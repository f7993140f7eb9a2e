// The signals that ask a run to stop.

#pragma once

#include <array>
#include <csignal>

namespace meshwave::cli {

/// While it lives, the signals that a user, a lost terminal or pipe, or a batch system sends ask
/// the work to stop, and do not end the program. After one has come, that lasts to the program's
/// end, but a second SIGINT does end it. A signal that it was started ignoring stays ignored.
class InterruptionGuard {
 public:
  InterruptionGuard();
  InterruptionGuard(const InterruptionGuard&) = delete;
  InterruptionGuard& operator=(const InterruptionGuard&) = delete;
  ~InterruptionGuard();

 private:
  static constexpr std::array stop_signals{SIGINT,  SIGTERM, SIGHUP,  SIGPIPE,
                                           SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

  std::array<struct sigaction, stop_signals.size()> previous_{};
};

/// Whether a signal has come since the last guard was made.
bool is_interrupted();
/// Makes that true on all ranks if it is on any. Collective.
void share_interruption();

}  // namespace meshwave::cli
