// Shortest images of waves, and spectra on the host.

#include <array>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/polymer/waves.hpp>

namespace meshwave::detail {

ShortestWave::ShortestWave(const UnitCell& cell, Extents mesh)
    : metric_(cell.wave_metric()),
      mesh_(mesh),
      dimension_(cell.dimension()),
      is_skew_(metric_.xy != 0 || metric_.xz != 0 || metric_.yz != 0) {
  std::array<Index, 3> basis{Index{mesh.x, 0, 0}, Index{0, mesh.y, 0}, Index{0, 0, mesh.z}};
  const auto plus = [](Index a, std::int64_t times, Index b) {
    return Index{a.x + times * b.x, a.y + times * b.y, a.z + times * b.z};
  };
  constexpr std::int64_t longest_stride = 1 << 20;
  // Minkowski's reduction: shorten each vector by the other two, until none can be.
  for (bool has_changed = is_skew_; has_changed;) {
    has_changed = false;
    for (int i = 0; i < 3; ++i) {
      const Index u = basis[(i + 1) % 3];
      const Index v = basis[(i + 2) % 3];
      for (int step = 0; step < 9; ++step) {
        const Index direction = plus(plus({}, step % 3 - 1, u), step / 3 - 1, v);
        // Doubling the stride keeps this quick in a very skew cell.
        for (std::int64_t stride = 1; stride < longest_stride; stride *= 2) {
          const Index shorter = plus(basis[i], stride, direction);
          if (metric_(shorter) >= (1 - 1e-9) * metric_(basis[i])) break;
          basis[i] = shorter;
          has_changed = true;
        }
      }
    }
  }
  a_ = basis[0];
  b_ = basis[1];
  c_ = basis[2];
}

static_assert(sizeof(HostSpectrum::Amplitude) == sizeof(Complex<double>));

HostSpectrum::HostSpectrum(const Mesh& mesh) : mesh_(mesh) {
  if (!std::in_range<std::int32_t>(mesh.points().count())) {
    throw InputError(fmt::format("A cell cannot have a mesh of {} points. The limit is 2^31.",
                                 to_string(mesh.points())));
  }
  const SpectralField<double> modes(mesh);
  const DeviceArray<std::int32_t> keys(mesh.executor(), modes.mode_count(), "keys of waves");
  modes.for_each_mode(ListWaveKeys{mesh.points(), keys.span()});
  keys_ = keys.to_host();
  amplitudes_.resize(keys_.size());
}

HostSpectrum::HostSpectrum(const Mesh& mesh, const GridValues& grid) : HostSpectrum(mesh) {
  Field<double> values(mesh, "grid");
  values.assign(grid);
  SpectralField<double> modes(mesh);
  SpectralTransform<double>(mesh).forward(values, modes);
  backend_of(mesh.executor())
      .copy(amplitudes_.data(), modes.view().amplitudes().data(),
            sizeof(Amplitude) * amplitudes_.size(), CopyDirection::to_host);
  mesh.executor().wait();
}

GridValues HostSpectrum::to_grid() const {
  SpectralField<double> modes(mesh_);
  backend_of(mesh_.executor())
      .copy(modes.view().amplitudes().data(), amplitudes_.data(),
            sizeof(Amplitude) * amplitudes_.size(), CopyDirection::to_device);
  Field<double> values(mesh_, "grid");
  SpectralTransform<double>(mesh_).inverse(modes, values);
  return values.to_host();
}

std::int32_t HostSpectrum::key_of(Index wave) const { return wave_key(wave, mesh_.points()); }

Index HostSpectrum::wave_of(std::int32_t key) const {
  const Extents n = mesh_.points();
  return {key % n.x, key / n.x % n.y, key / n.x / n.y};
}

std::vector<HostSpectrum::Amplitude> HostSpectrum::look_up(
    const std::vector<std::int32_t>& keys) const {
  // Nobody knows which rank has a wave, so each is sent to a rank that follows from its key.
  struct Entry {
    std::int32_t key;
    Amplitude amplitude;
  };
  const Communicator& ranks = mesh_.executor().communicator();
  const std::int64_t share = ceil_div(mesh_.points().count(), ranks.size());
  const auto holder = [&](std::int32_t key) { return static_cast<int>(key / share); };
  std::vector<Amplitude> held(share);
  for (const bool is_opposite : {true, false}) {
    std::vector<std::vector<Entry>> entries(ranks.size());
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const auto [x, y, z] = wave_of(keys_[i]);
      const Entry entry = is_opposite ? Entry{key_of({-x, -y, -z}), std::conj(amplitudes_[i])}
                                      : Entry{keys_[i], amplitudes_[i]};
      entries[holder(entry.key)].push_back(entry);
    }
    for (const std::vector<Entry>& from_rank : all_to_all(ranks, std::move(entries))) {
      for (const Entry& entry : from_rank) held[entry.key % share] = entry.amplitude;
    }
  }
  return ask_holders(ranks, keys, holder, [&](std::int32_t key) { return held[key % share]; });
}

}  // namespace meshwave::detail
