#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <meshwave/cli/console.hpp>
#include <meshwave/cli/progress.hpp>

namespace meshwave::cli {
namespace {

constexpr double seconds_between_frames = 0.1;
/// The wait between the lines of a log doubles from the first of these to the second.
constexpr double first_log_wait = 2;
constexpr double longest_log_wait = 600;

bool errors_go_to_terminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// A line that wrapped could not be drawn over, so a narrow terminal loses the bar, then text.
std::string with_bar(std::optional<double> share, const std::string& text) {
  const std::size_t room = terminal_columns() - 1;
  const std::size_t width = std::min<std::size_t>(room / 4, 30);
  if (!share || width + 3 + text.size() > room) return text.substr(0, room);
  const std::string filled(static_cast<std::size_t>(*share * static_cast<double>(width)), '=');
  return fmt::format("[{:<{}}] {}", filled, width, text);
}

}  // namespace

StatusLine::StatusLine()
    : on_terminal_(errors_go_to_terminal()),
      next_report_(on_terminal_ ? seconds_between_frames : first_log_wait) {}

double StatusLine::elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

void StatusLine::show(const std::string& text, std::optional<double> share) {
  const std::string line = on_terminal_ ? '\r' + with_bar(share, text) + "\x1b[K" : text + '\n';
  std::fputs(line.c_str(), stderr);
  drawn_ = on_terminal_;
  const double elapsed = elapsed_seconds();
  next_report_ =
      elapsed + (on_terminal_ ? seconds_between_frames : std::min(elapsed, longest_log_wait));
}

void StatusLine::erase() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
  drawn_ = false;
}

void Progress::update(double time, std::int64_t steps) {
  if (!line_.is_due()) return;
  const double share = (time - start_) / (end_ - start_);
  const std::string left = format_duration(line_.elapsed_seconds() * (1 - share) / share);
  line_.show(fmt::format("{:3}%  {} left  t = {:<8.6g}  step {}", static_cast<int>(100 * share),
                         left, time, steps),
             share);
}

}  // namespace meshwave::cli
