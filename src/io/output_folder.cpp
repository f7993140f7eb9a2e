#include <algorithm>
#include <charconv>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/input/input_changes.hpp>
#include <meshwave/io/input/input_record.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/picture/picture_names.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/io/unlisted_files.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;

/// Starts the name of a folder that holds a finished run while another takes its place.
constexpr std::string_view shelf_name = "previous";

}  // namespace

void OutputFile::write(const std::function<void()>& writer) const {
  folder_->make_way_for(*this);
  writer();
  folder_->enter(*this);
}

OutputFolder::OutputFolder(fs::path path, EarlierRun earlier, std::string input_text,
                           Communicator ranks, FolderPlan plan, FileLedger::Warn warn)
    : path_(std::move(path)),
      earlier_(earlier),
      input_text_(std::move(input_text)),
      ranks_(std::move(ranks)),
      plan_(std::move(plan)),
      warn_(std::move(warn)) {
  on_first_rank(ranks_, [&] {
    ledger_ = std::make_unique<FileLedger>(path_, warn_);
    std::error_code unreachable;
    if (fs::is_directory(path_, unreachable)) lock_.emplace(path_);
    resumes_ = earlier_ == EarlierRun::resume && is_present(checkpoint());
    survey();
    if (!resumes_) require_clear_way(0);
  });
  resumes_ = on_any_rank(ranks_, resumes_);
}

OutputFolder::~OutputFolder() {
  if (!ledger_ || !has_begun_) return;
  try {
    if (!shelf_.empty() && ledger_->lists(shelf_ / "final.h5")) {
      warn_(fmt::format("the earlier result is kept in {} until a run here finishes.",
                        shelf_.string()));
    }
    ledger_->close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the ledger stays open, as after a kill
  }
}

OutputFile OutputFolder::snapshot(std::int64_t number) const {
  return {*this, snapshots() / fmt::format("{:06}.h5", number)};
}

std::optional<std::int64_t> OutputFolder::snapshot_of(const fs::path& file) const {
  if (file.parent_path() == images())
    return parse_picture_name(file).value_or(PictureName()).snapshot;
  const std::string name = file.filename().string();
  std::int64_t number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number >= 0 && file == snapshot(number) ? std::optional(number) : std::nullopt;
}

std::vector<fs::path> OutputFolder::tables() const {
  return {diagnostics(), spectra(), iterations(), states(), phases(), boundaries()};
}

std::vector<std::int64_t> OutputFolder::missing_snapshots(std::int64_t count) const {
  std::vector<std::int64_t> missing;
  for (std::int64_t number = 0; number < count && ranks_.rank() == 0; ++number) {
    std::error_code unreachable;
    if (!fs::exists(snapshot(number), unreachable)) missing.push_back(number);
  }
  broadcast(ranks_, missing);
  return missing;
}

bool OutputFolder::would_remove(const fs::path& file) const {
  const auto is_it = [&](const fs::path& listed) {
    std::error_code unreachable;
    return fs::equivalent(listed, file, unreachable) &&
           (listed == checkpoint() || ledger_->vouches_for(listed));
  };
  bool would = false;
  on_first_rank(ranks_, [&] { would = std::ranges::any_of(ledger_->files(), is_it); });
  return on_any_rank(ranks_, would);
}

void OutputFolder::survey() {
  std::error_code unreachable;
  if (is_present(path_) && !fs::is_directory(path_, unreachable)) {
    throw InputError(path_.string() + " is a file, not a folder. Choose another with --out.");
  }
  ledger_->read();
  bool may_be_killed = ledger_->state() == FileLedger::State::open;
  if (holds_input_record(input())) {
    check_earlier_run();
    if (ledger_->state() != FileLedger::State::closed) {
      const std::vector<fs::path> results = unlisted_results(*this, *ledger_);
      for (const fs::path& file : results) ledger_->enter(file);
      may_be_killed |= !results.empty();
    }
  } else {
    ledger_->forget_all();
  }
  if (may_be_killed) unfinished_ = unfinished_files(*this);
}

