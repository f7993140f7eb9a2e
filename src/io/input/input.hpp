// What an input for equations in time says. docs/reference/input-file.md gives the format.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input/dataset.hpp>
#include <meshwave/io/input/settings.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

enum class Precision { float64, float32 };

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

/// A start given as {file = "a.h5", field = "c"}.
struct StoredStart {
  /// The field that it starts.
  std::string name{};
  FieldType type = FieldType::real;
  /// An absolute path.
  std::filesystem::path file{};
  /// One, or for a vector one for each component.
  std::vector<std::string> datasets{};
  GridOptions options{};
  /// Starts messages about it.
  std::string where{};

  // The rest is filled when the file is opened.
  /// Of what is read from the file, and of how. It is the same on every rank, device and mesh.
  std::uint32_t checksum = 0;
  /// One real part, numbered as for Equation::initial_values, as StoredGrid::read gives it. `mesh`
  /// has the input's box, and any points. It is collective, and throws InputError.
  std::function<StoredField(int part, const Mesh& mesh)> read{};
};

/// An input file with its overrides, read and checked. The solver checks its names and formulas.
struct Input : CommonInput {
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
  /// The fields that snapshots hold.
  std::vector<std::string> saved_fields;
  bool saves_spectra = false;

  bool has_auto_shape() const { return std::ranges::count(auto_axes, true) > 0; }
};

/// It gives about five digits.
inline constexpr double default_tolerance = 1e-5;

const schema::Format& pde_format();

/// As read_pde_input(), but it opens none of the files that the keys name.
Input read_pde_keys(const Document& document);

/// The words that an input file has for these.
std::string input_name(Precision precision);
std::string input_name(Method method);

/// What a field is stored as: `name`, or for a vector one name for each component. The solver has
/// a dot before the axis, and files have an underscore.
std::vector<std::string> component_names(const std::string& name, FieldType type, std::size_t axes,
                                         char separator);

}  // namespace meshwave::detail
