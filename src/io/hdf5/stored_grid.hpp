// A dataset from any program, as a field on a mesh.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <meshwave/io/hdf5/axis_fit.hpp>
#include <meshwave/io/hdf5/hdf5_reader.hpp>

namespace meshwave::detail {

/// A dataset from any program, as a field in the box of a mesh. docs/reference/input-file.md gives
/// the rules.
class StoredGrid {
 public:
  /// Reads all of it once, piece by piece. `mesh` has lengths, and not edges.
  /// @throws InputError that names the file, if the dataset does not give such a field.
  StoredGrid(std::filesystem::path file, std::string dataset, const MeshGeometry& mesh,
             const GridOptions& options);

  bool is_complex() const { return is_complex_; }
  /// Of its values, its coordinates and the options.
  std::uint32_t checksum() const { return checksum_; }

  /// The real (0) or the imaginary part on a mesh that differs from `mesh` at most in its numbers
  /// of points, so that resample() leads on from it. This rank gets its slab. Collective.
  /// @throws InputError
  StoredField read(int part, const Mesh& mesh) const;

 private:
  std::vector<SampleLines> survey(const Hdf5Reader& reader, bool must_be_finite);
  std::vector<double> read_nearest(int part, const Mesh& mesh) const;
  std::vector<double> read_slab(int part, const std::array<Stretch, 3>& along) const;
  std::vector<double> read_box(int part, const Box& own, const Mesh& mesh) const;

  std::filesystem::path file_;
  std::string dataset_;
  StoredAxes axes_;
  std::vector<AxisFit> fits_;
  /// The first three values that differ.
  std::vector<double> levels_;
  bool is_complex_ = false;
  bool takes_nearest_;
  std::uint32_t checksum_ = 0;
};

}  // namespace meshwave::detail
