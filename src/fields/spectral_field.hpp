// The Fourier amplitudes of a field.

#pragma once

#include <string>

#include <meshwave/fields/mode.hpp>

namespace meshwave {
namespace detail {

/// Turns a kernel over modes into one over a box: lanes x rows x (strips of all half spectra).
template <class Real, class Kernel, class Result>
struct OnModes {
  static constexpr const char* name = name_of<Kernel>();
  static constexpr bool precompiled = is_precompiled<Kernel>;
  ModeMap map;
  Kernel kernel;
  /// What lanes beyond a narrow strip give.
  Result nothing;

  Box box(int components) const {
    return Extents{map.layout.width, map.layout.extents.y, components * map.layout.strip_count()};
  }

  MESHWAVE_HOST_DEVICE Result operator()(Index p) const {
    const StripLayout& layout = map.layout;
    const bool is_mirror = p.z >= layout.strip_count();
    const std::int64_t index = is_mirror ? p.z - layout.strip_count() : p.z;
    const Box strip =
        layout.strip(index % layout.strips_per_plane(), index / layout.strips_per_plane());
    if (p.x >= strip.extents.x) return nothing;
    const std::int64_t slot = (is_mirror ? layout.count() : 0) + layout.index_of_strip(strip) +
                              p.y * strip.extents.x + p.x;
    const Mode<Real> mode(map, {strip.first.x + p.x, p.y, strip.first.z}, slot, is_mirror);
    if constexpr (std::is_same_v<Result, std::nullptr_t>) {
      kernel(mode);
      return nothing;
    } else {
      return kernel(mode);
    }
  }
};

}  // namespace detail

/// The Fourier amplitudes of a Field<T>, in an order that only its device knows.
///
/// u(r) is the sum over all k of amplitude(k) exp(i k.(r - origin)), so mode 0 holds the mean.
template <class T = double>
class SpectralField {
 public:
  /// float or double.
  using Real = RealOf<T>;

  /// The amplitudes are not set. `name` appears in messages.
  /// @throws OutOfMemory
  explicit SpectralField(const Mesh& mesh, std::string name = "spectrum");

  const Mesh& mesh() const { return mesh_; }                      ///< That of its points
  const std::string& name() const { return amplitudes_.name(); }  ///< What messages call it

  /// How many modes kernels visit.
  std::int64_t mode_count() const { return amplitudes_.size(); }

  /// For kernels, which index it by a Mode.
  SpectrumView<Real> view() { return SpectrumView<Real>(amplitudes_.span()); }
  /// The same for reading.
  SpectrumView<const Real> view() const { return SpectrumView<const Real>(amplitudes_.span()); }

  /// Calls `kernel(Mode<Real>)` for each mode, as MeshExecutor::for_each does for points.
  template <class Kernel, class Compiler = detail::ThisCompiler>
  void for_each_mode(const Kernel& kernel) const {
    using Adapter = detail::OnModes<Real, Kernel, std::nullptr_t>;
    const Adapter adapter{tables_.map(), kernel, nullptr};
    mesh_.executor().template for_each<Adapter, Compiler>(adapter.box(components), adapter);
  }

  /// Combines `kernel(Mode<Real>)` over the modes, as MeshExecutor::reduce does over points.
  template <class Operation, class Kernel, class Compiler = detail::ThisCompiler>
  typename Operation::Value reduce_modes(const Operation& operation, const Kernel& kernel) const {
    using Adapter = detail::OnModes<Real, Kernel, typename Operation::Value>;
    const Adapter adapter{tables_.map(), kernel, operation.identity};
    return mesh_.executor().template reduce<Operation, Adapter, Compiler>(adapter.box(components),
                                                                          operation, adapter);
  }

  /// A new field with the same amplitudes.
  SpectralField copy(std::string name) const;

 private:
  static constexpr int components = detail::ScalarTraits<T>::components;
  SpectralField(const detail::SpectralLayout& layout, std::string name);

  Mesh mesh_;
  DeviceArray<Complex<Real>> amplitudes_;
  detail::ModeTables tables_;
};

}  // namespace meshwave
