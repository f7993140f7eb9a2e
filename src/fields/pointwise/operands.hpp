// Where a statement's fields lie in memory.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <meshwave/fields/field.hpp>
#include <meshwave/fields/pointwise/nodes.hpp>

namespace meshwave::detail::fused {

/// A Field of any type.
struct FieldRef {
  const void* field = nullptr;
  Storage storage = Storage::real32;
};

const Mesh& mesh_of(FieldRef field);

/// Shares in the fields that an expression has taken over. It is nearly always empty, and then
/// compiles to nothing, which a shared_ptr does not.
class Temporaries {
 public:
  Temporaries() = default;
  explicit Temporaries(std::shared_ptr<const void> field);
  Temporaries(const Temporaries& other) { add(other); }
  Temporaries& operator=(Temporaries other) noexcept {
    std::swap(list_, other.list_);
    return *this;
  }
  ~Temporaries() {
    if (list_ != nullptr) destroy(list_);
  }

  void add(const Temporaries& other) {
    if (other.list_ != nullptr) list_ = append(list_, *other.list_);
  }

 private:
  using List = std::vector<std::shared_ptr<const void>>;
  static List* append(List* list, const List& more);
  static void destroy(List* list) noexcept;

  List* list_ = nullptr;
};

/// What all the fields of a statement share.
struct Frame {
  /// The points to launch over. If no field has gaps and no coordinate is read, they are one row.
  Box box;
  Extents points;
  Coordinates coordinates;

  /// In the whole mesh, x fastest. A point has the same index as part of one long row.
  MESHWAVE_HOST_DEVICE std::int64_t linear_index(Index p) const {
    return p.x + points.x * (p.y + points.y * p.z);
  }
};

/// A field's values on the box of a Frame.
struct Array {
  void* data;
  std::int64_t y_stride;
  std::int64_t z_stride;

  /// The check device sees the access if `IsWatched`.
  template <class T, bool IsWatched = true>
  MESHWAVE_HOST_DEVICE T& at(const Box& box, Index p) const {
    T* const element =
        static_cast<T*>(data) +
        ((p.x - box.first.x) + (p.y - box.first.y) * y_stride + (p.z - box.first.z) * z_stride);
    if constexpr (IsWatched) {
      return watched(element, p, box);
    } else {
      return *element;
    }
  }

  template <class T, bool IsWatched = true>
  MESHWAVE_HOST_DEVICE RealOf<T> load(const Box& box, Index p, [[maybe_unused]] int part) const {
    const T& value = at<const T, IsWatched>(box, p);
    if constexpr (ScalarTraits<T>::components == 2) {
      return part == 0 ? value.re : value.im;
    } else {
      return value;
    }
  }

  template <class T, bool IsWatched = true, class Real>
  MESHWAVE_HOST_DEVICE void store(const Box& box, Index p, Real re,
                                  [[maybe_unused]] Real im) const {
    T& value = at<T, IsWatched>(box, p);
    if constexpr (ScalarTraits<T>::components == 2) {
      value.re = static_cast<RealOf<T>>(re);
      value.im = static_cast<RealOf<T>>(im);
    } else {
      value = static_cast<T>(re);
    }
  }

  friend bool operator==(const Array&, const Array&) = default;
};

/// Checks that the fields may meet in one statement, and gives each its place in `arrays`.
/// @throws MeshMismatch; InputError if the first is a target that shares part of another's memory.
Frame bind_fields(std::span<const FieldRef> fields, bool first_is_target, bool has_coordinates,
                  Array* arrays);

/// The value of a Random node, whose numbers start at `key`. It is out of line because the
/// generator's header is private.
template <class Real>
Real random_on_host(const double* key, bool is_normal, std::int64_t index);

/// All that a kernel needs for a statement of so many fields and numbers.
template <int Fields, int Numbers>
struct Arguments {
  Frame frame;
  Array arrays[Fields];
  /// With one spare, as an array cannot be empty.
  double numbers[Numbers + 1];
};

}  // namespace meshwave::detail::fused
