// Sorts a mixture's monomers into shells, and estimates the size of its domains.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {
namespace {

bool holds(const Monomers& monomers, int monomer) {
  return std::ranges::count(monomers, monomer) > 0;
}

/// For each vertex, the monomers of the blocks that meet there.
std::vector<Monomers> junctions_of(const Polymer& polymer) {
  std::vector<Monomers> junctions(polymer.blocks.size() + 1);
  for (int i = 0; i < std::ssize(polymer.blocks); ++i) {
    for (const int vertex : ends_of(polymer, i))
      junctions[vertex].push_back(polymer.blocks[i].monomer);
  }
  return junctions;
}

/// The other monomers that some chain joins to this one.
std::set<int> bonded_to(const Mixture& mixture, int monomer) {
  std::set<int> others;
  for (const Polymer& polymer : mixture.polymers) {
    for (const Monomers& junction : junctions_of(polymer)) {
      if (holds(junction, monomer)) others.insert(junction.begin(), junction.end());
    }
  }
  others.erase(monomer);
  return others;
}

/// Whether a copolymer can gather this monomer into domains. The middle of an ABC chain lies
/// between the domains of its ends instead.
bool forms_domains(const Mixture& mixture, int monomer) {
  return std::ranges::any_of(mixture.polymers, [&](const Polymer& polymer) {
    std::set<int> types;
    for (const PolymerBlock& block : polymer.blocks) types.insert(block.monomer);
    return types.size() > 2 ? std::ranges::count(junctions_of(polymer), Monomers{monomer}) > 0
                            : types.size() == 2 && types.contains(monomer);
  });
}

/// Those of the copolymers; or if there are none, all.
Monomers pattern_makers(const Mixture& mixture) {
  Monomers all(mixture.chi.size());
  std::iota(all.begin(), all.end(), 0);
  Monomers bonded = all;
  std::erase_if(bonded, [&](int each) { return bonded_to(mixture, each).empty(); });
  return bonded.empty() ? all : bonded;
}

/// Whether it is in no copolymer, and its molecules gain well under 1 kT by choosing among those.
bool is_neutral(const Mixture& mixture, int monomer) {
  const Monomers makers = pattern_makers(mixture);
  if (holds(makers, monomer)) return false;
  double size = 0;
  for (const Solvent& solvent : mixture.solvents)
    size = std::max(size, solvent.monomer == monomer ? solvent.size : 0);
  for (const Polymer& polymer : mixture.polymers)
    size = std::max(size, polymer.blocks[0].monomer == monomer ? length_of(polymer) : 0);
  const auto dislike_of = [&](int other) { return dislike(mixture, monomer, other); };
  const auto [best, worst] = std::ranges::minmax(makers, {}, dislike_of);
  return size * (dislike_of(worst) - dislike_of(best)) < 0.25;
}

/// How differently the two are treated, by each other or by a solvent.
double contrast(const Mixture& mixture, int a, int b) {
  double largest = dislike(mixture, a, b);
  const Monomers makers = pattern_makers(mixture);
  for (int other = 0; other < std::ssize(mixture.chi); ++other) {
    if (!holds(makers, other))
      largest =
          std::max(largest, std::abs(dislike(mixture, a, other) - dislike(mixture, b, other)));
  }
  return largest;
}

/// The monomer itself, those whose contrast with it is below this share of the greatest, and the
/// solvents and homopolymers that prefer any of them.
Monomers monomers_like(const Mixture& mixture, int monomer, double share) {
  const Monomers makers = pattern_makers(mixture);
  double greatest = 0;
  for (const int other : makers) greatest = std::max(greatest, contrast(mixture, monomer, other));
  const auto is_alike = [&](int other) {
    return other == monomer ||
           (greatest > 0 && contrast(mixture, monomer, other) < share * greatest);
  };
  Monomers alike;
  for (int other = 0; other < std::ssize(mixture.chi); ++other) {
    const int favourite =
        std::ranges::min(makers, {}, [&](int each) { return dislike(mixture, other, each); });
    if (holds(makers, other) ? is_alike(other) : is_alike(favourite) && !is_neutral(mixture, other))
      alike.push_back(other);
  }
  return alike;
}

/// Of the greatest contrast: monomers usually mix below the middle one, and may do either in
/// between.
constexpr double surely_mixed = 0.1;
constexpr double likely_mixed = 0.25;
constexpr double surely_apart = 0.6;

}  // namespace

