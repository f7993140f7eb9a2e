// The CSV tables that grow during a run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/mesh/communicator.hpp>

namespace meshwave::detail {

/// A CSV table of time, or a count, and diagnostics. Numbers read back to the same bits, and each
/// row reaches the file at once, so that it can be plotted during a run. The first rank
/// writes it, and all must make the same calls.
class DiagnosticsFile {
 public:
  /// Writes the header, or else keeps the file's first `rows` and goes on from there. It is no
  /// error if it has fewer.
  /// @throws IoError, as append does.
  DiagnosticsFile(std::filesystem::path path, const std::vector<std::string>& names,
                  std::string first_column = "time", std::int64_t rows = 0,
                  Communicator ranks = {});

  void append(double time, const std::vector<double>& values);
  /// Those under the header.
  std::int64_t rows() const { return rows_; }

 private:
  void cut_after(std::int64_t header_lines, std::int64_t rows);
  void write_line(const std::string& line);

  std::filesystem::path path_;
  Communicator ranks_;
  std::ofstream file_;
  std::int64_t rows_ = 0;
};

/// The first line of such a table, without its end.
std::string table_header(std::string first_column, const std::vector<std::string>& names);
/// Whether a file begins with `start`, and has after its header only rows as DiagnosticsFile writes
/// them. The last may be cut short.
bool has_table_form(const std::filesystem::path& path, std::string_view start);

}  // namespace meshwave::detail
