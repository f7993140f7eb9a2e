#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <hdf5.h>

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

/// A dataset that has its room on the disk, in a file that nobody has open.
struct SharedDataset {
  std::filesystem::path file;
  std::string path;
  /// What messages call the file.
  std::filesystem::path shown_as;
};

/// Has each rank write its part, through parallel HDF5. Collective.
/// @throws IoError on all ranks.
void write_collectively(const Communicator& ranks, const SharedDataset& dataset, hid_t type,
                        const Hyperslab& own, const void* values);

}  // namespace meshwave::detail
