// The two archives that write and read /state.
#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/hdf5/checkpoint.hpp>
#include <meshwave/io/hdf5/hdf5_file.hpp>
#include <meshwave/io/input/input_changes.hpp>
#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

std::string state_path(const std::string& name) { return "state/" + name; }

/// Where a rank's array lies among those of all, and how long they are together.
struct StateShare {
  Box own;
  std::int64_t total;
};

StateShare share_of_state(const Communicator& ranks, std::int64_t count) {
  const std::vector<std::int64_t> counts = all_gather(ranks, count);
  return {{Index{std::reduce(counts.begin(), counts.begin() + ranks.rank())}, Extents{count}},
          std::reduce(counts.begin(), counts.end())};
}

template <class Real>
void write_state(Hdf5File& file, const std::string& name, const MeshExecutor& executor,
                 Span<Real> array) {
  const bool is_on_host = runs_on_cpu(executor);
  std::vector<Real> copy(is_on_host ? 0 : array.size());
  if (!is_on_host) {
    backend_of(executor).copy(copy.data(), array.data(), sizeof(Real) * copy.size(),
                              CopyDirection::to_host);
  }
  executor.wait();
  const auto [own, total] = share_of_state(file.ranks(), array.size());
  file.write_shared(state_path(name),
                    std::is_same_v<Real, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                    {static_cast<hsize_t>(total)}, Hyperslab::of(own, 1),
                    is_on_host ? array.data() : copy.data());
}

template <class Real>
void read_state(const Hdf5Reader& file, const std::string& name, const MeshExecutor& executor,
                Span<Real> array) {
  const StateShare share = share_of_state(executor.communicator(), array.size());
  if (share.total == 0) return;
  std::vector<Real> values;
  together(executor.communicator(), [&] {
    if (const std::int64_t stored = file.shape_of(state_path(name)).at(0); stored != share.total) {
      file.refuse(
          fmt::format("\"{}\" has {} values, but this run needs {}.", name, stored, share.total));
    }
    values = file.values<Real>(state_path(name), share.own);
  });
  backend_of(executor).copy(array.data(), values.data(), sizeof(Real) * values.size(),
                            CopyDirection::to_device);
  executor.wait();
}

/// A newer format may have another kind of checksum, so it is named as that and not as damage.
std::filesystem::path checked_for_damage(const std::filesystem::path& path,
                                         const Communicator& ranks) {
  if (has_valid_checksum(path, ranks)) return path;
  try {
    const Hdf5Reader reader(path);
  } catch (const NewerFormat&) {
    throw;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the message below says more
  }
  throw InputError(path.string() +
                   ": this checkpoint is damaged: its checksum does not match. Restore a copy of "
                   "it, or start a new run in another folder from the last snapshot.");
}

}  // namespace

CheckpointWriter::CheckpointWriter(const std::filesystem::path& path, const Mesh& mesh, double time,
                                   std::int64_t step, const Provenance& provenance)
    : snapshot_(path, mesh, time, step, Checksum::on) {
  snapshot_.add_provenance(provenance);
  snapshot_.file().edit([&] { snapshot_.file().create_group("state"); });
}

void CheckpointWriter::serialize(const std::string& name, std::vector<double>& values) {
  const Hdf5File& file = snapshot_.file();
  file.edit([&] {
    file.write_dataset(state_path(name), H5T_NATIVE_DOUBLE, {values.size()}, values.data());
  });
}

void CheckpointWriter::serialize(const std::string& name, const MeshExecutor& executor,
                                 Span<float> array) {
  write_state(snapshot_.file(), name, executor, array);
}

void CheckpointWriter::serialize(const std::string& name, const MeshExecutor& executor,
                                 Span<double> array) {
  write_state(snapshot_.file(), name, executor, array);
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path, std::string_view input_text,
                                   const Communicator& ranks)
    : snapshot_(checked_for_damage(path, ranks)) {
  require_same_problem(input_text, snapshot_.text_attribute("input").value_or(""), path);
}

bool CheckpointReader::has(const std::string& name) const {
  return snapshot_.has(state_path(name));
}

void CheckpointReader::compare_files(std::string_view input_text, const Communicator& ranks) const {
  on_first_rank(ranks, [&] {
    require_same_files(input_text, snapshot_.text_attribute("input").value_or(""),
                       snapshot_.path());
  });
}

void CheckpointReader::serialize(const std::string& name, std::vector<double>& values) {
  values = snapshot_.values<double>(state_path(name));
}

void CheckpointReader::serialize(const std::string& name, const MeshExecutor& executor,
                                 Span<float> array) {
  read_state(snapshot_, name, executor, array);
}

void CheckpointReader::serialize(const std::string& name, const MeshExecutor& executor,
                                 Span<double> array) {
  read_state(snapshot_, name, executor, array);
}

bool serialize_checksums(Archive& archive, const std::string& name,
                         const std::vector<FileChecksum>& files) {
  if (!archive.has(name)) return false;
  std::vector<double> kept(files.size());
  std::ranges::transform(files, kept.begin(), &FileChecksum::checksum);
  archive.serialize(name, kept);
  const auto changed = std::ranges::mismatch(files, kept, {}, &FileChecksum::checksum).in1;
  if (changed == files.end()) return true;
  throw InputError(fmt::format(
      "{}: {} has changed since the run began, or is another file, or is read in another way. "
      "Restore it, or start a new run in another folder.",
      changed->where, changed->path.string()));
}

}  // namespace meshwave::detail
