#include <charconv>
#include <cmath>
#include <map>
#include <string>
#include <string_view>

#include <meshwave/io/input/checkpoint_input.hpp>
#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/text.hpp>

namespace meshwave::detail {
namespace {

/// "90s", "0.5h", "1h 30m". A bare number is refused, since schedulers disagree on its unit.
std::optional<double> read_duration(const Value& value) {
  if (means_off(value)) return std::nullopt;
  static const std::map<std::string_view, double> units{
      {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string text = value.kind == Value::Kind::text ? lower_case(value.text) : "";
  double seconds = 0;
  for (std::string_view rest = trimmed(text); !rest.empty() && std::isfinite(seconds);) {
    double amount = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), amount);
    rest = trimmed(rest.substr(end - rest.data()));
    const std::string_view name = rest.substr(0, rest.find_first_of(" .0123456789"));
    const auto unit = units.find(name);
    const bool is_valid = error == std::errc() && amount >= 0 && unit != units.end();
    seconds += is_valid ? amount * unit->second : NAN;
    rest = trimmed(rest.substr(name.size()));
  }
  if (seconds <= 0 || !std::isfinite(seconds)) {
    value.refuse_as_not(R"(a time above zero with its unit, such as "90s", "30m" or "23.5h")");
  }
  return seconds;
}

}  // namespace

CheckpointTimes read_checkpoint_times(const Value& section) {
  CheckpointTimes times;
  if (const Value* every = section.find("every")) times.every = read_duration(*every);
  if (const Value* limit = section.find("wall_limit")) times.wall_limit = read_duration(*limit);
  return times;
}

}  // namespace meshwave::detail
