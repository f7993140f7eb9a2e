// Line, plane and space groups, and the meshes and cells that fit them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

namespace meshwave {

/// x -> rotation x + translation, in fractions of the cell's edges. Axes that a group lacks are
/// left as they are.
struct SymmetryOperation {
  /// Translations are whole multiples of 1 / denominator, from 0 to denominator - 1.
  static constexpr int denominator = 5040;
  using Rotation = std::array<std::array<int, 3>, 3>;  ///< A matrix, by rows
  /// The identity matrix.
  static constexpr Rotation no_rotation{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  Rotation rotation = no_rotation;   ///< May also reflect or invert
  std::array<int, 3> translation{};  ///< In units of 1 / denominator

  /// @private Where a point of a mesh goes. The mesh must fit the group.
  Index operator()(Index point, Extents mesh) const;

  // nvcc 12.0 crashes on an equality that is only implied.
  friend bool operator==(const SymmetryOperation&, const SymmetryOperation&) = default;
  friend auto operator<=>(const SymmetryOperation&, const SymmetryOperation&) = default;
};

/// A space, plane or line group, in one setting.
class SpaceGroup {
 public:
  /// No symmetry, in any dimension. Its name is empty.
  SpaceGroup() = default;
  /// By PSCF's name, such as "I_a_-3_d", "F_d_-3_m:2", "p_6_m_m" or "P_-1". "I" is the identity.
  /// @throws InputError, with a suggestion.
  SpaceGroup(std::string_view name, int dimension);
  /// @throws InputError unless the operations form a group.
  SpaceGroup(std::string name, std::vector<SymmetryOperation> operations);

  /// All the names that the constructor knows. Most groups have several.
  static std::vector<std::string> names(int dimension);

  /// As it was given.
  const std::string& name() const { return name_; }
  /// The identity comes first.
  const std::vector<SymmetryOperation>& operations() const { return operations_; }

  /// @private @throws InputError, with a mesh that would do, unless each operation maps this one to
  /// itself.
  void require_fit(Extents mesh) const;
  /// @private @throws InputError unless each operation keeps distances in this cell.
  void require_fit(const UnitCell& cell) const;
  /// The smallest mesh that fits, has at least these points, and transforms quickly.
  Extents fitting_mesh(Extents least) const;

 private:
  std::string name_;
  std::vector<SymmetryOperation> operations_{SymmetryOperation{}};
};

}  // namespace meshwave
