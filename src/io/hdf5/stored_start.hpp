#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/input/value.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

class StoredGrid;

/// A start given as {file = "a.h5", field = "c"}.
struct StoredStart {
  /// The field that it starts.
  std::string name;
  FieldType type = FieldType::real;
  /// An absolute path.
  std::filesystem::path file;
  /// One, or for a vector one for each component.
  std::vector<std::string> datasets;
  /// Starts messages about it.
  std::string where;
  /// Of what is read from the file, and of how. It is the same on every rank, device and mesh.
  std::uint32_t checksum = 0;
  /// One for each dataset.
  std::vector<std::shared_ptr<const StoredGrid>> grids{};

  /// One real part, numbered as for Equation::initial_values, as StoredGrid::read gives it. `mesh`
  /// has the input's box, and any points. Collective.
  /// @throws InputError
  StoredField read(int part, const Mesh& mesh) const;
};

/// The absolute path of a file that an input names. It is sought beside the input and in the
/// working directory, and first where the name was typed.
/// @throws InputError
std::filesystem::path locate(const Value& file, const std::filesystem::path& input_file);

/// Reads the file once, so that a misfit is found before any work. `input_file` is where `initial`
/// was typed, unless that was an argument.
/// @throws InputError
StoredStart read_stored_start(const Value& initial, const Equation& equation,
                              const MeshGeometry& geometry,
                              const std::filesystem::path& input_file);

}  // namespace meshwave::detail
