#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/io/hdf5/stored_start.hpp>
#include <meshwave/io/input/checkpoint_input.hpp>
#include <meshwave/io/input/document.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

enum class Precision { float32, float64 };

/// When a run steps, and when it writes.
struct Timing {
  double start = 0;
  double end = 0;
  /// With error control, the first, or 0 if none is given.
  double step = 0;
  std::optional<double> snapshot_every{};
  std::optional<double> diagnostics_every{};
  /// Under error control.
  std::optional<double> longest_step{};
};

/// An input file with its overrides, read and checked. The solver checks its names and formulas.
struct Input {
  /// Along an axis whose shape is "auto", it has the fewest points.
  MeshGeometry geometry;
  std::vector<bool> auto_axes;
  /// Whether a mesh that is too coarse fails the run.
  bool checks_mesh = true;
  /// Starts messages about the mesh as a whole.
  std::string geometry_where;
  /// Without its stored starts, which need the mesh.
  PdeProblem problem;
  std::vector<StoredStart> stored_starts;
  Timing timing;
  Precision precision = Precision::float64;
  Execution execution;
  CheckpointTimes checkpoint;
  std::filesystem::path directory;
  /// The fields that snapshots hold.
  std::vector<std::string> saved_fields;
  bool saves_spectra = false;
  bool draws_images = true;
  /// An input file that asks for the same run without overrides.
  std::string text;

  bool has_auto_shape() const { return std::ranges::count(auto_axes, true) > 0; }
};

/// It gives about five digits.
inline constexpr double default_tolerance = 1e-5;

/// docs/input-file.md gives the format.
/// @throws InputError with the file and line, or the argument, at fault.
Input read_pde_input(const Document& document);
/// The same for `text`, the contents of `file`.
Input parse_input(std::string_view text, const std::filesystem::path& file,
                  const std::vector<Override>& overrides = {});
Input read_input(const std::filesystem::path& file, const std::vector<Override>& overrides = {});

/// The words that an input file has for these.
std::string input_name(Precision precision);
std::string input_name(Method method);

}  // namespace meshwave::detail
