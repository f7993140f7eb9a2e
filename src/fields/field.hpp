#pragma once

#include <span>
#include <string>
#include <vector>

#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave {

/// One value at each point of a mesh, in the memory of the mesh's device.
///
/// T is float, double, or Complex of either. A field is move-only: copies are explicit.
template <class T>
class Field {
 public:
  /// The values are not set. `name` appears in messages.
  /// @throws OutOfMemory
  explicit Field(const Mesh& mesh, std::string name = "field");

  const Mesh& mesh() const { return mesh_; }
  const std::string& name() const { return buffer_.name(); }

  /// For kernels.
  View<T> view() { return {buffer_.data(), mesh_.local_box()}; }
  View<const T> view() const { return {buffer_.data(), mesh_.local_box()}; }

  /// For host code, without a copy.
  /// @throws DeviceError, naming the field, unless it is on the `cpu` device.
  View<T> host_view();
  View<const T> host_view() const;

  /// The values, x fastest, from any device. Waits for the device.
  std::vector<T> to_host() const;
  /// Sets the values, x fastest.
  /// @throws InputError unless there is one for each point.
  void assign(std::span<const T> values);

  /// A new field with the same values.
  Field copy(std::string name) const;

 private:
  Mesh mesh_;
  DeviceArray<T> buffer_;
};

namespace detail {

/// @throws MeshMismatch unless `found`, the mesh of the field `name`, is `expected`.
void require_mesh(const char* operation, const std::string& name, const Mesh& found,
                  const Mesh& expected);

}  // namespace detail
}  // namespace meshwave
