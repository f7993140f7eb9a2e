#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include <meshwave/io/input/boundary_input.hpp>
#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/text.hpp>

namespace meshwave::detail {
namespace {

constexpr std::string_view no_wall_values =
    "a wall takes no value: the field is zero there (\"dirichlet\") or its slope is (\"neumann\"). "
    "For other values, solve for the difference from a profile that has them, such as "
    "T - (1 - y) for T = 1 at y = 0 and T = 0 at y = 1.";
constexpr std::string_view no_unlike_ends =
    "both ends of an axis have the same condition. For a zero value at one and a zero slope at the "
    "other, double the box, mirror the start in its middle, and use \"dirichlet\".";

/// Why a condition that other programs have is not one of ours, or nothing.
std::string_view advice_for_condition(std::string word) {
  std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == ' '; });
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
  };
  if (word.find_first_of("0123456789=(") != std::string::npos) return no_wall_values;
  if (is_any({"noslip", "rigid"})) {
    return "sine and cosine series cannot hold no-slip walls. Use \"neumann\", which for a vector "
           "is free slip, perhaps with a drag term that acts only near the walls.";
  }
  if (is_any({"robin", "mixed"})) {
    return "sine and cosine series cannot hold a mixed (Robin) condition. Use \"neumann\", and put "
           "the flux into rhs as a source in a thin layer at the wall.";
  }
  if (is_any({"open", "inflow", "outflow", "absorbing"})) {
    return "there are no open boundaries. Use a larger box, with a term that damps the field near "
           "its edges.";
  }
  if (is_any({"freeslip", "stressfree", "slip", "noflux", "reflecting", "insulating"})) {
    return "this condition is called \"neumann\".";
  }
  return {};
}

Boundary as_boundary(const Value& value) {
  if (value.kind == Value::Kind::list) value.refuse(no_unlike_ends);
  if (value.kind != Value::Kind::text && value.kind != Value::Kind::boolean) {
    value.refuse(no_wall_values);
  }
  if (const auto advice = advice_for_condition(lower_case(value.text)); !advice.empty()) {
    value.refuse(advice);
  }
  const std::string word = as_choice(value, {"periodic", "neumann", "dirichlet"});
  return word == "neumann"     ? Boundary::neumann
         : word == "dirichlet" ? Boundary::dirichlet
                               : Boundary::periodic;
}

/// What a list or table says of each axis. One value serves them all.
std::vector<std::optional<Value>> by_axis(const Value& value, std::size_t axes) {
  if (value.kind != Value::Kind::table) {
    const std::vector<Value> items = as_per_axis(value, axes);
    return {items.begin(), items.end()};
  }
  std::vector<std::optional<Value>> items(axes);
  for (const Value& entry : value.children) {
    const std::size_t axis =
        entry.name.size() == 1 ? std::string_view("xyz").find(entry.name) : std::string::npos;
    if (axis == std::string::npos) {
      entry.refuse(
          fmt::format("the keys here are the axes, as in {{y = \"dirichlet\"}}. Both ends "
                      "of an axis are alike, and {}",
                      no_wall_values));
    }
    if (axis >= axes) entry.refuse(fmt::format("the mesh has no {} axis.", entry.name));
    items[axis] = entry;
  }
  return items;
}

}  // namespace

std::vector<Boundary> read_mesh_boundary(const Value& value, std::size_t axes) {
  std::vector<Boundary> boundary;
  for (const std::optional<Value>& item : by_axis(value, axes)) {
    boundary.push_back(item ? as_boundary(*item) : Boundary::periodic);
  }
  return boundary;
}

std::array<std::vector<Boundary>, 3> read_field_boundary(const Value& value,
                                                         const MeshGeometry& geometry,
                                                         bool is_vector) {
  const std::vector<Boundary>& of_mesh = geometry.boundary;
  const bool is_for_walls_only =
      value.kind == Value::Kind::text &&
      std::ranges::count(of_mesh, Boundary::periodic) < std::ssize(of_mesh);
  const std::vector<std::optional<Value>> items = by_axis(value, of_mesh.size());
  std::array<std::vector<Boundary>, 3> boundary;
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    const std::optional<Value>& item = items[axis];
    if (!item || (is_for_walls_only && of_mesh[axis] == Boundary::periodic)) continue;
    for (const Value& each : is_vector ? as_list(*item) : std::vector{*item}) {
      boundary.at(axis).push_back(as_boundary(each));
    }
  }
  return boundary;
}

}  // namespace meshwave::detail
