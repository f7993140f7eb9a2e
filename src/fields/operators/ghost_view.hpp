// A field's values beyond its mesh.

#pragma once

#include <cstdint>

#include <meshwave/fields/boundaries.hpp>

namespace meshwave::detail {

/// A value beyond the mesh is `offset + sign * (the value at index)`.
template <class Real>
struct Image {
  std::int64_t index;
  Real sign = 1;
  Complex<Real> offset{};
};

/// How a field goes on beyond the ends of one axis.
template <class Real>
struct AxisRule {
  std::int64_t points = 1;
  Boundary low = Boundary::periodic;
  Boundary high = Boundary::periodic;
  /// The wall's value, or its slope times the spacing.
  Complex<Real> low_value{}, high_value{};

  MESHWAVE_HOST_DEVICE Image<Real> image_of(std::int64_t i) const {
    Image<Real> image{i};
    while (image.index < 0 || image.index >= points) step_inward(image);
    return image;
  }

  MESHWAVE_HOST_DEVICE void step_inward(Image<Real>& image) const {
    const bool is_low = image.index < 0;
    if (low == Boundary::periodic) {
      image.index += is_low ? points : -points;
      return;
    }
    const std::int64_t mirror = (is_low ? -1 : 2 * points - 1) - image.index;
    const bool is_odd = (is_low ? low : high) == Boundary::dirichlet;
    const Real factor = is_odd ? 2 : static_cast<Real>(image.index - mirror);
    image.offset += image.sign * factor * (is_low ? low_value : high_value);
    image.sign = is_odd ? -image.sign : image.sign;
    image.index = mirror;
  }
};

/// A field's values at any index, in the mesh or beyond it.
template <class T>
struct GhostView {
  using Real = RealOf<T>;
  View<const T> values;
  /// Where `values` holds the answer: the mesh, and its ghosts if those are to be read.
  Box stored;
  AxisRule<Real> x, y, z;
  /// 1 if these are a complex field's parts, which take turns along x; else 0.
  int pair_bits = 0;

  MESHWAVE_HOST_DEVICE T operator()(Index p) const {
    return stored.contains(p) ? values(p) : beyond(p);
  }

  /// For a point that is not stored.
  MESHWAVE_HOST_DEVICE T beyond(Index p) const {
    return in_row(p.x, y.image_of(p.y), z.image_of(p.z));
  }

  MESHWAVE_HOST_DEVICE T in_row(std::int64_t i, const Image<Real>& row,
                                const Image<Real>& plane) const {
    const Image<Real> column = x.image_of(i >> pair_bits);
    const std::int64_t part = i & pair_bits;
    const T value = values({(column.index << pair_bits) + part, row.index, plane.index});
    const Complex<Real> offset =
        plane.offset + plane.sign * (row.offset + row.sign * column.offset);
    return part_of(offset, part) + plane.sign * row.sign * column.sign * value;
  }

  MESHWAVE_HOST_DEVICE static T part_of(Complex<Real> value, [[maybe_unused]] std::int64_t part) {
    if constexpr (ScalarTraits<T>::components == 2) {
      return value;
    } else {
      return part == 0 ? value.re : value.im;
    }
  }

  /// On the host, the value beyond an end of a row that is stored.
  [[gnu::pure]] T beyond_row(std::int64_t i, std::int64_t j, std::int64_t k) const;
  /// `tile(p) = (*this)(p)` for all of a tile in host memory, a row at a time.
  void copy_rows(const View<T>& tile) const;
};

/// `u` continued by the boundaries, whatever its ghosts hold.
/// @throws InputError if they do not fit the mesh or the field.
template <class T>
GhostView<T> ghost_view(const char* operation, const Field<T>& u, const Boundaries& boundaries);

/// The same values as real ones, as real_view gives them.
template <class T>
GhostView<RealOf<T>> as_reals(const GhostView<T>& source);

/// What a stencil of this reach reads of `u`, if it may write `out`.
/// @throws MeshMismatch; InputError for shared memory, too few ghosts or a wrong reach.
template <class T>
GhostView<T> stencil_source(const char* operation, const Field<T>& u, Index reach,
                            const Field<T>& out, const Boundaries& boundaries);

/// The points that both boxes hold.
MESHWAVE_HOST_DEVICE inline Box common_part(const Box& a, const Box& b) {
  const auto first = [&](int axis) {
    return a.first[axis] > b.first[axis] ? a.first[axis] : b.first[axis];
  };
  const auto size = [&](int axis) {
    const std::int64_t a_end = a.first[axis] + a.extents[axis];
    const std::int64_t b_end = b.first[axis] + b.extents[axis];
    return (a_end < b_end ? a_end : b_end) - first(axis);
  };
  return {{first(0), first(1), first(2)}, {size(0), size(1), size(2)}};
}

inline constexpr int rim_slabs = 6;

/// One of the slabs, some of them empty, that `whole` has around `core`.
MESHWAVE_HOST_DEVICE inline Box rim_slab(const Box& whole, const Box& core, int slab) {
  const int across = slab / 2;
  const bool is_high = slab % 2 == 1;
  const auto first = [&](int axis) {
    if (axis == across && is_high) return core.first[axis] + core.extents[axis];
    return axis > across ? core.first[axis] : whole.first[axis];
  };
  const auto size = [&](int axis) {
    if (axis != across) return axis > across ? core.extents[axis] : whole.extents[axis];
    return (is_high ? whole.first[axis] + whole.extents[axis] : core.first[axis]) - first(axis);
  };
  return {{first(0), first(1), first(2)}, {size(0), size(1), size(2)}};
}

template <class Real>
struct FillGhosts {
  static constexpr const char* name = "fill_ghosts";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  GhostView<Real> source;
  View<Real> field;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { field(p) = source(p); }
};

}  // namespace meshwave::detail
