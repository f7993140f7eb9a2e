// What run.nc is to hold, from an input and the folders of its runs.

#pragma once

#include <filesystem>
#include <vector>

#include <meshwave/io/hdf5/netcdf.hpp>
#include <meshwave/io/input/input.hpp>

namespace meshwave::detail {

/// All but the runs and the status.
NetcdfContents netcdf_contents_of(const Input& input, std::vector<FieldPart> saved);

/// What the run in a folder has written, if its snapshots have these times.
RunOutput output_in(const std::filesystem::path& folder, std::vector<double> snapshot_times,
                    bool has_result);

}  // namespace meshwave::detail
