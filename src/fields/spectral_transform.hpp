// Fourier transforms, with your own kernels fused in.

#pragma once

#include <memory>

#include <meshwave/fields/field.hpp>
#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/fields/transform/pass_kernels.hpp>

namespace meshwave {
namespace detail {
template <class Real>
class PartTransform;
}

/// Fourier transforms, and chains of them, of fields of T on one mesh, of any size.
///
/// Construction plans and takes all workspace, so keep it between steps. Calls are queued on the
/// mesh's executor, and normalised. On `cpu` a chain does its kernels' work while the data is
/// in cache, so prefer one to separate transforms and launches.
///
/// For a real T, kernels see half of the modes, and which half depends on the device. So they must
/// treat opposite modes alike, m(-k) = conj(m(k)): in odd symbols use Mode::odd_k. Where a mode is
/// its own opposite, the imaginary part of its amplitude is dropped.
template <class T = double>
class SpectralTransform {
 public:
  /// float or double.
  using Real = RealOf<T>;

  /// @throws OutOfMemory
  explicit SpectralTransform(const Mesh& mesh);

  /// points -> modes. Like the next three, it throws MeshMismatch, and changes nothing, if a field
  /// is on another mesh.
  void forward(const Field<T>& in, SpectralField<T>& out);
  void inverse(const SpectralField<T>& in, Field<T>& out);  ///< modes -> points

  /// points -> modes -> points, replacing each amplitude by `on_modes(Mode, amplitude)`.
  /// `out` may be `in`.
  template <class OnModes, class Compiler = detail::ThisCompiler>
  void filter(const Field<T>& in, const OnModes& on_modes, Field<T>& out) {
    require_mesh("SpectralTransform::filter", in, out);
    fused_filter<detail::ReadPoints<T>, OnModes, detail::WritePoints<T>, Compiler>(
        {in.view()}, on_modes, {out.view()});
  }

  /// modes -> points -> modes, replacing each value by `on_points(Index, value)`.
  /// `out` may be `in`.
  template <class OnPoints, class Compiler = detail::ThisCompiler>
  void nonlinear(const SpectralField<T>& in, const OnPoints& on_points, SpectralField<T>& out) {
    require_mesh("SpectralTransform::nonlinear", in, out);
    fused_nonlinear<detail::ReadModes<Real>, OnPoints, detail::WriteModes<Real>, Compiler>(
        {in.view()}, on_points, {out.view()});
  }

  /// filter() with your own work at both ends: `source(Index)` gives the values, and
  /// `sink(Index, value)` takes the results.
  template <class Source, class OnModes, class Sink, class Compiler = detail::ThisCompiler>
  void fused_filter(const Source& source, const OnModes& on_modes, const Sink& sink) {
    from_points<Source, Compiler>(source);
    through_modes<OnModes, Compiler>(on_modes);
    to_points<Sink, Compiler>(sink);
  }

  /// nonlinear() likewise, with `source(Mode)` and `sink(Mode, amplitude)`.
  template <class Source, class OnPoints, class Sink, class Compiler = detail::ThisCompiler>
  void fused_nonlinear(const Source& source, const OnPoints& on_points, const Sink& sink) {
    from_modes<Source, Compiler>(source);
    through_points<OnPoints, Compiler>(on_points);
    to_modes<Sink, Compiler>(sink);
  }

  /// @{ The passes of a chain of any length, with the same kernels. A chain starts `from` one side,
  /// goes `through` the two sides in turn, and ends `to` either. Nothing else may use the transform
  /// meanwhile. A pass that does not follow from the last throws InputError.
  template <class Source, class Compiler = detail::ThisCompiler>
  void from_points(const Source& source) {
    over_points<Role::source, Compiler>(source);
  }
  template <class Source, class Compiler = detail::ThisCompiler>
  void from_modes(const Source& source) {
    over_modes<Role::source, Compiler>(source);
  }
  template <class OnPoints, class Compiler = detail::ThisCompiler>
  void through_points(const OnPoints& on_points) {
    over_points<Role::map, Compiler>(on_points);
  }
  template <class OnModes, class Compiler = detail::ThisCompiler>
  void through_modes(const OnModes& on_modes) {
    over_modes<Role::map, Compiler>(on_modes);
  }
  template <class Sink, class Compiler = detail::ThisCompiler>
  void to_points(const Sink& sink) {
    over_points<Role::sink, Compiler>(sink);
  }
  template <class Sink, class Compiler = detail::ThisCompiler>
  void to_modes(const Sink& sink) {
    over_modes<Role::sink, Compiler>(sink);
  }
  /// @}

  /// The one that it was made for.
  const Mesh& mesh() const { return layout_.mesh(); }
  /// How many modes kernels visit on this rank.
  std::int64_t mode_count() const { return channels * layout_.modes().count(); }

 private:
  friend class detail::PartTransform<Real>;
  /// Between walls, kernels over points are given places in the order of the layout.
  SpectralTransform(const Mesh& mesh, std::optional<detail::Parity> parity);

  using Role = detail::Role;
  enum class Side { neither, points, modes };
  /// Checks that a pass on this side may come now, and notes where the next must be.
  void begin_pass(Side side, Role role);

  static constexpr int channels = detail::ScalarTraits<T>::components;
  detail::PassChannels flow(Role role) const {
    const std::span<const detail::Parity> parities(&parity_, channels == 1 ? 1 : 0);
    return {role == Role::source ? 0 : channels,
            role == Role::sink ? 0 : channels,
            {},
            parities,
            parities};
  }

  template <Role Plays, class Compiler, class Kernel>
  void over_points(const Kernel& kernel) {
    using Adapter = detail::PointKernel<T, Kernel, Plays>;
    begin_pass(Side::points, Plays);
    const Adapter adapter{kernel, layout_.is_folded() ? layout_.points().extents.x : 0,
                          mesh().local_box().first};
    engine_->point_pass(flow(Plays), detail::KernelWork<Adapter, Compiler>(
                                         layout_.mesh().executor(), layout_.points(), adapter));
  }

  template <Role Plays, class Compiler, class Kernel>
  void over_modes(const Kernel& kernel) {
    using Adapter = detail::ModeKernel<T, Kernel, Plays>;
    begin_pass(Side::modes, Plays);
    const Real scale = 1 / static_cast<Real>(mesh().points().count());
    const Adapter adapter{kernel, tables_.map(), scale, layout_.has_real_modes() ? 0 : scale};
    engine_->mode_pass(flow(Plays), detail::KernelWork<Adapter, Compiler>(
                                        layout_.mesh().executor(), layout_.modes(), adapter));
  }

  template <class... Fields>
  void require_mesh(const char* operation, const Fields&... fields) const {
    (detail::require_mesh(operation, fields.name(), fields.mesh(), layout_.mesh()), ...);
  }

  detail::SpectralLayout layout_;
  detail::Parity parity_;
  std::unique_ptr<detail::TransformEngine<Real>> engine_;
  detail::ModeTables tables_;
  Side heading_for_ = Side::neither;
};

}  // namespace meshwave
