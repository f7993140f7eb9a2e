// Keeps the list of a folder's files as a journal, which survives a kill.
#include <algorithm>
#include <sstream>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/file_ledger.hpp>
#include <meshwave/io/pending_file.hpp>

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view ledger_heading =
    "# The CRC-32, size and name of each file that meshwave wrote here.\n";
constexpr std::string_view ledger_ending = "complete";
/// Starts a line that takes back any earlier one of that name.
constexpr std::string_view unknown_contents = "? ";

bool stays_inside(const fs::path& name) {
  return !name.empty() && name.is_relative() && std::ranges::count(name, fs::path("..")) == 0;
}

}  // namespace

FileLedger::FileLedger(const fs::path& folder, Warn warn)
    : folder_((folder / "").string()), path_(folder / file_name), warn_(std::move(warn)) {}

void FileLedger::read() {
  std::ifstream file(path_, std::ios::binary);
  // A line that ends with the file, and not with a newline, was cut short.
  for (std::string line; std::getline(file, line).good();) read_line(line);
}

void FileLedger::read_line(const std::string& line) {
  state_ = line == ledger_ending ? State::closed : State::open;
  if (line.starts_with(unknown_contents)) entries_.erase(line.substr(unknown_contents.size()));
  std::istringstream words(line);
  Contents contents;
  std::string name;
  words >> std::hex >> contents.checksum >> std::dec >> contents.bytes >> std::ws;
  if (std::getline(words, name) && stays_inside(name)) entries_[name] = contents;
}

std::string FileLedger::line_for(const std::string& name, const std::optional<Contents>& contents) {
  return contents ? fmt::format("{:08x} {} {}\n", contents->checksum, contents->bytes, name)
                  : fmt::format("{}{}\n", unknown_contents, name);
}

std::string FileLedger::name_of(const fs::path& file) const {
  return file.string().substr(folder_.size());
}

std::vector<fs::path> FileLedger::files() const {
  std::vector<fs::path> all;
  all.reserve(entries_.size());
  for (const auto& [name, contents] : entries_) all.emplace_back(folder_ + name);
  return all;
}

bool FileLedger::lists(const fs::path& file) const { return entries_.contains(name_of(file)); }

bool FileLedger::is_intact(const fs::path& file) {
  const auto found = entries_.find(name_of(file));
  if (found == entries_.end() || !is_plain_file(file)) return false;
  std::optional<Contents>& contents = found->second;
  if (!contents) return true;
  std::error_code unreachable;
  if (fs::file_size(file, unreachable) != contents->bytes) return false;
  const fs::file_time_type changed = fs::last_write_time(file, unreachable);
  if (contents->matched != changed && checksum_of(file, {}) != contents->checksum) return false;
  contents->matched = changed;
  return true;
}

bool FileLedger::has_shrunk(const fs::path& file) const {
  const auto found = entries_.find(name_of(file));
  if (found == entries_.end()) return false;
  const std::optional<Contents>& contents = found->second;
  std::error_code unreachable;
  return contents && fs::file_size(file, unreachable) < contents->bytes;
}

void FileLedger::rewrite(State state) {
  journal_.close();
  std::erase_if(entries_, [&](const auto& entry) { return !is_present(folder_ + entry.first); });
  std::string text(ledger_heading);
  for (const auto& [name, contents] : entries_) text += line_for(name, contents);
  if (state == State::closed) text.append(ledger_ending) += '\n';
  std::error_code absent;
  fs::remove(path_.string().append(PendingFile::suffix), absent);
  write_whole(path_, text);
  state_ = state;
}

void FileLedger::open() {
  rewrite(State::open);
  journal_.open(path_, std::ios::binary | std::ios::app);
  if (!journal_) throw_cannot_write(path_, last_system_error());
}

void FileLedger::close() {
  journal_.close();
  for (const auto& [name, contents] : entries_) {
    if (!contents && is_plain_file(folder_ + name)) enter(folder_ + name);
  }
  rewrite(State::closed);
}

void FileLedger::set(const fs::path& file, const std::optional<Contents>& contents) {
  entries_[name_of(file)] = contents;
  if (!journal_.is_open()) return;
  journal_ << line_for(name_of(file), contents) << std::flush;
  if (!journal_) throw_cannot_write(path_, last_system_error());
}

void FileLedger::claim(const fs::path& file) {
  const bool was_listed = std::exchange(entries_[name_of(file)], std::nullopt).has_value();
  if (!was_listed) return;
  set(file, std::nullopt);
  // After a loss of power, the old line would make the new contents look like a user's.
  if (journal_.is_open()) flush_to_disk(path_);
}

void FileLedger::make_way_for(const fs::path& file) {
  if (is_present(file) && !is_intact(file)) {
    const fs::path aside = unused_name(file);
    std::error_code error;
    fs::rename(file, aside, error);
    if (error) throw_cannot_write(file, error.message());
    warn_(fmt::format("{} was in the way, and is not as a run wrote it. It is now {}",
                      file.string(), aside.string()));
  }
  claim(file);
}

void FileLedger::enter(const fs::path& file, std::optional<std::uint32_t> checksum) {
  std::error_code unreachable;
  set(file, Contents{fs::file_size(file, unreachable), checksum ? *checksum : checksum_of(file, {}),
                     fs::last_write_time(file, unreachable)});
}

void FileLedger::remove(const fs::path& file) {
  std::error_code error;
  fs::remove(file, error);
  if (error) throw_cannot_write(file, error.message());
  entries_.erase(name_of(file));
}

bool FileLedger::move(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  set(to, entries_.at(name_of(from)));
  if (!error) fs::rename(from, to, error);
  if (error == std::errc::cross_device_link) return false;
  if (error) throw_cannot_write(to, error.message());
  entries_.erase(name_of(from));
  return true;
}

}  // namespace meshwave::detail
