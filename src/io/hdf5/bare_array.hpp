// Files that hold one array and nothing else: NumPy's .npy, and PNG.
#pragma once

#include <filesystem>

#include <meshwave/io/hdf5/hdf5_file.hpp>

namespace meshwave::detail {

/// By their first bytes.
bool is_picture(const std::filesystem::path& file);
bool is_bare_array(const std::filesystem::path& file);

/// What such a file calls its array.
inline constexpr const char* bare_array_name = "values";

/// An HDF5 file in memory that holds that array, with its indices labelled z, y and x.
/// @throws InputError that does not name the file.
Hdf5Handle open_bare_array(const std::filesystem::path& file);

}  // namespace meshwave::detail
