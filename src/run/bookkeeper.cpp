#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/run/bookkeeper.hpp>

namespace meshwave::detail {

void Bookkeeper::require_spared(const std::vector<FileToRead>& files) const {
  for (const auto& [path, where] : files) {
    if (!folder_.would_remove(path)) continue;
    throw InputError(fmt::format(
        "{}: --overwrite would remove {}, which this run reads. Choose another folder with --out.",
        where, path.string()));
  }
}

void Bookkeeper::begin(std::int64_t kept_snapshots, OutputFolder::Later later) {
  earlier_.reset();
  folder_.begin(kept_snapshots, later);
  const std::vector<std::int64_t> lost = folder_.missing_snapshots(kept_snapshots);
  if (lost.empty()) return;
  const std::string first = folder_.snapshot(lost.front()).string();
  observer_.warned(
      lost.size() == 1
          ? fmt::format("{} was written before the checkpoint, but is gone. The run goes on "
                        "without it.",
                        first)
          : fmt::format("{} and {} more of the {} snapshots before the checkpoint are gone. The "
                        "run goes on without them.",
                        first, lost.size() - 1, kept_snapshots));
}

DiagnosticsFile Bookkeeper::open_table(const std::filesystem::path& path,
                                       const std::vector<std::string>& names,
                                       std::string first_column, std::int64_t rows) {
  folder_.make_way_for(path);
  DiagnosticsFile table(path, names, std::move(first_column), rows, folder_.ranks());
  if (table.rows() != rows) {
    observer_.warned(fmt::format(
        "{} had {} rows at the checkpoint, but has {} now. The run goes on without the others.",
        path.string(), rows, table.rows()));
  }
  return table;
}

CheckpointWriter Bookkeeper::new_checkpoint(const Mesh& mesh, double time, std::int64_t step,
                                            const Provenance& provenance) const {
  folder_.flush();
  folder_.make_way_for(folder_.checkpoint());
  return {folder_.checkpoint(), mesh, time, step, provenance};
}

void Bookkeeper::publish(CheckpointWriter& checkpoint) {
  checkpoint.snapshot().publish();
  folder_.enter(folder_.checkpoint());
  clock_.note_written();
}

double Bookkeeper::lap(const MeshExecutor& executor) {
  executor.wait();
  return stopwatch_.lap();
}

void Bookkeeper::pass_on(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (warned_.insert(warning).second) observer_.warned(warning);
  }
}

}  // namespace meshwave::detail
