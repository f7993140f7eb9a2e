#include <algorithm>
#include <new>

#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/solvers/scft/host_spectrum.hpp>

namespace meshwave::detail {
namespace {

constexpr std::align_val_t fftw_alignment{64};

template <class T>
std::unique_ptr<T[], void (*)(void*)> aligned_zeros(std::int64_t count) {
  auto* values = static_cast<T*>(::operator new(count * sizeof(T), fftw_alignment));
  std::uninitialized_fill_n(values, count, T{});
  return {values, [](void* old) { ::operator delete(old, fftw_alignment); }};
}

}  // namespace

HostSpectrum::HostSpectrum(Extents mesh)
    : mesh_(mesh), amplitudes_(aligned_zeros<Amplitude>((mesh.x / 2 + 1) * mesh.y * mesh.z)) {}

HostSpectrum::HostSpectrum(Extents mesh, const std::vector<double>& grid) : HostSpectrum(mesh) {
  const auto values = aligned_zeros<double>(mesh.count());
  const auto count = static_cast<double>(mesh.count());
  std::ranges::transform(grid, values.get(), [&](double value) { return value / count; });
  FftwArray<double>(mesh).forward(values.get(), reinterpret_cast<double*>(amplitudes_.get()));
}

HostSpectrum::Amplitude HostSpectrum::operator[](Index wave) const {
  const auto wrapped = [&](int axis) {
    return (wave[axis] % mesh_[axis] + mesh_[axis]) % mesh_[axis];
  };
  if (wrapped(0) > mesh_.x / 2) return std::conj((*this)[{-wave.x, -wave.y, -wave.z}]);
  return amplitudes_[wrapped(0) + (mesh_.x / 2 + 1) * (wrapped(1) + mesh_.y * wrapped(2))];
}

std::vector<double> HostSpectrum::to_grid() && {
  const auto values = aligned_zeros<double>(mesh_.count());
  FftwArray<double>(mesh_).inverse(reinterpret_cast<double*>(amplitudes_.get()), values.get());
  return {values.get(), values.get() + mesh_.count()};
}

}  // namespace meshwave::detail
