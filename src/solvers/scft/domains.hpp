// Which monomers a start puts where, and how large their domains are likely to be.
#pragma once

#include <optional>
#include <vector>

#include <meshwave/solvers/polymer/mixture.hpp>

namespace meshwave::detail {

using Monomers = std::vector<int>;

/// The monomers of a mixture, by how far they lie from the centre of a domain.
struct MonomerShells {
  /// @throws InputError unless the core has some of the volume, and leaves some.
  MonomerShells(const Mixture& mixture, const Monomers& core);

  /// The core, what is bonded to it, and so on along the chains. There are two at least.
  std::vector<Monomers> shells;
  /// Solvents and homopolymers that prefer no shell, and so are everywhere.
  Monomers neutral;
};

/// As minority_monomers.
Monomers usual_core(const Mixture& mixture);

/// Where the two ends of a chain dislike each other only mildly, they may share a domain or each
/// have their own. This is the core of the choice that `core` is not.
std::optional<Monomers> rival_core(const Mixture& mixture, const Monomers& core);

/// The pattern that a mixture is likely to form.
struct DomainScales {
  /// The spacing of the planes of its first diffraction peak.
  double period = 0;
  /// Of the Gaussian that blurs a sharp interface into a likely one.
  double blur = 0;
  /// About chi over its value where the mixture orders.
  double segregation = 0;
};
DomainScales domain_scales(const Mixture& mixture, const Monomers& core);

/// As MixedState::instability, with the amounts that a uniform solution has.
double instability_of(Mixture mixture, const Thermodynamics& uniform);

}  // namespace meshwave::detail
