#include <cmath>
#include <cstdio>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <meshwave/cli/console.hpp>
#include <meshwave/cli/job.hpp>

namespace meshwave::cli {

bool fill_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) != descriptor) return false;
  }
  return true;
}

void print_json(const Json& object) {
  // A file name need not be UTF-8, but JSON must.
  std::puts(object.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

void print_warning(std::string_view warning) {
  if (is_first_rank()) tell("warning: {}\n", warning);
}

void print_error(std::string_view error) {
  if (is_first_rank()) print_error_of_this_rank(error);
}

void print_error_of_this_rank(std::string_view error) {
  const std::string place = is_first_rank() ? "" : fmt::format("on rank {}: ", job_ranks().rank());
  tell("error: {}{}\n", place, error);
}

std::string on_each_rank() {
  return job_ranks().size() > 1 ? fmt::format(" on each of {} ranks", job_ranks().size()) : "";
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
