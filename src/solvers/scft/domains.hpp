#pragma once

// What the starts from spheres and from named phases share.

#include <optional>
#include <vector>

#include <meshwave/solvers/scft/shells.hpp>
#include <meshwave/solvers/scft/starting_fields.hpp>

namespace meshwave::detail {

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

/// A function of 2 pi times the fractions of the cell's edges.
using LevelFunction = double (*)(double x, double y, double z);

/// The shape of some domains, at any size.
struct Pattern {
  /// With all their copies. They extend along the axes from `dimension` on, as cylinders or layers.
  std::vector<Sphere> spheres{};
  int dimension = 3;
  /// Or else the domains are where this is highest.
  LevelFunction level = nullptr;
};

/// Densities with the core in the `pattern`, and the other monomers around it in their shells. If
/// there are three shells or more, the outermost fills any `second` pattern instead.
std::vector<GridValues> densities_of(const Pattern& pattern, const std::optional<Pattern>& second,
                                     const ScftProblem& problem, const Monomers& core,
                                     const MeshExecutor& executor);

}  // namespace meshwave::detail
