// Checks of a mixture, and its simplest properties.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/mixture.hpp>

namespace meshwave {

using namespace detail;

namespace {

/// Far above real use, and low enough for counts to fit an int.
constexpr double most_steps = 1e6;

void require_monomer(const std::string& who, int monomer, int types) {
  if (monomer >= 0 && monomer < types) return;
  throw InputError(fmt::format("{} is of monomer {}, but monomers are numbered from 0 to {}.", who,
                               monomer, types - 1));
}

void require_amount(const Amount& amount) {
  if (amount.is_open) return require_finite("mu", amount.value);
  if (amount.value >= 0 && amount.value <= 1 + 1e-9) return;
  throw InputError(fmt::format("phi must lie between 0 and 1, but it is {}.", amount.value));
}

/// n blocks that close no loop among n + 1 vertices form a tree.
void require_tree(const Polymer& polymer) {
  const int count = static_cast<int>(polymer.blocks.size());
  std::vector<int> part_of(count + 1);
  std::iota(part_of.begin(), part_of.end(), 0);
  for (int i = 0; i < count; ++i) {
    const auto [from, to] = ends_of(polymer, i);
    if (std::min(from, to) < 0 || std::max(from, to) > count) {
      throw InputError(
          fmt::format("Block {} joins the vertices {} and {}, but those of {} blocks are numbered "
                      "from 0 to {}.",
                      i, from, to, count, count));
    }
    if (part_of[from] == part_of[to]) {
      throw InputError(fmt::format(
          "Block {} closes a loop from vertex {} to {}. A polymer must be a tree.", i, from, to));
    }
    std::ranges::replace(part_of, int{part_of[to]}, int{part_of[from]});
  }
}

void require_chi(const Mixture& mixture) {
  const std::size_t types = mixture.segment_lengths.size();
  if (mixture.chi.size() != types ||
      std::ranges::any_of(mixture.chi, [&](const auto& row) { return row.size() != types; })) {
    throw InputError(
        fmt::format("chi must have {0} rows of {0} values, as there are {0} monomers.", types));
  }
  for (std::size_t i = 0; i < types; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      require_finite(fmt::format("chi({}, {})", i, j), mixture.chi[i][j]);
      if (mixture.chi[i][j] != mixture.chi[j][i]) {
        throw InputError(fmt::format("chi({0}, {1}) must equal chi({1}, {0}).", i, j));
      }
    }
  }
}

void require_whole_volume(const Mixture& mixture) {
  double closed = 0;
  bool any_is_open = false;
  const auto add = [&](const Amount& amount) {
    closed += amount.is_open ? 0 : amount.value;
    any_is_open |= amount.is_open;
  };
  for (const Polymer& polymer : mixture.polymers) add(polymer.amount);
  for (const Solvent& solvent : mixture.solvents) add(solvent.amount);
  if (any_is_open && closed >= 1) {
    throw InputError(fmt::format(
        "The values of phi sum to {:.10g}, which leaves no room for the species with a mu.",
        closed));
  }
  // Thirds may be typed with six digits.
  if (!any_is_open && std::abs(closed - 1) > 2e-6) {
    throw InputError(
        fmt::format("The values of phi must sum to 1, but they sum to {:.10g}.", closed));
  }
}

/// Runs `check`, and says of which species any complaint is.
void about(const char* kind, std::size_t index, const auto& check) {
  try {
    check();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} {}: {}", kind, index, error.what()));
  }
}

}  // namespace

void validate(const Polymer& polymer, int monomer_types, ChainModel model) {
  if (polymer.blocks.empty()) throw InputError("A polymer needs at least one block.");
  for (std::size_t i = 0; i < polymer.blocks.size(); ++i) {
    const double length = polymer.blocks[i].length;
    require_monomer(fmt::format("Block {}", i), polymer.blocks[i].monomer, monomer_types);
    require_positive(fmt::format("The length of block {}", i), length);
    if (model == ChainModel::bead && (length != std::floor(length) || length > most_steps)) {
      throw InputError(fmt::format("Block {} has {} beads. Give a whole number up to {:.0f}.", i,
                                   length, most_steps));
    }
  }
  require_tree(polymer);
  require_amount(polymer.amount);
}

void validate(const Mixture& mixture) {
  const auto types = static_cast<int>(mixture.segment_lengths.size());
  if (types == 0 || mixture.polymers.empty()) {
    throw InputError("A mixture needs at least one monomer and one polymer.");
  }
  for (int i = 0; i < types; ++i) {
    require_positive(fmt::format("The segment length of monomer {}", i),
                     mixture.segment_lengths[i]);
  }
  require_chi(mixture);
  if (mixture.model == ChainModel::thread) require_positive("ds", mixture.ds);
  for (std::size_t i = 0; i < mixture.polymers.size(); ++i) {
    about("Polymer", i, [&] {
      validate(mixture.polymers[i], types, mixture.model);
      for (const PolymerBlock& block : mixture.polymers[i].blocks) {
        if (mixture.model == ChainModel::bead || block.length <= most_steps * mixture.ds) continue;
        throw InputError(fmt::format("A block of length {} would take over {:.0f} steps. Raise ds.",
                                     block.length, most_steps));
      }
    });
  }
  for (std::size_t i = 0; i < mixture.solvents.size(); ++i) {
    about("Solvent", i, [&] {
      require_monomer("It", mixture.solvents[i].monomer, types);
      require_positive("Its size", mixture.solvents[i].size);
      require_amount(mixture.solvents[i].amount);
    });
  }
  require_whole_volume(mixture);
}

void detail::require_positive(const std::string& what, double value) {
  if (value > 0 && std::isfinite(value)) return;
  throw InputError(fmt::format("{} must be positive and finite, but it is {}.", what, value));
}

void detail::require_finite(const std::string& what, double value) {
  if (!std::isfinite(value))
    throw InputError(fmt::format("{} must be finite, but it is {}.", what, value));
}

std::array<int, 2> detail::ends_of(const Polymer& polymer, int block) {
  return polymer.blocks[block].vertices.value_or(std::array{block, block + 1});
}

double detail::length_of(const Polymer& polymer) {
  double length = 0;
  for (const PolymerBlock& block : polymer.blocks) length += block.length;
  return length;
}

double detail::chain_length(const Mixture& mixture) {
  double volume = 0;
  double weighted = 0;
  for (const Polymer& polymer : mixture.polymers) {
    const double phi = polymer.amount.is_open ? 0.5 : std::max(polymer.amount.value, 1e-3);
    volume += phi;
    for (const PolymerBlock& block : polymer.blocks) weighted += phi * block.length;
  }
  return weighted / volume;
}

bool detail::is_closed(const Mixture& mixture) {
  const auto is_open = [](const auto& species) { return species.amount.is_open; };
  return std::ranges::none_of(mixture.polymers, is_open) &&
         std::ranges::none_of(mixture.solvents, is_open);
}

double detail::dislike(const Mixture& mixture, int a, int b) {
  return mixture.chi[a][b] - (mixture.chi[a][a] + mixture.chi[b][b]) / 2;
}

}  // namespace meshwave
