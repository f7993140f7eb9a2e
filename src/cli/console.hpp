#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json_fwd.hpp>

#include <meshwave/mesh/launch/launch_plan.hpp>

namespace meshwave::cli {

using Json = nlohmann::ordered_json;

/// Opens /dev/null on each of the three standard descriptors that is closed, so that no output file
/// takes its place and gets the messages. False if that fails.
bool fill_standard_descriptors();

/// As fmt::print to standard error. A log that cannot be written is no reason to lose a run, so
/// nothing here that prints to it throws.
template <class... Values>
void tell(fmt::format_string<Values...> format, Values&&... values) {
  std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stderr);
}

/// To standard output, with numbers that read back to the same bits.
void print_json(const Json& object);
/// To standard error. Only the first rank prints these two.
void print_warning(std::string_view warning);
void print_error(std::string_view error);
void print_error_of_this_rank(std::string_view error);

/// " on each of 4 ranks", or nothing for a process alone.
std::string on_each_rank();

/// [x, y, z]
Json json_triple(Dim3 shape);

/// "32 x 8", without trailing ones.
std::string format_shape(Dim3 shape);
/// "12.5 MiB"
std::string format_bytes(std::size_t bytes);
/// "0.31 s", "42 s", "3 min 05 s" or "2 h 10 min".
std::string format_duration(double seconds);

}  // namespace meshwave::cli
