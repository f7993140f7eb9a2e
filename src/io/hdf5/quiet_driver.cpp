#include <map>
#include <mutex>

#include <meshwave/io/hdf5/hdf5_file.hpp>

namespace meshwave::detail {
namespace {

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
