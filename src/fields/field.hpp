// Values at the points of a mesh.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave {
namespace detail {
template <class Compiler>
struct FieldArithmetic;  // If this is incomplete, include <meshwave/fields/arithmetic.hpp>.
}  // namespace detail

/// Where a field's values lie in memory. Neighbours along x are always next to each other.
struct FieldLayout {
  /// Layers of points beyond both ends of each of the mesh's axes, for stencils to read.
  int ghosts = 0;
  /// The distance between rows, in values. 0 leaves no gaps.
  std::int64_t y_stride = 0;
  std::int64_t z_stride = 0;  ///< The same between planes
};

/// One value at each point of a mesh, in the memory of the mesh's device.
///
/// T is float, double, or Complex of either. A field is move-only: copies are explicit.
template <class T = double>
class Field {
 public:
  /// The type of one value.
  using Value = T;

  /// The values are not set. `name` appears in messages.
  /// @throws InputError if strides would make rows or planes overlap; OutOfMemory.
  explicit Field(const Mesh& mesh, std::string name = "field", const FieldLayout& layout = {});

  /// Your own array as a field, without a copy. It must be in the memory of the mesh's device, and
  /// outlive the field and all work on it. `data` is the first value, which is a ghost if any is.
  /// @throws InputError if `data` is null or misaligned, if a GPU or `check` cannot reach it, or
  ///         as the constructor does.
  static Field wrap(const Mesh& mesh, T* data, std::string name = "field",
                    const FieldLayout& layout = {});

  Field(Field&&) noexcept = default;
  Field& operator=(Field&&) noexcept = default;
  ~Field() = default;

  /// @{ Sets each point from a number or an expression, in one pass, and leaves ghosts alone.
  /// These five need `<meshwave/fields/arithmetic.hpp>`. The field may be among the operands.
  /// @throws MeshMismatch; InputError if an operand shares some of this field's memory but not all.
  template <class Source, class Compiler = detail::ThisCompiler>
    requires(!std::is_same_v<Source, Field>)
  Field& operator=(const Source& source) {
    detail::FieldArithmetic<Compiler>::assign(*this, source);
    return *this;
  }
  template <class Source, class Compiler = detail::ThisCompiler>
  Field& operator+=(const Source& source) {
    detail::FieldArithmetic<Compiler>::add(*this, source);
    return *this;
  }
  template <class Source, class Compiler = detail::ThisCompiler>
  Field& operator-=(const Source& source) {
    detail::FieldArithmetic<Compiler>::subtract(*this, source);
    return *this;
  }
  template <class Source, class Compiler = detail::ThisCompiler>
  Field& operator*=(const Source& source) {
    detail::FieldArithmetic<Compiler>::multiply(*this, source);
    return *this;
  }
  template <class Source, class Compiler = detail::ThisCompiler>
  Field& operator/=(const Source& source) {
    detail::FieldArithmetic<Compiler>::divide(*this, source);
    return *this;
  }
  /// @}

  const Mesh& mesh() const { return mesh_; }         ///< Where its values lie
  const std::string& name() const { return name_; }  ///< What messages call it
  int ghosts() const { return ghosts_; }             ///< As FieldLayout::ghosts
  /// Whether the values follow each other, with no ghosts or gaps.
  bool is_dense() const;

  /// For kernels. Its box includes the ghosts.
  View<T> view() { return view_; }
  View<const T> view() const { return view_; }  ///< The same for reading

  /// For host code, without a copy.
  /// @throws DeviceError, naming the field, unless it is on the `cpu` device.
  View<T> host_view();
  View<const T> host_view() const;  ///< The same for reading

  /// The values without ghosts, x fastest, from any device. Waits for the device.
  std::vector<T> to_host() const;
  /// Sets the values, x fastest.
  /// @throws InputError unless there is one for each point.
  void assign(std::span<const T> values);

  /// A new field with the same values, and as many ghosts, which are not set.
  Field copy(std::string name) const;
  /// Takes the values of a field of the same geometry, on any device and in any layout.
  /// @throws MeshMismatch; InputError if the two share some memory but not all.
  void copy_from(const Field& other);

  /// The same memory as a field on another mesh of as many points. Either field keeps it alive.
  /// @throws InputError unless this is dense; MeshMismatch.
  Field reshaped(const Mesh& mesh);
  /// The same memory as real values, each real part followed along x by its imaginary part.
  /// @throws InputError if there are ghosts.
  Field<RealOf<T>> as_real_pairs()
    requires(detail::ScalarTraits<T>::components == 2);

 private:
  template <class>
  friend class Field;
  Field(Mesh mesh, std::string name, int ghosts, View<T> view, std::shared_ptr<const void> owner);

  Mesh mesh_;
  std::string name_;
  int ghosts_;
  View<T> view_;
  /// Null for a user's array.
  std::shared_ptr<const void> owner_;
};

namespace detail {

/// @throws MeshMismatch unless `found`, the mesh of the field `name`, is `expected`.
void require_mesh(const char* operation, const std::string& name, const Mesh& found,
                  const Mesh& expected);

/// The addresses from a view's first value to the end of its last.
struct AddressRange {
  template <class T>
  explicit AddressRange(const View<T>& view)
      : first(reinterpret_cast<std::uintptr_t>(view.data())) {
    const Extents n = view.box().extents;
    end = first + sizeof(T) * (n.x + (n.y - 1) * view.y_stride() + (n.z - 1) * view.z_stride());
  }
  bool overlaps(const AddressRange& other) const { return first < other.end && other.first < end; }

  std::uintptr_t first;
  std::uintptr_t end;
};

}  // namespace detail
}  // namespace meshwave
