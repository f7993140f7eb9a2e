#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <system_error>
#include <tuple>

#include <meshwave/io/hdf5/hdf5_file.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>

#if MESHWAVE_HAS_MPI
#include <meshwave/mesh/mpi.hpp>
#endif

namespace meshwave::detail {
namespace {

void stop_printing() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

/// HDF5 1.10 loses a block of its own when a header's checksum is wrong, and on closing prints
/// "infinite loop closing library". It closes at exit or in MPI_Finalize, and both call their
/// latest handlers first. If one cannot be added, the print is all that comes of it.
void stop_printing_before_hdf5_closes() {
  std::ignore = std::atexit(stop_printing);
#if MESHWAVE_HAS_MPI
  const auto on_finalize = [](MPI_Comm, int, void*, void*) {
    stop_printing();
    return MPI_SUCCESS;
  };
  int has_begun = 0;
  int has_ended = 0;
  int key = MPI_KEYVAL_INVALID;
  if (MPI_Initialized(&has_begun) == MPI_SUCCESS && has_begun != 0 &&
      MPI_Finalized(&has_ended) == MPI_SUCCESS && has_ended == 0 &&
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr) == MPI_SUCCESS) {
    std::ignore = MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  }
#endif
}

}  // namespace

std::string innermost_hdf5_error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause) < 0 || cause.empty()) {
    return "HDF5 gives no reason";
  }
  constexpr std::string_view lead = "error message = '";
  const std::size_t quoted = cause.find(lead);
  if (quoted == std::string::npos) return cause;
  const std::size_t first = quoted + lead.size();
  return cause.substr(first, cause.find('\'', first) - first);
}

Hdf5Silence::Hdf5Silence() {
  if (H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_) < 0) printer_ = nullptr;
  if (printer_ != nullptr) stop_printing();
  // After a call to HDF5, whose own handlers are then in place.
  static std::once_flag once;
  std::call_once(once, stop_printing_before_hdf5_closes);
}

