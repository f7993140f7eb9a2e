#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/field.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {

template <class T>
Field<T>::Field(const Mesh& mesh, std::string name)
    : mesh_(mesh), buffer_(mesh.executor(), mesh.local_box().count(), std::move(name)) {}

template <class T>
View<T> Field<T>::host_view() {
  buffer_.require_on_host();
  return view();
}

template <class T>
View<const T> Field<T>::host_view() const {
  buffer_.require_on_host();
  return view();
}

template <class T>
std::vector<T> Field<T>::to_host() const {
  return buffer_.to_host();
}

template <class T>
void Field<T>::assign(std::span<const T> values) {
  if (std::ssize(values) != buffer_.size()) {
    throw InputError(fmt::format("Field::assign: \"{}\" has {} points, but {} values were given.",
                                 name(), buffer_.size(), values.size()));
  }
  buffer_.upload(values.data());
}

template <class T>
Field<T> Field<T>::copy(std::string name) const {
  Field result(mesh_, std::move(name));
  result.buffer_.copy_from(buffer_);
  return result;
}

template class Field<float>;
template class Field<double>;
template class Field<Complex<float>>;
template class Field<Complex<double>>;

void detail::require_mesh(const char* operation, const std::string& name, const Mesh& found,
                          const Mesh& expected) {
  if (found == expected) return;
  const auto describe = [](const Mesh& mesh) {
    return fmt::format("a {} mesh on {}", to_string(mesh.points()), mesh.executor().device().name);
  };
  const std::string needed = describe(found) != describe(expected) ? describe(expected)
                             : found.executor() != expected.executor()
                                 ? "that mesh on another executor"
                                 : "one of another length or origin";
  throw MeshMismatch(fmt::format("{}: \"{}\" is on {}, but {} is needed. Make both from one Mesh.",
                                 operation, name, describe(found), needed));
}

}  // namespace meshwave
