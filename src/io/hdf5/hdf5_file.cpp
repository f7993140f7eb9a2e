// The calls to HDF5 that make a file, and the driver that hides failed writes from it.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <numeric>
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

/// MPI counts in `int`, so anything longer is written in pieces.
constexpr hsize_t most_bytes_at_once = hsize_t{1} << 30;

/// Makes one list of properties open a file on all ranks, and the other write to it collectively.
bool set_parallel([[maybe_unused]] const Communicator& ranks, [[maybe_unused]] hid_t access,
                  [[maybe_unused]] hid_t transfer) {
#if MESHWAVE_HAS_MPI
  return H5Pset_fapl_mpio(access, mpi_handle(ranks), MPI_INFO_NULL) >= 0 &&
         H5Pset_all_coll_metadata_ops(access, true) >= 0 &&
         H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE) >= 0;
#else
  return false;
#endif
}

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

/// HDF5 hands a driver's functions nothing of their owner's but its identifier.
struct DriverRegistry {
  std::mutex mutex;
  std::map<hid_t, QuietDriver*> by_id;
};

DriverRegistry& drivers() {
  static DriverRegistry all;
  return all;
}

}  // namespace

Hyperslab Hyperslab::of(const Box& box, int axes) {
  Hyperslab part;
  for (int axis = axes - 1; axis >= 0; --axis) {
    part.start.push_back(box.first[axis]);
    part.count.push_back(box.empty() ? 0 : box.extents[axis]);
  }
  return part;
}

hsize_t Hyperslab::size() const {
  return std::reduce(count.begin(), count.end(), hsize_t{1}, std::multiplies());
}

Hyperslab Hyperslab::with_components(hsize_t components) const {
  Hyperslab wider = *this;
  wider.start.push_back(0);
  wider.count.push_back(components);
  return wider;
}

std::vector<Hyperslab> Hyperslab::pieces(hsize_t most_values) const {
  if (size() <= most_values) return {*this};
  const auto axis = std::ranges::find_if(count, [](hsize_t n) { return n > 1; }) - count.begin();
  const hsize_t layers = std::max<hsize_t>(most_values / (size() / count[axis]), 1);
  std::vector<Hyperslab> all;
  for (hsize_t done = 0; done < count[axis]; done += layers) {
    Hyperslab part = *this;
    part.start[axis] += done;
    part.count[axis] = std::min(layers, count[axis] - done);
    std::ranges::move(part.pieces(most_values), std::back_inserter(all));
  }
  return all;
}

hid_t Hyperslab::select_in(hid_t space) const {
  const herr_t result = size() == 0 ? H5Sselect_none(space)
                                    : H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(),
                                                          nullptr, count.data(), nullptr);
  if (result < 0) return H5I_INVALID_HID;
  return size() == 0 ? H5Scopy(space)
                     : H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr);
}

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

Hdf5File::Hdf5File(std::filesystem::path path, Communicator ranks, Checksum checksum)
    : path_(std::move(path)), ranks_(std::move(ranks)), checksum_(checksum) {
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
  if (checksum_ == Checksum::on)
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return access;
}

