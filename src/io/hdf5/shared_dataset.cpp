#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include <meshwave/io/hdf5/hdf5_file.hpp>
#include <meshwave/io/hdf5/shared_dataset.hpp>
#include <meshwave/mesh/collectives.hpp>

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

void write_collectively(const Communicator& ranks, const SharedDataset& dataset, hid_t type,
                        const Hyperslab& own, const void* values) {
  const auto checked = [&](auto result) {
    if (result < 0) throw_cannot_write(dataset.shown_as, innermost_hdf5_error());
    return result;
  };
  // The ranks agree after each call that may fail, since closing the file needs them all.
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  const Hdf5Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  together(ranks, [&] { checked(set_parallel(ranks, access, transfer) ? 0 : -1); });
  std::optional<Hdf5Handle> file;
  std::optional<Hdf5Handle> target;
  together(ranks, [&] {
    file.emplace(checked(H5Fopen(dataset.file.c_str(), H5F_ACC_RDWR, access)));
    target.emplace(checked(H5Dopen2(*file, dataset.path.c_str(), H5P_DEFAULT)));
  });

  const std::size_t value_bytes = H5Tget_size(type);
  std::vector<Hyperslab> pieces = own.pieces(most_bytes_at_once / value_bytes);
  pieces.resize(std::ranges::max(all_gather(ranks, pieces.size())), Hyperslab{{0}, {0}});
  // HDF5 wants an address even from a rank that has no values.
  const auto* next = static_cast<const std::byte*>(values != nullptr ? values : &value_bytes);
  for (const Hyperslab& piece : pieces) {
    together(ranks, [&] {
      const Hdf5Handle in_file(checked(H5Dget_space(*target)));
      const Hdf5Handle in_memory(checked(piece.select_in(in_file)));
      checked(H5Dwrite(*target, type, in_memory, in_file, transfer, next));
    });
    next += piece.size() * value_bytes;
  }
  together(ranks, [&] { checked(H5Dclose(target->release())); });
  together(ranks, [&] { checked(H5Fclose(file->release())); });
}

}  // namespace meshwave::detail
