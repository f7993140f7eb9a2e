// Writes HDF5 files from one rank or many, and turns every failure into an exception.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/hdf5/hdf5_turn.hpp>
#include <meshwave/io/pending_file.hpp>
#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/communicator.hpp>

namespace meshwave::detail {

/// A rectangular part of a dataset. Like all shapes in HDF5, it has the slowest axis first.
struct Hyperslab {
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;

  /// A box of points in a dataset of so many axes.
  static Hyperslab of(const Box& box, int axes);

  hsize_t size() const;
  /// With one more axis, the fastest, and all of it.
  Hyperslab with_components(hsize_t components) const;
  /// Parts of at most so many values, which follow each other in memory.
  std::vector<Hyperslab> pieces(hsize_t most_values) const;

  /// Selects it in a dataset's space, and returns a new space for its values in memory; or a
  /// negative identifier if HDF5 fails.
  hid_t select_in(hid_t space) const;
};

/// Owns an HDF5 identifier of any kind.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(other.release()) {}
  Hdf5Handle& operator=(Hdf5Handle&&) = delete;
  ~Hdf5Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// Keeps HDF5 from printing its errors for a while, then leaves it as the host program had set it.
/// It holds the thread's Hdf5Turn too.
class Hdf5Silence {
 public:
  Hdf5Silence();
  Hdf5Silence(const Hdf5Silence&) = delete;
  Hdf5Silence& operator=(const Hdf5Silence&) = delete;
  ~Hdf5Silence();

 private:
  Hdf5Turn turn_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// The innermost entry of HDF5's error stack, or only the system's words where it quotes them.
std::string innermost_hdf5_error();

/// The compound {r, i} of two of `real_type`, which h5py reads as a complex number; or a negative
/// identifier if HDF5 fails.
hid_t create_complex_type(hid_t real_type);

/// HDF5's usual way to the disk, except that HDF5 is not told of a failed write. It would keep such
/// a file half closed, and crash on it when the program exits.
class QuietDriver {
 public:
  /// Creates `file`, to learn the usual driver from it.
  explicit QuietDriver(const PendingFile& file);
  QuietDriver(const QuietDriver&) = delete;
  QuietDriver& operator=(const QuietDriver&) = delete;
  ~QuietDriver();

  hid_t id() const { return id_; }
  /// The cause of the first write that failed, or else empty.
  const std::string& failure() const { return failure_; }

 private:
  template <auto Member, class... Arguments>
  static herr_t quietly(H5FD_t* file, Arguments... arguments);

  H5FD_class_t usual_{};
  hid_t id_ = H5I_INVALID_HID;
  std::string failure_;
};

/// A new HDF5 file, which appears under its name only once it is whole. It holds no time stamps,
/// so equal contents give equal bytes. Every member throws IoError if HDF5 fails.
///
/// Among several ranks, the first alone makes the file's structure, and the file is open on all
/// only while they fill a dataset. So a full disk never stops HDF5 halfway through a collective
/// call, which would leave the other ranks waiting.
class Hdf5File {
 public:
  /// Collective, as are the next three. They throw on all ranks together.
  Hdf5File(std::filesystem::path path, Communicator ranks, Checksum checksum = Checksum::off);

  /// Has the first rank make `changes`, which must leave no handle into the file.
  void edit(const std::function<void()>& changes) const;
  /// Adds a dataset, of which each rank has its `own` part.
  void write_shared(const std::string& path, hid_t type, const std::vector<hsize_t>& shape,
                    const Hyperslab& own, const void* values);
  /// Closes the file and gives it its name.
  void publish();

  const Communicator& ranks() const { return ranks_; }

  // These are for use within edit().
  hid_t root() const { return file_.value(); }
  Hdf5Handle open_dataset(const std::string& path) const;
  /// Adds an attribute to the root group. Without a shape, it is a scalar.
  void write_attribute(const char* name, hid_t type, const void* value,
                       const std::vector<hsize_t>& shape = {}) const;
  /// In UTF-8 and of variable length, which h5py reads as a string.
  void write_attribute(const char* name, const std::string& text) const;
  void create_group(const char* path) const;
  /// `shape` has the slowest axis first.
  Hdf5Handle write_dataset(const std::string& path, hid_t type, const std::vector<hsize_t>& shape,
                           const void* values) const;

  Hdf5Handle creation_properties(hid_t object_class) const;
  Hdf5Handle create_dataset(const std::string& path, hid_t type, const std::vector<hsize_t>& shape,
                            hid_t properties) const;

  /// A new identifier, which is closed even if an earlier write turns out to have failed.
  Hdf5Handle owned(hid_t id) const {
    Hdf5Handle handle(id);
    checked(id);
    return handle;
  }
  /// The result of a call to HDF5, unless that reports a failure.
  template <class Result>
  Result checked(Result result) const {
    if (result < 0 || (driver_ && !driver_->failure().empty())) throw_failure();
    return result;
  }

 private:
  [[noreturn]] void throw_failure() const;
  Hdf5Handle access_properties() const;
  void create();
  /// Adds a dataset without its values, and closes the file.
  void make_room(const std::string& path, hid_t type, const std::vector<hsize_t>& shape);
  /// Has each rank write its part of such a dataset, through parallel HDF5.
  void fill_collectively(const std::string& path, hid_t type, const Hyperslab& own,
                         const void* values) const;
  std::filesystem::path temporary() const { return temporary_; }

  std::optional<Hdf5Silence> silence_{std::in_place};
  std::filesystem::path path_;
  Communicator ranks_;
  Checksum checksum_;
  std::string temporary_;
  /// Only the first rank has these three.
  std::optional<PendingFile> pending_;
  std::optional<QuietDriver> driver_;
  std::optional<Hdf5Handle> file_;
};

}  // namespace meshwave::detail
