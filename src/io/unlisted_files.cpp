#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <system_error>

#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/hdf5/xdmf.hpp>
#include <meshwave/io/input/document.hpp>
#include <meshwave/io/input/input_changes.hpp>
#include <meshwave/io/input/input_record.hpp>
#include <meshwave/io/input/toml_parser.hpp>
#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/picture/picture_names.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/io/unlisted_files.hpp>

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;

/// What an HDF5 file says of the run that wrote it.
struct RunMark {
  std::string input;
  double time = 0;
};

std::optional<RunMark> mark_in(const fs::path& path) {
  if (!is_plain_file(path)) return std::nullopt;
  try {
    const Hdf5Reader file(path);
    const std::optional<std::string> input = file.text_attribute("input");
    const std::vector<double> time = file.numbers_attribute("time").value_or(std::vector<double>());
    if (!input || time.empty() || !file.text_attribute("meshwave_version")) return std::nullopt;
    return RunMark{*input, time.front()};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool poses_same_problem(const std::string& text, const std::string& other) {
  if (text == other) return true;
  try {
    require_same_problem(text, other, "");
    require_same_files(text, other, "");
    return true;
  } catch (const InputError&) {
    return false;
  }
}

class ResultSearch {
 public:
  ResultSearch(const OutputFolder& folder, const FileLedger& ledger)
      : folder_(folder), ledger_(ledger), recorded_input_(read_text(folder.input())) {
    std::optional<RunMark> mark = mark_in(folder.snapshot(0));
    if (std::optional<RunMark> later = mark_in(folder.checkpoint())) mark = std::move(later);
    input_ = mark ? mark->input : recorded_input_;
    // An input.toml alone may be a copy, among files that no run wrote.
    std::error_code absent;
    has_run_ = mark || ledger.state() != FileLedger::State::absent ||
               is_own_xdmf(folder.series()) || fs::is_empty(folder.snapshots(), absent);
  }

  std::vector<fs::path> results() {
    if (!has_run_) return {};
    add(folder_.input(), [&](const fs::path&) {
      return poses_same_problem(recorded_input_, input_) &&
             has_comments_of(input_, recorded_input_);
    });
    const auto is_of_run = [&](const fs::path& file) { return time_in(file).has_value(); };
    add(folder_.checkpoint(), is_of_run);
    add(folder_.final_state(), is_of_run);
    add(folder_.series(), is_own_xdmf);
    for (const fs::path& table : folder_.tables())
      add(table, [&](const fs::path& file) { return has_form_of_table(folder_, file, input_); });
    // Pictures come before their snapshot is whole, and outlast those that a user removes.
    std::int64_t last = add_snapshots();
    for (const fs::path& picture : entries_of(folder_.images())) {
      const std::int64_t number = folder_.snapshot_of(picture).value_or(-1);
      if (number > last + 1) continue;
      add(picture, is_own_picture);
      last = std::max(last, number);
    }
    return found_;
  }

 private:
  void add(const fs::path& file, const auto& is_own) {
    if (!ledger_.lists(file) && is_plain_file(file) && is_own(file)) found_.push_back(file);
  }

  /// That of a file of this run.
  std::optional<double> time_in(const fs::path& file) const {
    const std::optional<RunMark> mark = mark_in(file);
    if (!mark || !poses_same_problem(mark->input, input_)) return std::nullopt;
    return mark->time;
  }

  /// Returns the last one's number. A copy under another number repeats a time, or is far off.
  std::int64_t add_snapshots() {
    constexpr std::int64_t longest_gap = 10000;
    std::map<std::int64_t, fs::path> by_number;
    for (const fs::path& file : entries_of(folder_.snapshots())) {
      if (const auto number = folder_.snapshot_of(file)) by_number[*number] = file;
    }
    std::int64_t last = -1;
    for (const auto& [number, file] : by_number) {
      if (!ledger_.lists(file)) {
        if (number - last > longest_gap) continue;
        if (!(time_in(file) > time_in(folder_.snapshot(last)))) continue;
        found_.push_back(file);
      }
      last = number;
    }
    return last;
  }

  const OutputFolder& folder_;
  const FileLedger& ledger_;
  std::string recorded_input_;
  /// As the run's own files have it.
  std::string input_;
  bool has_run_ = false;
  std::vector<fs::path> found_;
};

/// The name that a pending file is to get, or else empty. MPI names its locks after the file.
std::string_view name_when_whole(std::string_view name) {
  const std::size_t end = name.find(PendingFile::suffix);
  if (end == std::string_view::npos) return {};
  const std::string_view rest = name.substr(end + PendingFile::suffix.size());
  const bool is_ours = rest.empty() || rest.starts_with(".locktest.") ||
                       (rest.starts_with('-') && rest.ends_with(".lock"));
  return is_ours ? name.substr(0, end) : std::string_view();
}

}  // namespace

std::vector<fs::path> unlisted_results(const OutputFolder& folder, const FileLedger& ledger) {
  return ResultSearch(folder, ledger).results();
}

std::vector<fs::path> unfinished_files(const OutputFolder& folder) {
  std::vector<fs::path> found;
  for (const fs::path& place : {folder.path(), folder.snapshots(), folder.images()}) {
    for (const fs::path& file : entries_of(place)) {
      const fs::path whole = place / name_when_whole(file.filename().string());
      const bool is_ours = whole == folder.input() || whole == folder.series() ||
                           whole == folder.final_state() || whole == folder.checkpoint() ||
                           folder.snapshot_of(whole) ||
                           (place == folder.images() && parse_picture_name(whole));
      if (is_ours && is_plain_file(file)) found.push_back(file);
    }
  }
  return found;
}

bool has_form_of_table(const OutputFolder& folder, const fs::path& table,
                       std::string_view input_text) {
  Value root;
  try {
    root = parse_toml(input_text, "");
  } catch (const InputError&) {
    return false;
  }
  if (const Value* scft = root.find("scft")) {
    if (scft->find("phases") != nullptr)
      return (table == folder.phases() || table == folder.boundaries()) &&
             has_table_form(table, "state");
    if (table == folder.iterations()) return has_table_form(table, "iteration,");
    return table == folder.states() && scft->find("sweep") != nullptr &&
           has_table_form(table, "state,");
  }
  if (table == folder.spectra()) {
    return section_of(root, "output").find("spectra") != nullptr &&
           has_table_form(table, "time,|k|");
  }
  const Value diagnostics = section_of(root, "diagnostics");
  std::vector<std::string> names;
  names.reserve(diagnostics.children.size());
  for (const Value& diagnostic : diagnostics.children) names.push_back(diagnostic.name);
  return table == folder.diagnostics() && has_table_form(table, table_header("time", names) + '\n');
}

}  // namespace meshwave::detail
