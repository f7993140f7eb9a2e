// Adapters between users' kernels, which see one value, and an engine's channels.

#pragma once

#include <meshwave/fields/mode.hpp>
#include <meshwave/fields/transform/engine.hpp>

namespace meshwave::detail {

/// A kernel's place in a chain of transforms: it gives the values, changes them, or takes them.
enum class Role { source, map, sink };

/// The index of a place within the dense values of `piece`.
MESHWAVE_HOST_DEVICE inline std::int64_t offset_in(const Box& piece, Index place) {
  return (place.x - piece.first.x) +
         piece.extents.x * (place.y - piece.first.y + piece.extents.y * (place.z - piece.first.z));
}

template <class T, class Kernel, Role Plays>
struct PointKernel {
  using Real = RealOf<T>;
  static constexpr const char* name = name_of<Kernel>();
  static constexpr bool precompiled = is_precompiled<Kernel>;
  static constexpr bool gpu_only = true;
  static constexpr bool without_simd = is_without_simd<Kernel>;
  static constexpr int vectors_in_a_row = 2;
  static constexpr bool is_complex = ScalarTraits<T>::components == 2;
  Kernel kernel;
  /// The length of the rows of a folded mesh, or else 0.
  std::int64_t fold;
  /// The first point of this rank.
  Index corner;
  Box piece{};
  Channels<Real> channels{};

  MESHWAVE_HOST_DEVICE void operator()(Index place) const {
    const std::int64_t i = offset_in(piece, place);
    const Index p = point_at(place);
    if constexpr (Plays == Role::source) {
      put(i, kernel(p));
    } else if constexpr (Plays == Role::map) {
      put(i, kernel(p, get(i)));
    } else {
      kernel(p, get(i));
    }
  }

  MESHWAVE_HOST_DEVICE Index point_at(Index place) const {
    return {corner.x + place.x + fold * place.y, fold == 0 ? corner.y + place.y : 0,
            corner.z + place.z};
  }

  MESHWAVE_HOST_DEVICE T get(std::int64_t i) const {
    if constexpr (is_complex) {
      return {channels(0, 0, i), channels(1, 0, i)};
    } else {
      return channels(0, 0, i);
    }
  }

  MESHWAVE_HOST_DEVICE void put(std::int64_t i, T value) const {
    if constexpr (is_complex) {
      channels(0, 0, i) = value.re;
      channels(1, 0, i) = value.im;
    } else {
      channels(0, 0, i) = value;
    }
  }
};

/// A complex field a + ib travels as two real ones. From their amplitudes A and B at k, its own
/// are A + iB at k and conj(A - iB) at -k, so each place serves two modes.
template <class T, class Kernel, Role Plays>
struct ModeKernel {
  using Real = RealOf<T>;
  using Amplitude = Complex<Real>;
  static constexpr const char* name = name_of<Kernel>();
  static constexpr bool precompiled = is_precompiled<Kernel>;
  static constexpr bool gpu_only = true;
  static constexpr bool without_simd = is_without_simd<Kernel>;
  static constexpr int vectors_in_a_row = 1;
  Kernel kernel;
  ModeMap map;
  /// 1 / points, which normalises the inputs. For real modes, whose parts share one place, the
  /// second is 0.
  Real scale;
  Real imaginary_scale;
  Box piece{};
  Channels<Real> channels{};

  MESHWAVE_HOST_DEVICE void operator()(Index place) const {
    const std::int64_t i = offset_in(piece, place);
    const std::int64_t slot = map.layout.index_of_strip(piece) + i;
    const Mode<Real> mode(map, place, slot, false);
    if constexpr (ScalarTraits<T>::components == 1) {
      put(0, i, visit(mode, get(0, i)));
    } else {
      const Mode<Real> mirror(map, place, slot + map.layout.count(), true);
      const Amplitude a = get(0, i);
      const Amplitude b = get(1, i);
      const Amplitude here = visit(mode, {a.re - b.im, a.im + b.re}) / Real{2};
      const Amplitude there = visit(mirror, {a.re + b.im, b.re - a.im}) / Real{2};
      put(0, i, here + conj(there));
      put(1, i, {here.im + there.im, there.re - here.re});
    }
  }

  MESHWAVE_HOST_DEVICE Amplitude visit(const Mode<Real>& mode,
                                       [[maybe_unused]] Amplitude value) const {
    if constexpr (Plays == Role::source) {
      return kernel(mode);
    } else if constexpr (Plays == Role::map) {
      return kernel(mode, value);
    } else {
      kernel(mode, value);
      return value;
    }
  }

