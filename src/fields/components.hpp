// The components of a vector, as arguments.

#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include <meshwave/fields/field.hpp>

namespace meshwave {

/// Refers to the fields that make a vector, one for each axis: `{u_x, u_y}`, or a std::vector of
/// them. F is a Field, and const where the vector is only read.
template <class F>
class Components {
  using Fields = std::vector<std::remove_const_t<F>>;

 public:
  /// In one dimension.
  Components(F& x) : fields_{&x}, size_(1) {}
  /// In two.
  Components(F& x, F& y) : fields_{&x, &y}, size_(2) {}
  /// In three.
  Components(F& x, F& y, F& z) : fields_{&x, &y, &z}, size_(3) {}
  /// In any.
  Components(std::conditional_t<std::is_const_v<F>, const Fields, Fields>& all)
      : size_(static_cast<int>(all.size())) {
    for (int axis = 0; axis < size_ && axis < 3; ++axis) fields_.at(axis) = &all[axis];
  }

  /// How many fields were given.
  int size() const { return size_; }
  /// The component along an axis.
  F& operator[](int axis) const { return *fields_.at(axis); }

 private:
  std::array<F*, 3> fields_{};
  int size_;
};

/// A vector that an operation on fields of T reads.
template <class T>
using VectorIn = std::type_identity_t<Components<const Field<T>>>;
/// A vector that it overwrites.
template <class T>
using VectorOut = std::type_identity_t<Components<Field<T>>>;

}  // namespace meshwave