void Hdf5File::create() {
  driver_.emplace(pending_.emplace(path_));
  temporary_ = pending_->temporary().string();
  const Hdf5Handle creation = creation_properties(H5P_FILE_CREATE);
  if (checksum_ == Checksum::on) checked(H5Pset_userblock(creation, checksum_block_bytes));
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

void Hdf5File::fill_collectively(const std::string& path, hid_t type, const Hyperslab& own,
                                 const void* values) const {
  // The ranks agree after each call that may fail, since closing the file needs them all.
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  const Hdf5Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  together(ranks_, [&] { checked(set_parallel(ranks_, access, transfer) ? 0 : -1); });
  std::optional<Hdf5Handle> file;
  std::optional<Hdf5Handle> target;
  together(ranks_, [&] {
    file.emplace(checked(H5Fopen(temporary_.c_str(), H5F_ACC_RDWR, access)));
    target.emplace(checked(H5Dopen2(*file, path.c_str(), H5P_DEFAULT)));
  });

  const std::size_t value_bytes = H5Tget_size(type);
  std::vector<Hyperslab> pieces = own.pieces(most_bytes_at_once / value_bytes);
  pieces.resize(std::ranges::max(all_gather(ranks_, pieces.size())), Hyperslab{{0}, {0}});
  // HDF5 wants an address even from a rank that has no values.
  const auto* next = static_cast<const std::byte*>(values != nullptr ? values : &value_bytes);
  for (const Hyperslab& piece : pieces) {
    together(ranks_, [&] {
      const Hdf5Handle in_file(checked(H5Dget_space(*target)));
      const Hdf5Handle in_memory(checked(piece.select_in(in_file)));
      checked(H5Dwrite(*target, type, in_memory, in_file, transfer, next));
    });
    next += piece.size() * value_bytes;
  }
  together(ranks_, [&] { checked(H5Dclose(target->release())); });
  together(ranks_, [&] { checked(H5Fclose(file->release())); });
}

void Hdf5File::write_shared(const std::string& path, hid_t type, const std::vector<hsize_t>& shape,
                            const Hyperslab& own, const void* values) {
  if (ranks_.size() == 1 || std::ranges::count(shape, 0) > 0)
    return edit([&] { checked(H5Dclose(write_dataset(path, type, shape, values).release())); });
  edit([&] { make_room(path, type, shape); });
  fill_collectively(path, type, own, values);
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
  // Other threads may use HDF5 while this one waits for the disk.
  driver_.reset();
  silence_.reset();
  if (checksum_ == Checksum::on) write_checksum(temporary(), ranks_);
  edit([&] { pending_.value().publish(); });
}

void Hdf5File::throw_failure() const {
  const bool is_known = driver_ && !driver_->failure().empty();
  throw_cannot_write(path_, is_known ? driver_->failure() : innermost_hdf5_error());
}

template <auto Member, class... Arguments>
herr_t QuietDriver::quietly(H5FD_t* file, Arguments... arguments) {
  QuietDriver* driver = nullptr;
  {
    const std::scoped_lock lock(drivers().mutex);
    const auto found = drivers().by_id.find(file->driver_id);
    if (found == drivers().by_id.end()) return -1;
    driver = found->second;
  }
  if ((driver->usual_.*Member)(file, arguments...) < 0 && driver->failure_.empty()) {
    driver->failure_ = innermost_hdf5_error();
  }
  return 0;
}

QuietDriver::QuietDriver(const PendingFile& file) {
  const auto require = [&](bool is_done) {
    if (!is_done) throw_cannot_write(file.target(), innermost_hdf5_error());
  };
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  require(access >= 0 && H5Pset_fapl_sec2(access) >= 0);
  H5FD_t* const sample = H5FDopen(
      file.temporary().c_str(), H5F_ACC_RDWR | H5F_ACC_CREAT | H5F_ACC_TRUNC, access, HADDR_UNDEF);
  require(sample != nullptr);
  usual_ = *sample->cls;
  require(H5FDclose(sample) >= 0);

  H5FD_class_t quiet = usual_;
  // That would end the usual driver's life along with this one's.
  quiet.terminate = nullptr;
  quiet.write = quietly<&H5FD_class_t::write>;
  quiet.truncate = quietly<&H5FD_class_t::truncate>;
  quiet.close = quietly<&H5FD_class_t::close>;
  id_ = H5FDregister(&quiet);
  require(id_ >= 0);
  const std::scoped_lock lock(drivers().mutex);
  drivers().by_id[id_] = this;
}

QuietDriver::~QuietDriver() {
  {
    const std::scoped_lock lock(drivers().mutex);
    drivers().by_id.erase(id_);
  }
  H5FDunregister(id_);
}

}  // namespace meshwave::detail