Hdf5Silence::~Hdf5Silence() {
  if (printer_ != nullptr) H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

hid_t create_complex_type(hid_t real_type) {
  const std::size_t size = H5Tget_size(real_type);
  Hdf5Handle type(H5Tcreate(H5T_COMPOUND, 2 * size));
  const bool is_whole = type >= 0 && H5Tinsert(type, "r", 0, real_type) >= 0 &&
                        H5Tinsert(type, "i", size, real_type) >= 0;
  return is_whole ? type.release() : H5I_INVALID_HID;
}

Hdf5File::Hdf5File(std::filesystem::path path, Communicator ranks, Sealing sealing)
    : path_(std::move(path)), ranks_(std::move(ranks)), sealing_(sealing) {
  edit([&] { create(); });
  broadcast(ranks_, temporary_);
  together(ranks_, [&] {
    std::error_code unreachable;
    if (std::filesystem::exists(temporary(), unreachable)) return;
    throw IoError(path_.string() +
                  ": not every rank can see this file. Choose a folder that all nodes share.");
  });
}

void Hdf5File::edit(const std::function<void()>& changes) const { on_first_rank(ranks_, changes); }

Hdf5Handle Hdf5File::access_properties() const {
  Hdf5Handle access(checked(H5Pcreate(H5P_FILE_ACCESS)));
  checked(H5Pset_driver(access, driver_.value().id(), nullptr));
  // Nobody else knows the temporary name, and cluster file systems often refuse locks.
  checked(H5Pset_file_locking(access, false, true));
  // Closing then fails while an object is open, where it would be put off silently.
  checked(H5Pset_fclose_degree(access, H5F_CLOSE_SEMI));
  // HDF5 then has checksums on its own records, which lets it look into a damaged file safely.
  if (sealing_ == Sealing::on)
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return access;
}

void Hdf5File::create() {
  driver_.emplace(pending_.emplace(path_));
  temporary_ = pending_->temporary().string();
  const Hdf5Handle creation = creation_properties(H5P_FILE_CREATE);
  if (sealing_ == Sealing::on) checked(H5Pset_userblock(creation, seal_bytes));
  file_.emplace(
      owned(H5Fcreate(temporary().c_str(), H5F_ACC_TRUNC, creation, access_properties())));
}

Hdf5Handle Hdf5File::creation_properties(hid_t object_class) const {
  Hdf5Handle properties(checked(H5Pcreate(object_class)));
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

void Hdf5File::write_attribute(const char* name, hid_t type, const void* value,
                               const std::vector<hsize_t>& shape) const {
  const Hdf5Handle space(
      checked(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr)));
  Hdf5Handle attribute = owned(H5Acreate2(root(), name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, value));
  checked(H5Aclose(attribute.release()));
}

void Hdf5File::write_attribute(const char* name, const std::string& text) const {
  const Hdf5Handle type(checked(H5Tcopy(H5T_C_S1)));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  const char* const characters = text.c_str();
  write_attribute(name, type, static_cast<const void*>(&characters));
}

void Hdf5File::create_group(const char* path) const {
  const Hdf5Handle properties = creation_properties(H5P_GROUP_CREATE);
  checked(
      H5Gclose(owned(H5Gcreate2(root(), path, H5P_DEFAULT, properties, H5P_DEFAULT)).release()));
}

Hdf5Handle Hdf5File::open_dataset(const std::string& path) const {
  return owned(H5Dopen2(root(), path.c_str(), H5P_DEFAULT));
}

Hdf5Handle Hdf5File::create_dataset(const std::string& path, hid_t type,
                                    const std::vector<hsize_t>& shape, hid_t properties) const {
  const Hdf5Handle space(
      checked(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr)));
  const Hdf5Handle link(checked(H5Pcreate(H5P_LINK_CREATE)));
  checked(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  return owned(H5Dcreate2(root(), path.c_str(), type, space, link, properties, H5P_DEFAULT));
}

Hdf5Handle Hdf5File::write_dataset(const std::string& path, hid_t type,
                                   const std::vector<hsize_t>& shape, const void* values) const {
  Hdf5Handle dataset = create_dataset(path, type, shape, creation_properties(H5P_DATASET_CREATE));
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  // Small datasets wait in a buffer, and a destructor could not report that writing it failed.
  checked(H5Dflush(dataset));
  return dataset;
}

void Hdf5File::make_room(const std::string& path, hid_t type, const std::vector<hsize_t>& shape) {
  const Hdf5Handle properties = creation_properties(H5P_DATASET_CREATE);
  checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
  checked(H5Dclose(create_dataset(path, type, shape, properties).release()));
  checked(H5Fclose(file_.value().release()));
  pending_.value().reserve();
}

void Hdf5File::write_shared(const std::string& path, hid_t type, const std::vector<hsize_t>& shape,
                            const Hyperslab& own, const void* values) {
  if (ranks_.size() == 1 || std::ranges::count(shape, 0) > 0)
    return edit([&] { checked(H5Dclose(write_dataset(path, type, shape, values).release())); });
  edit([&] { make_room(path, type, shape); });
  write_collectively(ranks_, {temporary(), path, path_}, type, own, values);
  edit([&] {
    file_.emplace(owned(H5Fopen(temporary().c_str(), H5F_ACC_RDWR, access_properties())));
  });
}

void Hdf5File::publish() {
  together(ranks_, [&] {
    // Each node holds back what it has written.
    if (!file_) return flush_to_disk(temporary());
    checked(H5Fclose(file_->release()));
    if (ranks_.size() > 1) flush_to_disk(temporary());
  });
  if (sealing_ == Sealing::on) seal(temporary(), ranks_);
  edit([&] { pending_.value().publish(); });
}

void Hdf5File::throw_failure() const {
  const bool is_known = driver_ && !driver_->failure().empty();
  throw_cannot_write(path_, is_known ? driver_->failure() : innermost_hdf5_error());
}

}  // namespace meshwave::detail
