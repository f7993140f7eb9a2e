#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include <fmt/core.h>

extern "C" {
#include <spglib.h>
}

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/suggestion.hpp>
#include <meshwave/solvers/scft/group_names.hpp>

namespace meshwave::detail {
namespace {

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
  const std::vector<std::string> names = group_names(dimension);
  for (const std::string& name : names) {
    if (squeezed(name) == squeezed(typed)) return fmt::format(" Did you mean \"{}\"?", name);
  }
  return did_you_mean(typed, names);
}

}  // namespace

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
  constexpr int whole = SymmetryOperation::denominator;
  for (std::size_t n = 0; n < operations.size(); ++n) {
    for (int i = 0; i < dimension; ++i) {
      std::copy_n(rotations[n][i], dimension, operations[n].rotation.at(i).begin());
      operations[n].translation.at(i) =
          (static_cast<int>(std::lround(translations[n][i] * whole)) + whole) % whole;
    }
  }
  return operations;
}

std::vector<std::string> group_names(int dimension) {
  std::vector<std::string> names;
  for (const auto& [name, hall] : groups_of(dimension)) names.push_back(name);
  return names;
}

}  // namespace meshwave::detail
