#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <meshwave/solvers/scft/space_group.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

// What an SCFT solver is asked. Units are PSCF's: a monomer's volume is 1, and energies are in kT.

namespace meshwave {

/// On the host, a value for each point of a cell's mesh that this rank has: those in the
/// local_box() of ScftSolver::mesh(). The first axis runs fastest.
using GridValues = std::vector<double>;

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
  double value = 1;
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
  Amount amount{};
};

/// A molecule without extent.
struct Solvent {
  /// Its type, numbered from 0.
  int monomer = 0;
  /// Its volume, in monomers.
  double size = 1;
  Amount amount{};
};

/// The molecules, and how they interact.
struct Mixture {
  /// The statistical segment length of each type of monomer.
  std::vector<double> segment_lengths;
  /// Symmetric, with a row and a column for each type of monomer.
  std::vector<std::vector<double>> chi;
  std::vector<Polymer> polymers;
  std::vector<Solvent> solvents{};
  ChainModel model = ChainModel::thread;
  /// The contour step aimed at. Each block of a thread takes an even number of steps.
  double ds = 0.01;
};

/// Two flat walls, which meet across the cell's boundary. They set the mask and external fields.
struct Film {
  /// The edge of the cell that crosses the film.
  int normal = 0;
  double interface_thickness = 0;
  /// Of both walls together.
  double excluded_thickness = 0;
  /// With each type of monomer.
  std::vector<double> chi_bottom{};
  std::vector<double> chi_top{};
  /// The free energy of the bulk phase. If given, the film's thickness may be flexible, and goes to
  /// where the excess free energy for each area is stationary.
  std::optional<double> bulk_free_energy{};
};

/// A mixture in a periodic cell.
struct ScftProblem {
  /// Its fractions must sum to 1, unless a species is open.
  Mixture mixture;
  /// Along each edge of the cell. Point i lies at i / points of the edge.
  Extents points;
  UnitCell cell;
  SpaceGroup group{};
  std::optional<Film> film{};
};

/// Each throws InputError, naming what is wrong: an index out of range, blocks that are no tree,
/// fractions that do not sum to 1, a mesh, cell or film that does not fit the group, and so on.
void validate(const Polymer& polymer, int monomer_types, ChainModel model);
void validate(const Mixture& mixture);
void validate(const ScftProblem& problem);

namespace detail {
double length_of(const Polymer& polymer);
/// A typical polymer's, which sets the scale of fields and energies.
double chain_length(const Mixture& mixture);
/// Whether every species has a fixed amount.
bool is_closed(const Mixture& mixture);
/// The chi of two monomers, less the mean of their own.
double dislike(const Mixture& mixture, int a, int b);
}  // namespace detail

}  // namespace meshwave
