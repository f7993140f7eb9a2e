#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <meshwave/io/picture/canvas.hpp>

namespace meshwave::detail {

/// The file appears only when whole. It records `title`, and that meshwave wrote it.
/// @throws IoError
void write_png(const std::filesystem::path& path, const Canvas& canvas, std::string title);

/// Its title, if write_png wrote this file.
std::optional<std::string> own_png_title(const std::filesystem::path& path);

}  // namespace meshwave::detail
