// Stencils across the edges of slabs.

#pragma once

#include <functional>
#include <span>

#include <meshwave/fields/operators/ghost_view.hpp>

namespace meshwave::detail {

template <class T>
using PartLaunch = std::function<void(const Box& part, std::span<const GhostView<T>> sources)>;

/// Calls `launch` for parts that make up the mesh's local box, each with sources that answer for
/// all points within reach of it. Collective, unless all the sources read their ghosts.
///
/// A process alone has one part. So has a slab, apart from the layers at its two faces, which read
/// copies with the neighbouring ranks' values.
template <class T>
void for_each_part(const Mesh& mesh, std::span<const GhostView<T>> sources, Index reach,
                   const PartLaunch<T>& launch);

}  // namespace meshwave::detail
