// Checks that a statement's fields may meet.

#include <cstdlib>
#include <string>

#include <fmt/core.h>

#include <meshwave/fields/pointwise/operands.hpp>
#include <meshwave/fields/pointwise/random.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail::fused {
namespace {

/// Where the points of a field are, without its ghosts.
struct Placement {
  const Mesh* mesh;
  const std::string* name;
  Storage storage;
  Array array;
};

template <class T>
Placement placement_as(FieldRef erased) {
  const auto& field = *static_cast<const Field<T>*>(erased.field);
  const View<const T> view = field.view();
  const auto [first, n] = field.mesh().local_box();
  const Index corner = view.box().first;
  const T* const data = view.data() + (first.x - corner.x) +
                        (first.y - corner.y) * view.y_stride() +
                        (first.z - corner.z) * view.z_stride();
  // The stride along an axis of one point means nothing, and must not tell layouts apart.
  const std::int64_t y_stride = n.y > 1 ? view.y_stride() : n.x;
  const std::int64_t z_stride = n.z > 1 ? view.z_stride() : y_stride * n.y;
  return {&field.mesh(), &field.name(), erased.storage, {const_cast<T*>(data), y_stride, z_stride}};
}

Placement placement_of(FieldRef field) {
  switch (field.storage) {
    case Storage::real32: return placement_as<float>(field);
    case Storage::real64: return placement_as<double>(field);
    case Storage::complex32: return placement_as<Complex<float>>(field);
    default: return placement_as<Complex<double>>(field);
  }
}

int size_of(Storage storage) {
  return storage == Storage::real32 ? 4 : storage == Storage::complex64 ? 16 : 8;
}

/// Exact for fields of one layout, whose rows may take turns in one array. For others, whether
/// their ranges of addresses meet.
bool share_memory(Placement a, Placement b) {
  const auto address = [](const Placement& p) {
    return reinterpret_cast<std::uintptr_t>(p.array.data);
  };
  if (address(a) > address(b)) std::swap(a, b);
  const auto gap = static_cast<std::int64_t>(address(b) - address(a));
  const Extents n = a.mesh->local_box().extents;
  if (n.empty()) return false;
  const int size = size_of(a.storage);
  const std::int64_t row = n.x * size;
  const std::int64_t y_step = a.array.y_stride * size;
  const std::int64_t z_step = a.array.z_stride * size;
  if (gap >= row + (n.y - 1) * y_step + (n.z - 1) * z_step) return false;
  if (size != size_of(b.storage) || a.array.y_stride != b.array.y_stride ||
      a.array.z_stride != b.array.z_stride) {
    return true;
  }
  for (const std::int64_t planes : {gap / z_step, gap / z_step + 1}) {
    const std::int64_t rest = std::abs(gap - planes * z_step);
    for (const std::int64_t rows : {rest / y_step, rest / y_step + 1}) {
      if (planes < n.z && rows < n.y && std::abs(rest - rows * y_step) < row) return true;
    }
  }
  return false;
}

void require_whole_or_no_overlap(const Placement& target, const Placement& source) {
  if (target.storage == source.storage && target.array == source.array) return;
  if (!share_memory(target, source)) return;
  throw InputError(fmt::format(
      "Assignment to \"{0}\": \"{1}\" overlaps it in memory, but not point for point. Use a copy "
      "of \"{1}\".",
      *target.name, *source.name));
}

}  // namespace

const Mesh& mesh_of(FieldRef field) { return *placement_of(field).mesh; }

Temporaries::Temporaries(std::shared_ptr<const void> field) : list_(new List{std::move(field)}) {}

Temporaries::List* Temporaries::append(List* list, const List& more) {
  if (list == nullptr) return new List(more);
  list->insert(list->end(), more.begin(), more.end());
  return list;
}

void Temporaries::destroy(List* list) noexcept { delete list; }

Frame bind_fields(std::span<const FieldRef> fields, bool first_is_target, bool has_coordinates,
                  Array* arrays) {
  const Placement first = placement_of(fields.front());
  const Mesh& mesh = *first.mesh;
  const Extents n = mesh.points();
  bool is_one_row = !has_coordinates && mesh.local_box() == mesh.global_box();
  for (const FieldRef field : fields) {
    const Placement next = placement_of(field);
    if (*next.mesh != mesh) {
      const std::string operation =
          fmt::format("{} \"{}\"", first_is_target ? "Assignment to" : "Reduction of", *first.name);
      require_mesh(operation.c_str(), *next.name, *next.mesh, mesh);
    }
    if (first_is_target) require_whole_or_no_overlap(first, next);
    is_one_row = is_one_row && next.array.y_stride == n.x && next.array.z_stride == n.x * n.y;
    *arrays++ = next.array;
  }
  return {is_one_row ? Extents{n.count()} : mesh.local_box(), n,
          has_coordinates ? mesh.coordinates() : Coordinates()};
}

template <class Real>
Real random_on_host(const double* key, bool is_normal, std::int64_t index) {
  return random_operand<Real>(key, is_normal, index);
}

template float random_on_host(const double*, bool, std::int64_t);
template double random_on_host(const double*, bool, std::int64_t);

}  // namespace meshwave::detail::fused
