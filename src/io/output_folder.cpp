#include <algorithm>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/pending_file.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;

/// Starts input.toml. It is the proof that a folder's results are ours to remove.
constexpr std::string_view signature = "# The input as run by meshwave";

bool is_present(const fs::path& path) {
  std::error_code unreachable;
  return fs::exists(fs::symlink_status(path, unreachable));
}

bool starts_with_signature(const fs::path& path) {
  std::string first_line;
  std::ifstream file(path);
  std::getline(file, first_line);
  return first_line.starts_with(signature);
}

bool is_snapshot_name(std::string_view name) {
  if (name.ends_with(PendingFile::suffix)) name.remove_suffix(PendingFile::suffix.size());
  const std::size_t digits = name.find_first_not_of("0123456789");
  return digits != std::string_view::npos && digits >= 6 && name.substr(digits) == ".h5";
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, bool overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  check_usable();
}

fs::path OutputFolder::snapshot(std::int64_t number) const {
  return snapshots() / fmt::format("{:06}.h5", number);
}

std::vector<fs::path> OutputFolder::existing_results() const {
  std::vector<fs::path> found;
  for (const fs::path& file : {diagnostics(), spectra(), iterations(), states(), final_state(),
                               final_state().concat(PendingFile::suffix)}) {
    if (is_present(file)) found.push_back(file);
  }
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(snapshots(), absent)) {
    if (is_snapshot_name(file.filename().string())) found.push_back(file);
  }
  return found;
}

bool OutputFolder::would_remove(const fs::path& file) const {
  return std::ranges::any_of(existing_results(), [&](const fs::path& result) {
    std::error_code unreachable;
    return fs::equivalent(result, file, unreachable);
  });
}

void OutputFolder::check_usable() const {
  std::error_code unreachable;
  if (is_present(path_) && !fs::is_directory(path_, unreachable)) {
    throw InputError(path_.string() + " is a file, not a folder. Choose another with --out.");
  }
  if (starts_with_signature(input())) {
    if (overwrite_) return;
    throw InputError(path_.string() +
                     " holds an earlier run. Add --overwrite to replace it, or choose another "
                     "folder with --out.");
  }
  std::vector<fs::path> foreign = existing_results();
  if (is_present(input())) foreign = {input()};
  if (!foreign.empty()) {
    throw InputError(foreign.front().string() +
                     " is in the way, and is not from a run of meshwave, so even --overwrite "
                     "leaves it alone. Move it, or choose another folder with --out.");
  }
}

void OutputFolder::begin(std::string_view input_text) const {
  check_usable();  // again, since setting up a large run takes a while
  std::error_code error;
  fs::create_directories(snapshots(), error);
  if (error) throw_cannot_write(path_, error.message());
  for (const fs::path& file : existing_results()) {
    fs::remove(file, error);
    if (error) throw_cannot_write(file, error.message());
  }
  write_input(input_text);
}

void OutputFolder::write_input(std::string_view text) const {
  if (text.starts_with(signature)) text.remove_prefix(text.find('\n') + 1);
  PendingFile pending(input());
  std::ofstream file(pending.temporary(), std::ios::binary);
  file << signature << " " MESHWAVE_VERSION ".\n" << text;
  file.close();
  if (!file) throw_cannot_write(input(), last_system_error());
  pending.publish();
}

}  // namespace meshwave::detail
