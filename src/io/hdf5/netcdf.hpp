// run.nc: the snapshots and diagnostics of a run or a scan, as one NetCDF-4 file.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <meshwave/io/input/families.hpp>
#include <meshwave/solvers/pde/field_parts.hpp>

namespace meshwave::detail {

/// What one run has written so far.
struct RunOutput {
  std::vector<std::filesystem::path> snapshots;
  std::vector<double> times;
  /// Those of diagnostics.csv, with the times first; or none.
  std::vector<std::vector<double>> columns;
  /// Whether its last row is final.
  bool has_result = true;
};

struct NetcdfContents {
  struct Dimension {
    std::string name;
    std::vector<double> values;
    bool is_whole = false;
  };

  /// Those of a scan. There is a run for each combination, with the last running fastest.
  std::vector<Dimension> scanned;
  std::vector<RunOutput> runs;
  std::vector<FieldPart> parts;
  std::vector<std::string> diagnostics;
  Families families;
  bool is_single = false;
  std::string input;
  std::string status;
  /// Gives the real (0) or imaginary part of a snapshot's field on more points, x fastest.
  std::function<std::vector<double>(const std::filesystem::path&, const FieldPart&, int part,
                                    const std::vector<std::int64_t>& shape)>
      refined;
};

/// Not collective. The snapshots lie in or below the file's own folder.
/// @throws IoError
void write_netcdf(const std::filesystem::path& path, const NetcdfContents& contents);

}  // namespace meshwave::detail
