#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <meshwave/mesh/error.hpp>

/// A lamellar diblock. Tests count on its line numbers.
inline const std::string lamellar_parameters = R"(System{
  Mixture{
    nMonomer 2
    monomers[ 1.0 1.0 ]
    nPolymer 1
    Polymer{
      nBlock 2
      blocks[ 0 0.5  1 0.5 ]
      phi 1.0
    }
    ds 0.02
  }
  Interaction{ chi( 0 1 14.0 ) }
  Domain{ mesh 32  lattice lamellar  groupName P_-1 }
  AmIteratorBasis{ epsilon 1e-10 }
}
)";

/// A start for it.
inline const std::string lamellar_field = R"(format 1 0
dim 1
crystal_system lamellar
N_cell_param 1
cell_param 1.45
group_name P_-1
N_monomer 2
N_basis 2
 7.0 7.0  0 1
-4.0 4.0  1 2
)";

inline std::string replaced(std::string text, std::string_view old, std::string_view with) {
  const std::size_t place = text.find(old);
  if (place == std::string::npos) throw std::logic_error("no " + std::string(old));
  return text.replace(place, old.size(), with);
}

/// The message of the InputError that `work` throws.
std::string refusal_of(const auto& work) {
  try {
    work();
  } catch (const meshwave::InputError& error) {
    return error.what();
  }
  return "accepted";
}