void OutputFolder::check_earlier_run() const {
  if (earlier_ == EarlierRun::refuse) {
    throw InputError(path_.string() +
                     " holds an earlier run. Add --overwrite to replace it or --resume to continue "
                     "it, or choose another folder with --out.");
  }
  if (earlier_ != EarlierRun::resume) return;
  // With no checkpoint, or one from elsewhere, another problem must not lose its results.
  require_same_problem(input_text_, read_text(input()), input());
  if (!resumes_) require_same_files(input_text_, read_text(input()), input());
  if (!resumes_ && is_present(final_state())) {
    throw InputError(path_.string() +
                     " holds a finished run whose checkpoint is gone, so it cannot be resumed. Add "
                     "--overwrite to replace it, or start from its final.h5 in another folder.");
  }
}

std::vector<fs::path> OutputFolder::taken_names(std::int64_t kept_snapshots) const {
  std::vector<fs::path> names{input(), final_state(), series()};
  // A run's checkpoint that is damaged must not block --overwrite. It is moved aside.
  if (!resumes_ && !ledger_->lists(checkpoint())) names.push_back(checkpoint());
  for (const std::string& table : plan_.tables) names.push_back(path_ / (table + ".csv"));
  std::erase_if(names, std::not_fn(is_present));

  const auto is_to_come = [&](std::optional<std::int64_t> number) {
    return number && *number >= kept_snapshots && *number - kept_snapshots < plan_.snapshots;
  };
  for (const fs::path& file : entries_of(snapshots())) {
    if (is_to_come(snapshot_of(file))) names.push_back(file);
  }
  if (plan_.pictured.empty()) return names;
  const std::vector<std::string> stems = file_stems(plan_.pictured);
  for (const fs::path& file : entries_of(images())) {
    const std::optional<PictureName> name = parse_picture_name(file);
    if (!name || std::ranges::count(name->is_of_table ? plan_.tables : stems, name->stem) == 0)
      continue;
    if (!name->snapshot || is_to_come(name->snapshot)) names.push_back(file);
  }
  return names;
}

bool OutputFolder::may_write(const fs::path& file) const {
  if (ledger_->vouches_for(file)) return true;
  if (file == input()) {
    // Nothing is lost if this is the file that is being run.
    if (!holds_input_record(file)) return false;
    const std::string earlier = read_text(file);
    return bare_input(earlier) == bare_input(input_text_) ||
           (is_input_record(input_text_) && has_comments_of(input_text_, earlier));
  }
  // A table that has lost rows goes on without them.
  return resumes_ && is_plain_file(file) && ledger_->has_shrunk(file) &&
         has_form_of_table(*this, file, input_text_);
}

void OutputFolder::require_clear_way(std::int64_t kept_snapshots) const {
  for (const fs::path& file : taken_names(kept_snapshots)) {
    if (may_write(file)) continue;
    throw InputError(fmt::format(
        "{} is in the way, and {}, so even --overwrite leaves it alone. Move or remove it, or "
        "choose another folder with --out.",
        file.string(),
        ledger_->lists(file) ? "has changed since a run wrote it"
                             : "is not from a run of meshwave in this folder"));
  }
}

bool OutputFolder::is_finished() const {
  return ledger_->vouches_for(final_state()) &&
         Hdf5Reader(final_state()).text_attribute("status").value_or("done") == "done";
}

bool OutputFolder::holds_result() const {
  bool holds = false;
  on_first_rank(ranks_, [&] { holds = is_finished(); });
  return on_any_rank(ranks_, holds);
}

bool OutputFolder::is_shelved(const fs::path& file) const {
  return file.string().starts_with((path_ / shelf_name).string());
}

std::vector<fs::path> OutputFolder::files_to_clear(std::int64_t kept_snapshots) const {
  std::vector<fs::path> files = ledger_->files();
  std::erase_if(files, [&](const fs::path& file) {
    const bool is_covered = file == checkpoint() || file.extension() == ".csv" ||
                            snapshot_of(file).value_or(kept_snapshots) < kept_snapshots;
    return file == input() || is_shelved(file) || (resumes_ && is_covered) ||
           !ledger_->vouches_for(file);
  });
  // The checkpoint must not outlast the files that it counts on, and final.h5 marks the rest as
  // worth keeping.
  std::ranges::sort(files, {}, [&](const fs::path& file) {
    return file == checkpoint() ? 0 : file == final_state() ? 2 : 1;
  });
  return files;
}

