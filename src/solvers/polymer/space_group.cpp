// Groups by PSCF's names, from spglib, and their action on meshes and cells.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/scft/space_group.hpp>

extern "C" {
#include <spglib.h>
}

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

/// spglib numbers every setting of every space group by its Hall symbol.
using HallNumbers = std::map<std::string, int, std::less<>>;

/// "P 4_2/m n m" becomes "P_42%m_n_m".
std::string as_pscf_writes(const std::string& symbol) {
  std::istringstream words(symbol);
  std::string name;
  for (std::string word; words >> word;) {
    std::erase(word, '_');
    name += (name.empty() ? "" : "_") + word;
  }
  std::ranges::replace(name, '/', '%');
  return name;
}

HallNumbers space_groups() {
  // The names that groups with a double glide had before 1992.
  HallNumbers numbers{{"A_b_m_2", 191}, {"A_b_a_2", 203},   {"C_m_c_a", 304},
                      {"C_m_m_a", 316}, {"C_c_c_a:1", 322}, {"C_c_c_a:2", 323}};
  constexpr int settings = 530;
  for (int hall = 1; hall <= settings; ++hall) {
    const SpglibSpacegroupType type = spg_get_spacegroup_type(hall);
    const std::string choice = type.choice;
    std::istringstream symbols(fmt::format("{}={}", type.international_full, type.international));
    for (std::string symbol; std::getline(symbols, symbol, '=');) {
      numbers.try_emplace(as_pscf_writes(symbol), hall);
      if (choice == "1" || choice == "2" || choice == "H" || choice == "R") {
        numbers.try_emplace(as_pscf_writes(symbol) + ":" + choice, hall);
      }
    }
  }
  return numbers;
}

/// A plane or line group is the part of a space group that acts on the first axes.
const HallNumbers& groups_of(int dimension) {
  static const HallNumbers lines{{"P_1", 1}, {"P_-1", 2}};
  static const HallNumbers planes{
      {"p_1", 1},       {"p_2", 4},       {"p_m", 20},      {"p_g", 27},      {"c_m", 37},
      {"p_2_m_m", 125}, {"p_2_m_g", 137}, {"p_2_g_g", 161}, {"c_2_m_m", 173}, {"p_4", 349},
      {"p_4_m_m", 376}, {"p_4_g_m", 377}, {"p_3", 430},     {"p_3_m_1", 446}, {"p_3_1_m", 447},
      {"p_6", 462},     {"p_6_m_m", 477}};
  if (dimension < 3) return dimension == 1 ? lines : planes;
  static const HallNumbers spaces = space_groups();
  return spaces;
}

/// "Ia-3d" finds "I_a_-3_d".
std::string suggestion_for(std::string_view typed, int dimension) {
  const auto squeezed = [](std::string_view name) {
    std::string letters;
    for (const char c : name) {
      if (c != '_' && c != ' ') letters += c == '/' ? '%' : static_cast<char>(c | 0x20);
    }
    return letters;
  };
  const std::vector<std::string> names = SpaceGroup::names(dimension);
  for (const std::string& name : names) {
    if (squeezed(name) == squeezed(typed)) return fmt::format(" Did you mean \"{}\"?", name);
  }
  return detail::did_you_mean(typed, names);
}

std::vector<SymmetryOperation> operations_of_group(std::string_view name, int dimension) {
  if (name == "I") return {SymmetryOperation{}};
  const auto found = groups_of(dimension).find(name);
  if (found == groups_of(dimension).end()) {
    constexpr std::array examples{"P_-1", "p_6_m_m", "I_a_-3_d, P_42%m_n_m or F_d_-3_m:2"};
    throw InputError(fmt::format("There is no {}D group \"{}\". Names look like {}.{}", dimension,
                                 name, examples.at(dimension - 1),
                                 suggestion_for(name, dimension)));
  }

  constexpr int most_operations = 192;
  int rotations[most_operations][3][3];
  double translations[most_operations][3];
  std::vector<SymmetryOperation> operations(
      spg_get_symmetry_from_database(rotations, translations, found->second));
  if (operations.empty()) throw Error(fmt::format("spglib has no operations for {}.", name));
  for (std::size_t n = 0; n < operations.size(); ++n) {
    for (int i = 0; i < dimension; ++i) {
      std::copy_n(rotations[n][i], dimension, operations[n].rotation.at(i).begin());
      operations[n].translation.at(i) =
          (static_cast<int>(std::lround(translations[n][i] * whole)) + whole) % whole;
    }
  }
  return operations;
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
  for (const SymmetryOperation& operation : operations_of_group(name, dimension)) {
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

std::vector<std::string> SpaceGroup::names(int dimension) {
  std::vector<std::string> names;
  for (const auto& [name, hall] : groups_of(dimension)) names.push_back(name);
  return names;
}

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
      throw InputError(
          fmt::format("The {} lacks the symmetry of the group {}. Use that group's own lattice.",
                      detail::describe_cell(cell), name_));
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
