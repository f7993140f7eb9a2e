// Writes, resumes and recognises CSV tables.
#include <algorithm>
#include <charconv>
#include <limits>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/pending_file.hpp>
#include <meshwave/mesh/collectives.hpp>

namespace meshwave::detail {
namespace {

std::string csv_cell(std::string text) {
  // A spreadsheet would take it for a formula, with or without quotes.
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

bool is_row_of_numbers(std::string_view row) {
  for (;;) {
    const std::string_view cell = row.substr(0, row.find(','));
    double value = 0;
    const std::errc error = std::from_chars(cell.data(), cell.data() + cell.size(), value).ec;
    if (error != std::errc::result_out_of_range && fmt::format("{}", value) != cell) return false;
    if (cell.size() == row.size()) return true;
    row.remove_prefix(cell.size() + 1);
  }
}

/// A table is changed in place, which must not reach a backup made of hard links.
void part_from_other_names(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_plain_file(path) || std::filesystem::hard_link_count(path, error) == 1) return;
  PendingFile copy(path);
  std::filesystem::copy_file(path, copy.temporary(),
                             std::filesystem::copy_options::overwrite_existing, error);
  if (error) throw_cannot_write(path, error.message());
  copy.publish();
}

}  // namespace

std::string table_header(std::string first_column, const std::vector<std::string>& names) {
  for (const std::string& name : names) first_column += ',' + csv_cell(name);
  return first_column;
}

bool has_table_form(const std::filesystem::path& path, std::string_view start) {
  std::ifstream file(path, std::ios::binary);
  std::string line(start.size(), '\0');
  file.read(line.data(), std::ssize(line));
  if (file.gcount() == 0) return file.eof();
  if (line != start) return false;
  if (!start.ends_with('\n')) file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  while (std::getline(file, line).good()) {
    if (!is_row_of_numbers(line)) return false;
  }
  return true;
}

DiagnosticsFile::DiagnosticsFile(std::filesystem::path path, const std::vector<std::string>& names,
                                 std::string first_column, std::int64_t rows, Communicator ranks)
    : path_(std::move(path)), ranks_(std::move(ranks)) {
  const std::string header = table_header(std::move(first_column), names);
  on_first_rank(ranks_, [&] {
    part_from_other_names(path_);
    if (rows > 0) cut_after(1 + std::ranges::count(header, '\n'), rows);
    file_.open(path_, std::ios::binary | (rows_ > 0 ? std::ios::app : std::ios::trunc));
    if (!file_) throw_cannot_write(path_, last_system_error());
    if (rows_ == 0) write_line(header);
  });
  rows_ = all_gather(ranks_, rows_).front();
}

void DiagnosticsFile::cut_after(std::int64_t header_lines, std::int64_t rows) {
  std::ifstream earlier(path_, std::ios::binary);
  std::uintmax_t bytes = 0;
  std::int64_t lines = 0;
  // A line that ends with the file, and not with a newline, was cut short.
  for (std::string line; lines < header_lines + rows && std::getline(earlier, line).good(); ++lines)
    bytes += line.size() + 1;
  rows_ = std::max<std::int64_t>(lines - header_lines, 0);
  std::error_code error;
  if (rows_ > 0) std::filesystem::resize_file(path_, bytes, error);
  if (error) throw_cannot_write(path_, error.message());
}

void DiagnosticsFile::append(double time, const std::vector<double>& values) {
  std::string row = fmt::format("{}", time);
  for (const double value : values) row += fmt::format(",{}", value);
  on_first_rank(ranks_, [&] { write_line(row); });
  ++rows_;
}

void DiagnosticsFile::write_line(const std::string& line) {
  file_ << line << '\n' << std::flush;
  if (!file_) throw_cannot_write(path_, last_system_error());
}

}  // namespace meshwave::detail
