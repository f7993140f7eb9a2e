#include <utility>

#include <fmt/format.h>

#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/pending_file.hpp>

namespace meshwave::detail {
namespace {

std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace

DiagnosticsFile::DiagnosticsFile(std::filesystem::path path, const std::vector<std::string>& names,
                                 std::string first_column)
    : path_(std::move(path)), file_(path_, std::ios::binary) {
  if (!file_) throw_cannot_write(path_, last_system_error());
  std::string header = std::move(first_column);
  for (const std::string& name : names) header += ',' + csv_cell(name);
  write_line(header);
}

void DiagnosticsFile::append(double time, const std::vector<double>& values) {
  std::string row = fmt::format("{}", time);
  for (const double value : values) row += fmt::format(",{}", value);
  write_line(row);
}

void DiagnosticsFile::write_line(const std::string& line) {
  file_ << line << '\n' << std::flush;
  if (!file_) throw_cannot_write(path_, last_system_error());
}

}  // namespace meshwave::detail