  MESHWAVE_HOST_DEVICE Amplitude get([[maybe_unused]] int channel,
                                     [[maybe_unused]] std::int64_t i) const {
    if constexpr (Plays == Role::source) {
      return {};
    } else {
      return {channels(channel, 0, i) * scale, channels(channel, 1, i) * imaginary_scale};
    }
  }

  MESHWAVE_HOST_DEVICE void put([[maybe_unused]] int channel, [[maybe_unused]] std::int64_t i,
                                [[maybe_unused]] Amplitude value) const {
    if constexpr (Plays != Role::sink) {
      channels(channel, 1, i) = value.im;
      channels(channel, 0, i) = value.re;
    }
  }
};

/// Runs an adapter as the work of a pass.
template <class Adapter, class Compiler>
class KernelWork final : public PassWork<typename Adapter::Real> {
  using Real = typename Adapter::Real;

 public:
  KernelWork(const MeshExecutor& executor, const StripLayout& layout, const Adapter& adapter)
      : executor_(executor), layout_(layout), simd_(simd_of(executor)), adapter_(adapter) {}

  void on_strip(const Box& strip, const Channels<Real>& channels, int /*thread*/) const override {
    Box piece = strip;
    if constexpr (requires { adapter_.map; }) {
      if (adapter_.map.is_one_row) piece = {{layout_.index_of_strip(strip)}, {strip.count()}};
    }
    using Versions = SimdVersions<KernelWork, const Adapter&, const Box&, const Channels<Real>&>;
    Versions::template pick<Adapter::without_simd>(simd_)(adapter_, piece, channels);
  }

  void on_arrays(const Channels<Real>& channels) const override {
    Adapter adapter = adapter_;
    adapter.piece = layout_.extents;
    adapter.channels = channels;
    executor_.for_each<Adapter, Compiler>(adapter.piece, adapter);
  }

  template <Simd Set>
  static void run(const Adapter& original, const Box& strip, const Channels<Real>& channels) {
    // As in RunOnCpu: these lines tell the compiler what it needs to vectorise.
    if (is_checking()) return;
    Adapter adapter = original;
    adapter.piece = strip;
    adapter.channels = channels;
    adapter.channels.step = 1;
    // A kernel that only copies may know a quicker way.
    if constexpr (requires { &decltype(adapter.kernel)::copy_strip; }) {
      return adapter.kernel.copy_strip({adapter.point_at(strip.first), strip.extents}, adapter.fold,
                                       channels.values.data());
    }
    // Past this, the compiler knows that the cell is not skew, and can vectorise wavenumbers.
    if constexpr (requires { adapter.map; }) {
      if (adapter.map.is_skew) return SimdLanes().over_box({}, strip, adapter);
      adapter.map.is_skew = false;
    }
    // As a constant, the usual width makes each row one or two vectors.
    constexpr std::int64_t width = Adapter::vectors_in_a_row * vector_bytes(Set) / sizeof(Real);
    if (!Adapter::without_simd && strip.extents.x == width) {
      adapter.piece.extents = {width, strip.extents.y, 1};
      SimdLanes().over_box({}, adapter.piece, adapter);
    } else {
      SimdLanes().over_box({}, strip, adapter);
    }
  }

 private:
  const MeshExecutor& executor_;
  const StripLayout& layout_;
  Simd simd_;
  Adapter adapter_;
};

template <class T>
struct ReadPoints {
  static constexpr const char* name = "read_points";
  static constexpr bool precompiled = true;
  View<const T> field;
  MESHWAVE_HOST_DEVICE T operator()(Index p) const { return field(p); }
};

template <class T>
struct WritePoints {
  static constexpr const char* name = "write_points";
  static constexpr bool precompiled = true;
  View<T> field;
  MESHWAVE_HOST_DEVICE void operator()(Index p, T value) const { field(p) = value; }
};

template <class Real>
struct ReadModes {
  static constexpr const char* name = "read_modes";
  static constexpr bool precompiled = true;
  SpectrumView<const Real> field;
  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode) const {
    return field(mode);
  }
};

template <class Real>
struct WriteModes {
  static constexpr const char* name = "write_modes";
  static constexpr bool precompiled = true;
  SpectrumView<Real> field;
  MESHWAVE_HOST_DEVICE void operator()(const Mode<Real>& mode, Complex<Real> value) const {
    field(mode) = value;
  }
};

}  // namespace meshwave::detail
