#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/group_names.hpp>
#include <meshwave/solvers/scft/space_group.hpp>

namespace meshwave {
namespace {

constexpr int whole = SymmetryOperation::denominator;

/// `first` after `second`.
SymmetryOperation compose(const SymmetryOperation& first, const SymmetryOperation& second) {
  SymmetryOperation both{.rotation = {}};
  for (int i = 0; i < 3; ++i) {
    int shift = first.translation[i];
    for (int k = 0; k < 3; ++k) {
      shift += first.rotation[i][k] * second.translation[k];
      for (int j = 0; j < 3; ++j)
        both.rotation[i][j] += first.rotation[i][k] * second.rotation[k][j];
    }
    both.translation[i] = (shift % whole + whole) % whole;
  }
  return both;
}

bool is_in_range(const SymmetryOperation& operation) {
  constexpr int largest_entry = 100;
  const auto is_small = [](int entry) { return entry >= -largest_entry && entry <= largest_entry; };
  return std::ranges::all_of(operation.rotation,
                             [&](const auto& row) { return std::ranges::all_of(row, is_small); }) &&
         std::ranges::all_of(operation.translation, [](int t) { return t >= 0 && t < whole; });
}

bool form_a_group(const std::set<SymmetryOperation>& operations) {
  if (operations.empty() || !std::ranges::all_of(operations, is_in_range)) return false;
  return std::ranges::all_of(operations, [&](const SymmetryOperation& a) {
    bool has_inverse = false;
    for (const SymmetryOperation& b : operations) {
      const SymmetryOperation product = compose(a, b);
      if (!operations.contains(product)) return false;
      has_inverse |= product == SymmetryOperation{};
    }
    return has_inverse;
  });
}

bool fits(const SymmetryOperation& operation, Extents mesh) {
  for (int i = 0; i < 3; ++i) {
    if (mesh[i] % (whole / std::gcd(operation.translation[i], whole)) != 0) return false;
    for (int j = 0; j < 3; ++j) {
      if (operation.rotation[i][j] * mesh[i] % mesh[j] != 0) return false;
    }
  }
  return true;
}

bool transforms_quickly(std::int64_t length) {
  for (const int factor : {2, 3, 5, 7}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

}  // namespace

Index SymmetryOperation::operator()(Index point, Extents mesh) const {
  const auto along = [&](int i) {
    std::int64_t moved = translation[i] * mesh[i] / whole;
    for (int j = 0; j < 3; ++j) {
      if (rotation[i][j] == 0) continue;
      moved +=
          point[j] * (mesh[i] == mesh[j] ? rotation[i][j] : rotation[i][j] * mesh[i] / mesh[j]);
    }
    moved %= mesh[i];
    return moved < 0 ? moved + mesh[i] : moved;
  };
  return {along(0), along(1), along(2)};
}

SpaceGroup::SpaceGroup(std::string_view name, int dimension) : name_(name) {
  if (dimension < 1 || dimension > 3) {
    throw InputError(fmt::format("A group has 1, 2 or 3 dimensions, not {}.", dimension));
  }
  for (const SymmetryOperation& operation : detail::operations_of_group(name, dimension)) {
    if (std::ranges::count(operations_, operation) == 0) operations_.push_back(operation);
  }
}

SpaceGroup::SpaceGroup(std::string name, std::vector<SymmetryOperation> operations)
    : name_(std::move(name)), operations_(std::move(operations)) {
  const std::set<SymmetryOperation> distinct(operations_.begin(), operations_.end());
  if (distinct.size() != operations_.size() || !form_a_group(distinct)) {
    throw InputError(fmt::format(
        "The operations of \"{}\" are no group. List each once, with all products and inverses.",
        name_));
  }
  const auto identity = std::ranges::find(operations_, SymmetryOperation{});
  std::rotate(operations_.begin(), identity, identity + 1);
}

std::vector<std::string> SpaceGroup::names(int dimension) { return detail::group_names(dimension); }

void SpaceGroup::require_fit(Extents mesh) const {
  if (std::ranges::all_of(operations_, [&](auto& each) { return fits(each, mesh); })) return;
  throw InputError(fmt::format("The group {} does not map a mesh of {} points onto itself. Try {}.",
                               name_, to_string(mesh), to_string(fitting_mesh(mesh))));
}

void SpaceGroup::require_fit(const UnitCell& cell) const {
  const Matrix3 metric = cell.wave_metric();
  for (const SymmetryOperation& operation : operations_) {
    for (int entry = 0; entry < 9; ++entry) {
      const int i = entry / 3;
      const int j = entry % 3;
      double rotated = 0;
      for (int k = 0; k < 9; ++k) {
        rotated +=
            operation.rotation[i][k / 3] * metric[k / 3][k % 3] * operation.rotation[j][k % 3];
      }
      if (std::abs(rotated - metric[i][j]) <= 1e-6 * std::sqrt(metric[i][i] * metric[j][j]))
        continue;
      throw InputError(fmt::format(
          "The {} cell ({}) lacks the symmetry of the group {}. Use that group's own lattice.",
          to_string(cell.lattice()), fmt::join(cell.parameters(), ", "), name_));
    }
  }
}

Extents SpaceGroup::fitting_mesh(Extents least) const {
  std::array<std::int64_t, 3> points{least.x, least.y, least.z};
  std::array<std::int64_t, 3> unit{1, 1, 1};
  // Axes that turn into each other get equal meshes. A second round passes that on to a third axis.
  for (int round = 0; round < 2; ++round) {
    for (const SymmetryOperation& operation : operations_) {
      for (int i = 0; i < 3; ++i) {
        unit[i] = std::lcm(unit[i], whole / std::gcd(operation.translation[i], whole));
        for (int j = 0; j < 3; ++j) {
          if (operation.rotation[i][j] == 0) continue;
          points[i] = points[j] = std::max(points[i], points[j]);
          unit[i] = unit[j] = std::lcm(unit[i], unit[j]);
        }
      }
    }
  }
  for (int i = 0; i < 3; ++i) {
    points[i] = detail::round_up(std::max<std::int64_t>(points[i], 1), unit[i]);
    while (!transforms_quickly(points[i])) points[i] += unit[i];
  }
  return {points[0], points[1], points[2]};
}

}  // namespace meshwave
