#include <cmath>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/console.hpp>

namespace meshwave::cli {

void print_json(const Json& object) {
  // A file name need not be UTF-8, but JSON must.
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

// A log that cannot be written is no reason to end a run, so these two do not throw.
void print_warning(std::string_view warning) {
  std::fputs(fmt::format("warning: {}\n", warning).c_str(), stderr);
}

void print_error(std::string_view error) {
  std::fputs(fmt::format("error: {}\n", error).c_str(), stderr);
}

Json json_triple(Dim3 shape) { return Json::array({shape.x, shape.y, shape.z}); }

std::string format_shape(Dim3 shape) { return to_string(Extents{shape.x, shape.y, shape.z}); }

std::string format_bytes(std::size_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (amount < 1024) return fmt::format("{:.1f} {}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.1f} TiB", amount);
}

std::string format_duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.{}f} s", seconds, seconds < 0.995 ? 2 : 1);
  const long long whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace meshwave::cli