void OutputFolder::clear(std::int64_t kept_snapshots) {
  const bool shelves = !has_begun_ && is_finished();
  if (shelves) shelf_ = unused_name(path_ / shelf_name);
  if (shelves && !resumes_) {
    // A copy, since the folder must never be without one.
    std::error_code error;
    fs::create_directory(shelf_, error);
    if (error) throw_cannot_write(shelf_, error.message());
    write_whole(shelf_ / input().filename(), read_text(input()));
    ledger_->enter(shelf_ / input().filename());
  }
  for (const fs::path& file : files_to_clear(kept_snapshots)) {
    const bool is_wanted = shelves && (!resumes_ || file.extension() == ".h5");
    if (!is_wanted || !ledger_->move(file, shelf_ / file.lexically_relative(path_)))
      ledger_->remove(file);
  }
}

void OutputFolder::empty_shelves() const {
  // Those within come first.
  std::set<fs::path, std::greater<>> folders;
  for (const fs::path& file : ledger_->files()) {
    if (!is_shelved(file)) continue;
    // Somebody who has gone on with that run where it lies wants to keep it.
    if (is_present(path_ / *file.lexically_relative(path_).begin() / FileLedger::file_name))
      continue;
    if (ledger_->vouches_for(file)) ledger_->remove(file);
    folders.insert(file.parent_path());
  }
  for (const fs::path& folder : folders) {
    std::error_code holds_more;
    if (fs::is_directory(fs::symlink_status(folder, holds_more))) fs::remove(folder, holds_more);
  }
}

void OutputFolder::begin(std::int64_t kept_snapshots, Later later) {
  if (has_begun_ && kept_snapshots == 0) resumes_ = false;
  on_first_rank(ranks_, [&] { prepare(kept_snapshots, later); });
  has_begun_ = true;
}

void OutputFolder::prepare(std::int64_t kept_snapshots, Later later) {
  const auto make = [&](const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw_cannot_write(path_, error.message());
  };
  if (!lock_) {
    // Setting up a large run takes a while, and another may have come and gone.
    make(path_);
    lock_.emplace(path_);
    if (earlier_ == EarlierRun::resume && is_present(checkpoint())) earlier_ = EarlierRun::refuse;
    survey();
  }
  if (!has_begun_) require_clear_way(kept_snapshots);

  ledger_->open();
  make(snapshots());
  for (const fs::path& file : std::exchange(unfinished_, {})) ledger_->remove(file);
  if (later == Later::remove) clear(kept_snapshots);
  if (resumes_) {
    // A checkpoint may have been brought here without the rest.
    ledger_->claim(checkpoint());
    for (const std::string& table : plan_.tables) ledger_->claim(path_ / (table + ".csv"));
  } else {
    ledger_->make_way_for(checkpoint());
  }
  ledger_->claim(input());
  write_whole(input(), input_record(input_text_));
  ledger_->enter(input());
  ledger_->open();  // so that no line is left of a file that is gone
}

void OutputFolder::make_way_for(const fs::path& file) const {
  on_first_rank(ranks_, [&] { ledger_->make_way_for(file); });
}

void OutputFolder::enter(const fs::path& file) const {
  const std::uint32_t checksum = checksum_of(file, ranks_);
  on_first_rank(ranks_, [&] {
    ledger_->enter(file, checksum);
    if (file != final_state() || !is_finished()) return;
    flush_to_disk(path_);
    empty_shelves();
  });
}

void OutputFolder::flush() const {
  on_first_rank(ranks_, [&] {
    for (const std::string& table : plan_.tables) {
      if (const fs::path file = path_ / (table + ".csv"); is_present(file)) flush_to_disk(file);
    }
    flush_to_disk(snapshots());
    flush_to_disk(path_);
  });
}

}  // namespace meshwave::detail
