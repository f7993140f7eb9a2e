// The 13 lattices, and the geometry of a cell.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace meshwave {

/// Each with its parameters, in PSCF's order. Angles are in radians.
enum class Lattice : std::uint8_t {
  lamellar,      ///< 1D: a
  square,        ///< 2D: a
  rectangular,   ///< 2D: a b
  hexagonal_2d,  ///< 2D: a, with 120 degrees between the edges
  rhombic,       ///< 2D: a gamma
  oblique,       ///< 2D: a b gamma
  cubic,         ///< a
  tetragonal,    ///< a c
  orthorhombic,  ///< a b c
  hexagonal,     ///< a c
  rhombohedral,  ///< a alpha
  monoclinic,    ///< a b c beta, with b normal to the other edges
  /// a b c phi theta gamma: the edges are (a, 0, 0), b (cos gamma, sin gamma, 0) and
  /// c (sin theta cos phi, sin theta sin phi, cos theta).
  triclinic,
};

/// @private The lattice of this dimension that files call `name`, in any letter case. Both
/// hexagonal lattices are called "hexagonal".
/// @throws InputError, with the names that there are.
Lattice lattice_named(std::string_view name, int dimension);
/// @private
std::string to_string(Lattice lattice);
/// @private
int dimension_of(Lattice lattice);
/// "a", "gamma" and so on. Those of one letter are lengths, and the rest angles.
std::vector<std::string> parameter_names(Lattice lattice);

/// On the host, a value for each point of a cell's mesh that this rank has: those in the
/// local_box() of ScftSolver::mesh(). The first axis runs fastest.
using GridValues = std::vector<double>;

/// By rows.
using Matrix3 = std::array<std::array<double, 3>, 3>;

/// The repeating cell of a crystal.
class UnitCell {
 public:
  /// @throws InputError unless these are the lattice's parameters, and the cell has a volume.
  UnitCell(Lattice lattice, std::vector<double> parameters);

  Lattice lattice() const { return lattice_; }              ///< Says what the parameters mean
  int dimension() const { return dimension_of(lattice_); }  ///< That of the lattice
  const std::vector<double>& parameters() const { return parameters_; }  ///< In the lattice's order

  /// One edge in each row. Those that the lattice lacks are unit vectors along their axes.
  Matrix3 edges() const;
  double edge_length(int axis) const;  ///< Axes are numbered from 0
  double volume() const;               ///< An area in 2D, and a length in 1D
  /// @private The matrix M for which the wave with indices G has k^2 = G.M.G.
  Matrix3 wave_metric() const;
  /// @private The derivative of that by one parameter.
  Matrix3 wave_metric_derivative(int parameter) const;

  friend bool operator==(const UnitCell&, const UnitCell&) = default;

 private:
  Lattice lattice_;
  std::vector<double> parameters_;
};

namespace detail {
/// Whether this parameter is a length, and not an angle.
bool is_length(Lattice lattice, std::size_t parameter);
/// The largest change of any angle, or of the logarithm of any length. The lattice is the same.
double change_between(const UnitCell& from, const UnitCell& to);
/// For messages: "tetragonal cell (1.4, 1.9)".
std::string describe_cell(const UnitCell& cell);
/// With each length multiplied.
UnitCell scaled(const UnitCell& cell, double factor);
}  // namespace detail

}  // namespace meshwave