MonomerShells::MonomerShells(const Mixture& mixture, const Monomers& core) : shells{core} {
  const MixedState state(mixture);
  const auto types = static_cast<int>(mixture.chi.size());
  std::set<int> placed(core.begin(), core.end());
  if (core.empty() || placed.size() != core.size() || *placed.begin() < 0 ||
      *placed.rbegin() >= types) {
    throw InputError("The core must list one or more of the mixture's monomers, each once.");
  }
  const double fraction = state.fraction_of(core);
  if (fraction < 1e-9 || fraction > 1 - 1e-9) {
    throw InputError(fmt::format(
        "The core has a volume fraction of {:.3g}, but domains need both a core and a matrix.",
        fraction));
  }

  while (!shells.back().empty()) {
    Monomers next;
    for (const int inner : shells.back()) {
      for (const int outer : bonded_to(mixture, inner)) {
        if (state.fractions()[outer] > 0 && placed.insert(outer).second) next.push_back(outer);
      }
    }
    shells.push_back(next);
  }
  if (shells.size() > 2) shells.pop_back();

  for (int monomer = 0; monomer < types; ++monomer) {
    if (placed.contains(monomer)) continue;
    const auto dislike_of = [&](const Monomers& shell) {
      return shell.empty() ? 0 : dislike(mixture, monomer, shell.front());
    };
    const bool has_matrix = state.fraction_of(shells[1]) > 0;
    (has_matrix && is_neutral(mixture, monomer)
         ? neutral
         : *std::ranges::min_element(shells.begin() + 1, shells.end(), {}, dislike_of))
        .push_back(monomer);
  }
}

Monomers usual_core(const Mixture& mixture) {
  const MixedState state(mixture);
  Monomers core;
  double least = HUGE_VAL;
  for (const int monomer : pattern_makers(mixture)) {
    const Monomers alike = monomers_like(mixture, monomer, likely_mixed);
    // Those that form domains come before the rest, and of equals the first wins.
    const double score = state.fraction_of(alike) + (forms_domains(mixture, monomer) ? 0 : 1);
    if (state.fractions()[monomer] > 0 && score < least - 1e-9) {
      core = alike;
      least = score;
    }
  }
  return MonomerShells(mixture, core).shells.front();
}

std::optional<Monomers> rival_core(const Mixture& mixture, const Monomers& core) {
  const auto leader =
      std::ranges::find_if(core, [&](int each) { return forms_domains(mixture, each); });
  if (leader == core.end()) return std::nullopt;
  for (const double share : {surely_mixed, surely_apart}) {
    Monomers rival = core;
    const Monomers alike = monomers_like(mixture, *leader, share);
    for (int other = 0; other < std::ssize(mixture.chi); ++other) {
      if (!forms_domains(mixture, other) || bonded_to(mixture, *leader).contains(other)) continue;
      std::erase(rival, other);
      if (holds(alike, other)) rival.push_back(other);
    }
    if (!std::ranges::is_permutation(rival, core)) return rival;
  }
  return std::nullopt;
}

DomainScales domain_scales(const Mixture& mixture, const Monomers& core) {
  const auto [shells, neutral] = MonomerShells(mixture, core);
  const MixedState state(mixture);
  const auto [period, at_spinodal] = state.ordering(core, neutral);
  // A mixture with little core orders well before its spinodal.
  const double fraction = state.fraction_of(core) / (1 - state.fraction_of(neutral));
  const double segregation = at_spinodal * std::pow(4 * fraction * (1 - fraction), -0.4);
  const double strength = std::max(1.0, segregation);
  // Chains stretch as strength^(1/6) in the end, and as the cube root of the interfaces that they
  // cross. The rest is a fit to a diblock's lamellae.
  const double interfaces = 1 + static_cast<double>(shells.size() - 2) * (1 - 1 / strength);
  const double stretch =
      std::pow(strength, 1.0 / 6) * (1.27 - 0.27 / strength) * std::cbrt(interfaces);
  return {period * stretch, 0.1 * period / std::sqrt(strength), segregation};
}

double instability_of(Mixture mixture, const Thermodynamics& uniform) {
  // The fractions sum to 1 only as far as the solution has converged.
  double total = 0;
  for (const auto* const all : {&uniform.polymers, &uniform.solvents}) {
    for (const Thermodynamics::Species& species : *all) total += species.phi;
  }
  for (std::size_t i = 0; Polymer & polymer : mixture.polymers)
    polymer.amount = {.value = uniform.polymers[i++].phi / total};
  for (std::size_t i = 0; Solvent & solvent : mixture.solvents)
    solvent.amount = {.value = uniform.solvents[i++].phi / total};
  return MixedState(mixture).instability();
}

}  // namespace meshwave::detail
