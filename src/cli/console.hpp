// All that the program prints: reports as JSON, and events as text.

#pragma once

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/interruption.hpp>
#include <meshwave/mesh/support/record.hpp>
#include <meshwave/run/observer.hpp>

namespace meshwave::cli {

/// Opens /dev/null on each of the three standard descriptors that is closed, so that no output file
/// takes its place and gets the messages. False if that fails.
bool fill_standard_descriptors();

/// As fmt::print to standard error. A log that cannot be written is no reason to lose a run, so
/// nothing here that prints to it throws.
template <class... Values>
void tell(fmt::format_string<Values...> format, Values&&... values) {
  std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stderr);
}

/// To standard output, with numbers that read back to the same bits.
void print_json(const Record& record);
/// To standard error. Only the first rank prints these two.
void print_warning(std::string_view warning);
void print_error(std::string_view error);
void print_error_of_this_rank(std::string_view error);

/// Prints a report if JSON is asked for, and gives what its `status` means.
ExitStatus finish_with(const Record& report, Format format);

/// Prints results on standard output, unless that is for JSON, and all else on standard error.
/// Progress is one line that is redrawn on a terminal, and a few lines in a log.
class ConsoleObserver final : public Observer {
 public:
  struct Options {
    Format format = Format::text;
    /// Only warnings, failures and findings are printed.
    bool is_quiet = false;
    /// Whether catch_signals() comes with the start. Until then there is nothing to save.
    bool is_stoppable = false;
    /// Whether results leave at once, as more work follows them.
    bool flushes = false;
  };

  explicit ConsoleObserver(const Options& options);
  ConsoleObserver(const ConsoleObserver&) = delete;
  ConsoleObserver& operator=(const ConsoleObserver&) = delete;
  ~ConsoleObserver() override { erase_progress(); }

  /// From now on, they ask the work to stop.
  void catch_signals();
  void notify(const Event& event) override;
  bool wants_stop() override { return is_interrupted(); }

 private:
  void restart_clock();
  void show_progress(const Event& event);
  void erase_progress();

  Options options_;
  std::optional<InterruptionGuard> guard_;
  bool on_terminal_;
  bool has_drawn_ = false;
  std::chrono::steady_clock::time_point began_;
  /// In seconds after `began_`.
  double next_report_ = 0;
};

}  // namespace meshwave::cli
