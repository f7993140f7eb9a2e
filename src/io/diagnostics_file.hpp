#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace meshwave::detail {

/// A CSV table of time, or a count, and diagnostics. Numbers read back to the same bits, and each
/// row reaches the file at once, so that it can be plotted during a run.
class DiagnosticsFile {
 public:
  /// Writes the header.
  /// @throws IoError, as append does.
  DiagnosticsFile(std::filesystem::path path, const std::vector<std::string>& names,
                  std::string first_column = "time");

  void append(double time, const std::vector<double>& values);

 private:
  void write_line(const std::string& line);

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace meshwave::detail
