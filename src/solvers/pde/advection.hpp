// The advection of a flow by itself, in the form that takes the fewest transforms.

#pragma once

#include <vector>

#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {

/// The explicit parts, with such advection written as derivatives of the traceless part of u u, if
/// that saves transforms. It is the same only after dealiasing and the projection.
///
/// A solenoidal u then takes 4 transforms in a plane and 8 in space, and a vorticity in a plane
/// takes 4 (Basdevant's form). `rounding` is that of the precision.
std::vector<Lowering::Series> with_cheapest_advection(const Model& model, const Mesh& mesh,
                                                      double rounding);

}  // namespace meshwave::detail
