// Stencils of your own.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/fields/boundaries.hpp>
#include <meshwave/fields/operators/halo.hpp>
#include <meshwave/fields/operators/tiled_stencil.hpp>

// Stencils of your own, on any lattice. Beyond the mesh they read the source's ghosts, if it has
// any and no boundaries are set; otherwise they apply the boundaries themselves. They throw
// MeshMismatch if meshes differ, and InputError for too few ghosts, a reach along an axis that the
// mesh lacks, or a target that shares memory with the source. Nothing changes then.

namespace meshwave {

/// One neighbour's share in a linear stencil.
struct StencilTerm {
  /// From the point to its neighbour.
  Index offset;
  /// What the neighbour's value is multiplied by.
  double weight;
};

/// out(p) = the sum of weight * u(p + offset). Runs on any device from any compiler, in one launch
/// for every nine terms.
template <class T>
void apply_stencil(const Field<T>& u, const std::vector<StencilTerm>& terms, Field<T>& out,
                   const Boundaries& boundaries = {});

/// The values around one point, as a stencil's function sees them.
template <class T>
class Neighbourhood {
 public:
  /// @private Of the point `centre` in `values`.
  MESHWAVE_HOST_DEVICE Neighbourhood(const detail::StencilReader<T>& values, Index centre)
      : values_(values), centre_(centre) {}

  /// The value at this offset from the point, which must be within the stencil's reach.
  MESHWAVE_HOST_DEVICE T operator()(std::int64_t x, std::int64_t y = 0, std::int64_t z = 0) const {
    return values_({centre_.x + x, centre_.y + y, centre_.z + z});
  }
  /// The point itself, at which to read other fields.
  MESHWAVE_HOST_DEVICE Index index() const { return centre_; }

 private:
  const detail::StencilReader<T>& values_;
  Index centre_;
};

namespace detail {

template <class T, class Function>
struct FunctionWork {
  static constexpr const char* name = name_of<Function>();
  static constexpr bool precompiled = is_precompiled<Function>;
  /// It may, through a view of its own.
  static constexpr bool accumulates = true;
  Function function;
  View<T> out;

  MESHWAVE_HOST_DEVICE void operator()(Index p, const detail::StencilReader<T>* u) const {
    out(p) = function(Neighbourhood<T>(*u, p));
  }
};

}  // namespace detail

/// out(p) = function(Neighbourhood of p), which may read up to `reach[axis]` points either way.
///
/// On a GPU the neighbourhood is in shared memory. As with any kernel of your own, nvcc must
/// compile the calling file for that.
/// @throws LaunchError if it did not, or if no tile with this reach fits in shared memory.
template <class T, class Function, class Compiler = detail::ThisCompiler>
void apply_stencil(const Field<T>& u, Index reach, const Function& function, Field<T>& out,
                   const Boundaries& boundaries = {}) {
  using Kernel = detail::TiledStencil<T, detail::FunctionWork<T, Function>>;
  const detail::GhostView<T> whole[] = {
      detail::stencil_source("apply_stencil", u, reach, out, boundaries)};
  detail::for_each_part<T>(u.mesh(), whole, reach, [&](const Box& part, auto sources) {
    Kernel kernel{{sources[0]}, reach, {function, out.view()}};
    kernel.template launch<Compiler>(u.mesh().executor(), part);
  });
}

}  // namespace meshwave
