// The memory, layouts and copies of a Field.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/box_exchange.hpp>
#include <meshwave/fields/field.hpp>
#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {
namespace {

template <class T>
View<T> view_for(const Mesh& mesh, T* data, const std::string& name, const FieldLayout& layout) {
  constexpr int most_ghosts = 1024;
  const auto layers = [&](int axis) { return axis < mesh.dimension() ? layout.ghosts : 0; };
  if (layout.ghosts < 0 || layout.ghosts > most_ghosts) {
    throw InputError(fmt::format("\"{}\" cannot have {} layers of ghosts. Choose 0 to {}.", name,
                                 layout.ghosts, most_ghosts));
  }
  const Box box = mesh.local_box().grown({layers(0), layers(1), layers(2)});
  const Extents n = box.extents;
  const auto refuse_unless = [&](const char* what, std::int64_t stride, std::int64_t least,
                                 std::int64_t count) {
    if (stride >= least && stride <= (std::int64_t{1} << 56) / std::max<std::int64_t>(count, 1))
      return stride;
    throw InputError(fmt::format(
        "\"{}\" cannot have a {} of {}: at least {} values are needed, with its ghosts.", name,
        what, stride, least));
  };
  const std::int64_t y_stride =
      refuse_unless("y_stride", layout.y_stride != 0 ? layout.y_stride : n.x, n.x, n.y);
  const std::int64_t z_stride =
      refuse_unless("z_stride", layout.z_stride != 0 ? layout.z_stride : y_stride * n.y,
                    y_stride * (n.y - 1) + n.x, n.z);
  return {data, box, y_stride, z_stride};
}

/// The places of a slab's values among all those of its mesh, x fastest: runs of one length, at
/// even distances.
struct Runs {
  std::int64_t first = 0;
  std::int64_t length = 0;
  std::int64_t count = 0;
  friend bool operator==(const Runs&, const Runs&) = default;
};

/// With `parts` values at each point.
Runs runs_of_slab(const Mesh& mesh, int rank, int parts) {
  const Box slab = detail::slab_of(mesh, rank);
  if (slab.empty()) return {};
  const int cut = detail::slab_axis(mesh);
  std::int64_t layer = parts;
  for (int axis = 0; axis < cut; ++axis) layer *= mesh.points()[axis];
  const std::int64_t length = layer * slab.extents[cut];
  return {layer * slab.first[cut], length, parts * slab.count() / length};
}

/// @throws InputError on all ranks, unless each holds the same values of both meshes.
void require_same_slabs(const char* operation, const std::string& name, const Mesh& from, int parts,
                        const Mesh& to) {
  const int ranks = from.executor().communicator().size();
  for (int rank = 0; ranks > 1 && rank < ranks; ++rank) {
    if (runs_of_slab(from, rank, parts) == runs_of_slab(to, rank, 1)) continue;
    throw InputError(
        fmt::format("{}: {} ranks would cut a {} mesh at other values than they cut \"{}\", so the "
                    "two cannot share memory. Use a field of its own.",
                    operation, ranks, to_string(to.points()), name));
  }
}

}  // namespace

template <class T>
Field<T>::Field(Mesh mesh, std::string name, int ghosts, View<T> view,
                std::shared_ptr<const void> owner)
    : mesh_(std::move(mesh)),
      name_(std::move(name)),
      ghosts_(ghosts),
      view_(view),
      owner_(std::move(owner)) {}

template <class T>
Field<T>::Field(const Mesh& mesh, std::string name, const FieldLayout& layout)
    : mesh_(mesh),
      name_(std::move(name)),
      ghosts_(layout.ghosts),
      view_(view_for<T>(mesh, nullptr, name_, layout)) {
  const auto memory = std::make_shared<DeviceArray<T>>(
      mesh.executor(), view_.z_stride() * view_.box().extents.z, name_);
  view_ = {memory->data(), view_.box(), view_.y_stride(), view_.z_stride()};
  owner_ = memory;
}

template <class T>
Field<T> Field<T>::wrap(const Mesh& mesh, T* data, std::string name, const FieldLayout& layout) {
  const View<T> view = view_for(mesh, data, name, layout);
  if ((data == nullptr && !view.box().empty()) ||
      reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0) {
    throw InputError(fmt::format(
        "Field::wrap: the array of \"{}\" is null, or not aligned to {} bytes.", name, alignof(T)));
  }
  const detail::AddressRange range(view);
  if (!view.box().empty() &&
      !detail::backend_of(mesh.executor()).reaches(data, range.end - range.first)) {
    throw InputError(fmt::format(
        "Field::wrap: the array of \"{}\" is not all in the memory of {}. If it is on the host, "
        "make a new field and assign() the values.",
        name, mesh.executor().device().name));
  }
  return {mesh, std::move(name), layout.ghosts, view, nullptr};
}

