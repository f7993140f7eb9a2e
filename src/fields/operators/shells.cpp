#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <meshwave/fields/operators/part_transform.hpp>
#include <meshwave/fields/spectra.hpp>

namespace meshwave {
namespace {

/// No wave of a periodic mesh has a larger |k|.
double corner_wavenumber(const Mesh& periodic) {
  double greatest = 0;
  for (int corner = 0; corner < 4; ++corner) {
    std::array<double, 3> k{};
    for (int axis = 0; axis < periodic.dimension(); ++axis) {
      const std::int64_t wave = periodic.points()[axis] / 2 * ((corner >> axis) % 2 == 0 ? 1 : -1);
      for (int c = 0; c < 3; ++c)
        k[c] += static_cast<double>(wave) * periodic.reciprocal_edge(axis)[c];
    }
    greatest = std::max(greatest, std::hypot(k[0], k[1], k[2]));
  }
  return greatest;
}

/// `periodic` is the mesh with its mirror images, if it has walls.
double shell_width(Extents points, const Mesh& periodic, double given) {
  if (given < 0 || !std::isfinite(given)) {
    throw InputError(fmt::format("Shells: the width must be positive, but {} was given.", given));
  }
  if (given > 0) return given;
  double least = 0;
  for (int axis = 0; axis < periodic.dimension(); ++axis) {
    const Point k = periodic.reciprocal_edge(axis);
    const double size = std::hypot(k.x, k.y, k.z);
    if (periodic.points()[axis] > 1 && (least == 0 || size < least)) least = size;
  }
  if (least == 0) return 1;
  // In a long, thin box most shells of that width would be empty. A line keeps one for each wave.
  const auto last_shell =
      static_cast<double>(std::max({points.count() - 1, points.x, points.y, points.z}));
  const double shells = corner_wavenumber(periodic) / least * (1 - 1e-12);
  return least * std::max(1.0, std::ceil(shells / std::min(last_shell, 0x1p24 - 1)));
}

/// A rank's modes in the order of their shells, cut into runs that one thread sums.
struct ShellOrder {
  static constexpr std::int64_t longest_run = 256;
  /// The modes of each bin. Bin 0 is for k = 0 alone, and bin s + 1 for the rest of shell s.
  using Bins = std::vector<std::vector<std::int64_t>>;

  /// Collective.
  ShellOrder(const Communicator& processes, const std::vector<detail::ModeFacts>& modes,
             double width) {
    Bins bins;
    detail::together(processes, [&] { bins = sort_into_bins(modes, width); });
    bins.resize(std::ranges::max(detail::all_gather(processes, bins.size())));
    bin_waves.resize(bins.size());
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      for (std::int64_t place = 0; const std::int64_t rank : bins[bin]) {
        if (place++ % longest_run == 0) {
          starts.push_back(std::ssize(ranks));
          run_bins.push_back(bin);
        }
        ranks.push_back(rank);
        bin_waves[bin] += modes[rank].waves;
      }
    }
    starts.push_back(std::ssize(ranks));
    detail::sum_over_ranks(processes, bin_waves);
  }

  static Bins sort_into_bins(const std::vector<detail::ModeFacts>& modes, double width) {
    Bins bins(2);
    for (std::int64_t rank = 0; rank < std::ssize(modes); ++rank) {
      if (modes[rank].waves == 0) continue;
      const std::size_t bin = bin_of(modes[rank].k_squared, width);
      bins.resize(std::max(bins.size(), bin + 1));
      bins[bin].push_back(rank);
    }
    return bins;
  }

  static std::size_t bin_of(double k_squared, double width) {
    if (k_squared == 0) return 0;
    // A wave on the border goes outward, however a device has rounded its k.
    const double shell = std::sqrt(k_squared) / width * (1 + 1e-13) + 0.5;
    if (shell < 0x1p24) return static_cast<std::size_t>(shell) + 1;
    throw InputError(
        fmt::format("Shells: a width of {} gives over 2^24 shells. Choose a larger one.", width));
  }

