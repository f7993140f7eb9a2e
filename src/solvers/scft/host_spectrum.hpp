#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include <meshwave/mesh/box.hpp>

namespace meshwave::detail {

/// The Fourier amplitudes of a real grid on the host, addressed by the indices of their waves.
/// For work that is done once, such as making a start.
class HostSpectrum {
 public:
  using Amplitude = std::complex<double>;

  /// All zero.
  explicit HostSpectrum(Extents mesh);
  HostSpectrum(Extents mesh, const std::vector<double>& grid);

  /// Calls `visit(Index, Amplitude&)` for each wave with an x index from 0 to mesh.x / 2. The rest
  /// are the conjugates of their opposites.
  template <class Visit>
  void for_each(const Visit& visit) {
    Amplitude* next = amplitudes_.get();
    for (std::int64_t z = 0; z < mesh_.z; ++z) {
      for (std::int64_t y = 0; y < mesh_.y; ++y) {
        for (std::int64_t x = 0; x <= mesh_.x / 2; ++x) visit(Index{x, y, z}, *next++);
      }
    }
  }

  /// Of any wave, whose indices count modulo the mesh.
  Amplitude operator[](Index wave) const;

  std::vector<double> to_grid() &&;

 private:
  Extents mesh_;
  std::unique_ptr<Amplitude[], void (*)(void*)> amplitudes_;
};

}  // namespace meshwave::detail