template <class T>
bool Field<T>::is_dense() const {
  const Extents n = view_.box().extents;
  return ghosts_ == 0 && (n.y == 1 || view_.y_stride() == n.x) &&
         (n.z == 1 || view_.z_stride() == n.x * n.y);
}

template <class T>
View<T> Field<T>::host_view() {
  detail::require_on_host(mesh_.executor(), name_);
  return view();
}

template <class T>
View<const T> Field<T>::host_view() const {
  detail::require_on_host(mesh_.executor(), name_);
  return view();
}

template <class T>
std::vector<T> Field<T>::to_host() const {
  if (!is_dense()) {
    Field dense(mesh_, name_);
    dense.copy_from(*this);
    return dense.to_host();
  }
  std::vector<T> values(view_.box().count());
  mesh_.executor().copy_to_host(Span<const T>(view_.data(), std::ssize(values)), values);
  mesh_.executor().wait();
  return values;
}

template <class T>
void Field<T>::assign(std::span<const T> values) {
  if (std::ssize(values) != mesh_.local_box().count()) {
    throw InputError(fmt::format("Field::assign: \"{}\" has {} points, but {} values were given.",
                                 name(), mesh_.local_box().count(), values.size()));
  }
  if (!is_dense()) {
    Field dense(mesh_, name_);
    dense.assign(values);
    return copy_from(dense);
  }
  detail::backend_of(mesh_.executor())
      .copy(view_.data(), values.data(), values.size_bytes(), detail::CopyDirection::to_device);
  mesh_.executor().wait();
}

template <class T>
Field<T> Field<T>::copy(std::string name) const {
  Field result(mesh_, std::move(name), {ghosts_});
  result.copy_from(*this);
  return result;
}

template <class T>
void Field<T>::copy_from(const Field& other) {
  const MeshExecutor& executor = mesh_.executor();
  detail::require_mesh("Field::copy_from", other.name_, Mesh(executor, other.mesh_.geometry()),
                       mesh_);
  if (other.mesh_.executor() != executor)
    return assign(detail::fetch_to_host(other, mesh_.local_box()));
  if (detail::overlap_in_part(other, *this)) {
    throw InputError(fmt::format(
        R"(Field::copy_from: "{}" and "{}" overlap in memory. Copy through a third field.)", name_,
        other.name_));
  }
  if (view_.data() == other.view_.data()) return;
  if (is_dense() && other.is_dense()) {
    detail::backend_of(executor).copy(view_.data(), other.view_.data(),
                                      sizeof(T) * view_.box().count(),
                                      detail::CopyDirection::within_device);
  } else {
    executor.for_each(mesh_.local_box(), detail::CopyValues<T>{other.view_, view_});
  }
}

template <class T>
Field<T> Field<T>::reshaped(const Mesh& mesh) {
  if (!is_dense()) {
    throw InputError(fmt::format(
        "Field::reshaped: \"{}\" has ghosts or gaps. Copy it to a dense field first.", name_));
  }
  if (mesh.executor() != mesh_.executor() || mesh.points().count() != mesh_.points().count()) {
    throw MeshMismatch(
        fmt::format("Field::reshaped: \"{}\" needs a mesh of {} points on its own executor.", name_,
                    mesh_.points().count()));
  }
  require_same_slabs("Field::reshaped", name_, mesh_, 1, mesh);
  return {mesh, name_, 0, {view_.data(), mesh.local_box()}, owner_};
}

template <class T>
Field<RealOf<T>> Field<T>::as_real_pairs()
  requires(detail::ScalarTraits<T>::components == 2)
{
  if (ghosts_ > 0)
    throw InputError(fmt::format("Field::as_real_pairs: \"{}\" must have no ghosts.", name_));
  MeshGeometry geometry = mesh_.geometry();
  geometry.points[0] *= 2;
  const Mesh mesh(mesh_.executor(), geometry);
  require_same_slabs("Field::as_real_pairs", name_, mesh_, 2, mesh);
  return {mesh,
          name_,
          0,
          {reinterpret_cast<RealOf<T>*>(view_.data()), mesh.local_box(), 2 * view_.y_stride(),
           2 * view_.z_stride()},
          owner_};
}

MESHWAVE_INSTANTIATE_CLASS(Field);

void detail::require_mesh(const char* operation, const std::string& name, const Mesh& found,
                          const Mesh& expected) {
  if (found == expected) return;
  const auto describe = [](const Mesh& mesh) {
    return fmt::format("a {} mesh on {}", to_string(mesh.points()), mesh.executor().device().name);
  };
  const std::string needed = describe(found) != describe(expected) ? describe(expected)
                             : found.executor() != expected.executor()
                                 ? "that mesh on another executor"
                                 : "one of another cell, origin or boundary";
  throw MeshMismatch(fmt::format("{}: \"{}\" is on {}, but {} is needed. Make both from one Mesh.",
                                 operation, name, describe(found), needed));
}

}  // namespace meshwave