  std::vector<std::int64_t> ranks;
  std::vector<std::int64_t> starts;
  std::vector<std::size_t> run_bins;
  std::vector<double> bin_waves;
};

std::vector<double> bins_to_shells(std::vector<double> bins) {
  bins[1] += bins[0];
  bins.erase(bins.begin());
  return bins;
}

}  // namespace

template <class T>
struct Shells<T>::Impl {
  Impl(detail::PartTransform<RealOf<T>>&& planned, const ShellOrder& order, double width)
      : transform(std::move(planned)),
        power(executor(), transform.legs().mode_count(), "power of modes"),
        ranks(executor(), order.ranks, "modes by shell"),
        starts(executor(), order.starts, "runs of modes"),
        sums(executor(), std::ssize(order.run_bins), "sums of modes"),
        run_bins(order.run_bins),
        bin_waves(order.bin_waves),
        wave_counts(bins_to_shells(bin_waves)) {
    for (std::size_t shell = 0; shell < wave_counts.size(); ++shell) {
      wavenumbers.push_back(width * static_cast<double>(shell));
    }
  }

  const MeshExecutor& executor() const { return transform.mesh().executor(); }

  /// Opposite waves share a shell, so the powers of a complex field's parts simply add.
  std::vector<double> bin_powers(const char* operation, const Field<T>& u) {
    detail::require_mesh(operation, u.name(), u.mesh(), transform.mesh());
    std::vector<double> bins(bin_waves.size());
    for (int part = 0; part < detail::parts_of<T>; ++part) {
      transform.from_points(u, part);
      transform.legs().to_modes(detail::StorePower<RealOf<T>>{power.span()});
      executor().for_each(Extents{sums.size()},
                          detail::SumRuns{power.span(), ranks.span(), starts.span(), sums.span()});
      for (std::size_t run = 0; const double sum : sums.to_host()) bins[run_bins[run++]] += sum;
    }
    detail::sum_over_ranks(executor().communicator(), bins);
    return bins;
  }

  detail::PartTransform<RealOf<T>> transform;
  DeviceArray<double> power;
  DeviceArray<std::int64_t> ranks;
  DeviceArray<std::int64_t> starts;
  DeviceArray<double> sums;
  std::vector<std::size_t> run_bins;
  std::vector<double> bin_waves;
  std::vector<double> wave_counts;
  std::vector<double> wavenumbers;
};

template <class T>
Shells<T>::Shells(const Mesh& mesh, const ShellOptions& options) {
  detail::PartTransform<RealOf<T>> transform(
      mesh, detail::field_boundaries("Shells", mesh, options.boundary), detail::parts_of<T>);
  const double width = shell_width(mesh.points(), transform.legs().mesh(), options.width);
  const ShellOrder order(mesh.executor().communicator(), transform.describe_modes(), width);
  impl_ = std::make_unique<Impl>(std::move(transform), order, width);
}

template <class T>
Shells<T>::Shells(Shells&&) noexcept = default;
template <class T>
Shells<T>& Shells<T>::operator=(Shells&&) noexcept = default;
template <class T>
Shells<T>::~Shells() = default;

template <class T>
const std::vector<double>& Shells<T>::wavenumbers() const {
  return impl_->wavenumbers;
}

template <class T>
const std::vector<double>& Shells<T>::wave_counts() const {
  return impl_->wave_counts;
}

template <class T>
std::vector<double> Shells<T>::spectrum(const Field<T>& u) {
  return bins_to_shells(impl_->bin_powers("Shells::spectrum", u));
}

template <class T>
std::vector<double> Shells<T>::structure_factor(const Field<T>& u) {
  const std::vector<double> powers = impl_->bin_powers("Shells::structure_factor", u);
  std::vector<double> factors;
  for (std::size_t bin = 1; bin < powers.size(); ++bin) {
    const double waves = impl_->bin_waves[bin];
    factors.push_back(waves > 0 ? u.mesh().volume() * powers[bin] / waves : 0);
  }
  return factors;
}

template class Shells<float>;
template class Shells<double>;
template class Shells<Complex<float>>;
template class Shells<Complex<double>>;

}  // namespace meshwave
