// Polymers and solvents. Units are PSCF's: a monomer's volume is 1, and energies are in kT.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace meshwave {

/// What a polymer is made of.
enum class ChainModel : std::uint8_t {
  thread,  ///< A continuous Gaussian chain
  bead,    ///< Beads joined by Gaussian springs
};

/// How much of the propagators is stored.
enum class ChainMemory : std::uint8_t {
  automatic,  ///< `full` if it fits, and otherwise `low` with a warning
  full,       ///< Keeps every slice of every propagator
  low,        ///< Keeps about the square root of that, and takes about twice as long
};

/// How much of a species there is.
struct Amount {
  /// Whether `value` is its chemical potential mu, and not its volume fraction phi.
  bool is_open = false;
  double value = 1;  ///< phi, or mu if the species is open
};

/// A stretch of one type of monomer.
struct PolymerBlock {
  /// Its type, numbered from 0.
  int monomer = 0;
  /// For beads, a whole number.
  double length = 1;
  /// The ends that it joins, numbered from 0. Without them, block i joins i and i + 1.
  std::optional<std::array<int, 2>> vertices{};
};

/// Blocks that form a tree.
struct Polymer {
  /// At least one.
  std::vector<PolymerBlock> blocks;
  Amount amount{};  ///< By default it fills the cell
};

/// A molecule without extent.
struct Solvent {
  /// Its type, numbered from 0.
  int monomer = 0;
  /// Its volume, in monomers.
  double size = 1;
  Amount amount{};  ///< By default it fills the cell
};

/// The molecules, and how they interact.
struct Mixture {
  /// The statistical segment length of each type of monomer.
  std::vector<double> segment_lengths;
  /// Symmetric, with a row and a column for each type of monomer.
  std::vector<std::vector<double>> chi;
  std::vector<Polymer> polymers;          ///< One for each species of chain
  std::vector<Solvent> solvents{};        ///< One for each species of small molecule
  ChainModel model = ChainModel::thread;  ///< For all the polymers
  /// The contour step aimed at. Each block of a thread takes an even number of steps.
  double ds = 0.01;
};

/// For each monomer, in kT.
struct Thermodynamics {
  /// How much there is of a polymer or a solvent.
  struct Species {
    double phi = 0;  ///< Its volume fraction
    double mu = 0;   ///< The chemical potential of a molecule
  };
  double free_energy = 0;           ///< Helmholtz's, the sum of the three parts below
  double pressure = 0;              ///< In kT for each monomer's volume
  double ideal = 0;                 ///< The free energy's part from the molecules' entropy
  double interaction = 0;           ///< Its part from chi
  double external = 0;              ///< Its part from external fields
  std::vector<Species> polymers{};  ///< In the mixture's order
  std::vector<Species> solvents{};  ///< In the mixture's order
};

/// @private Each throws InputError, naming what is wrong: an index out of range, blocks that are no
/// tree, fractions that do not sum to 1, and so on.
void validate(const Polymer& polymer, int monomer_types, ChainModel model);
/// @private
void validate(const Mixture& mixture);

namespace detail {
/// Both throw InputError, with a message that starts with `what`.
void require_positive(const std::string& what, double value);
void require_finite(const std::string& what, double value);
/// The vertices that a block joins.
std::array<int, 2> ends_of(const Polymer& polymer, int block);
double length_of(const Polymer& polymer);
/// A typical polymer's, which sets the scale of fields and energies.
double chain_length(const Mixture& mixture);
/// Whether every species has a fixed amount.
bool is_closed(const Mixture& mixture);
/// The chi of two monomers, less the mean of their own.
double dislike(const Mixture& mixture, int a, int b);
}  // namespace detail
}  // namespace meshwave
