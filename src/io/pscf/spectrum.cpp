#include <algorithm>
#include <memory>
#include <new>

#include <meshwave/io/pscf/spectrum.hpp>

namespace meshwave::detail {
namespace {

auto aligned_for_fftw(std::size_t count) {
  static constexpr std::align_val_t alignment{64};
  const auto release = [](double* values) { ::operator delete(values, alignment); };
  return std::unique_ptr<double[], decltype(release)>(
      static_cast<double*>(::operator new(count * sizeof(double), alignment)));
}

}  // namespace

Spectrum::Spectrum(Extents mesh) : mesh_(mesh), half_((mesh.x / 2 + 1) * mesh.y * mesh.z) {}

std::complex<double> Spectrum::operator()(Index g) const {
  const Index p = wrapped(g, mesh_);
  if (2 * p.x <= mesh_.x) return half_[rank_of(p)];
  return conj(half_[rank_of(wrapped(opposite(p), mesh_))]);
}

void Spectrum::set(Index g, std::complex<double> amplitude) {
  const Index p = wrapped(g, mesh_);
  const Index mirror = wrapped(opposite(p), mesh_);
  if (p == mirror) amplitude.imag(0);
  if (2 * mirror.x <= mesh_.x) half_[rank_of(mirror)] = conj(amplitude);
  if (2 * p.x <= mesh_.x) half_[rank_of(p)] = amplitude;
}

Spectrum GridTransform::spectrum_of(std::span<const double> grid) const {
  Spectrum spectrum(mesh_);
  const auto points = aligned_for_fftw(grid.size());
  const auto modes = aligned_for_fftw(2 * spectrum.half_.size());
  std::ranges::copy(grid, points.get());
  fftw_.forward(points.get(), modes.get());
  const double scale = 1 / static_cast<double>(grid.size());
  for (std::size_t i = 0; i < spectrum.half_.size(); ++i) {
    spectrum.half_[i] = {scale * modes[2 * i], scale * modes[2 * i + 1]};
  }
  return spectrum;
}

std::vector<double> GridTransform::grid_of(const Spectrum& spectrum) const {
  const auto points = aligned_for_fftw(mesh_.count());
  const auto modes = aligned_for_fftw(2 * spectrum.half_.size());
  for (std::size_t i = 0; i < spectrum.half_.size(); ++i) {
    modes[2 * i] = spectrum.half_[i].real();
    modes[2 * i + 1] = spectrum.half_[i].imag();
  }
  fftw_.inverse(modes.get(), points.get());
  return {points.get(), points.get() + mesh_.count()};
}

}  // namespace meshwave::detail
