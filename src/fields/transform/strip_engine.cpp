#include <algorithm>
#include <cstring>

#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/strip_engine.hpp>
#include <meshwave/mesh/backends/cpu_backend.hpp>

namespace meshwave::detail {
namespace {

/// Below this many points each, waking threads costs more than they save.
constexpr std::int64_t points_worth_a_thread = 4096;

/// An odd number of cache lines, so that equal steps of this size fall in different cache sets.
template <class Real>
std::int64_t unaliased(std::int64_t values) {
  constexpr std::int64_t line = 64 / sizeof(Real);
  return (ceil_div(values, line) | 1) * line;
}

/// Closes the gaps in a strip that is narrower than its storage, so that work sees only real data.
template <class Real>
void pack(Real* strip, const Box& box, std::int64_t width) {
  if (box.extents.x == width) return;
  for (std::int64_t row = 1; row < box.extents.y; ++row) {
    for (std::int64_t i = 0; i < box.extents.x; ++i) {
      strip[row * box.extents.x + i] = strip[row * width + i];
    }
  }
}

/// Opens the gaps again, and fills them with zeros.
template <class Real>
void unpack(Real* strip, const Box& box, std::int64_t width) {
  if (box.extents.x == width) return;
  for (std::int64_t row = box.extents.y - 1; row >= 0; --row) {
    for (std::int64_t i = width - 1; i >= 0; --i) {
      strip[row * width + i] = i < box.extents.x ? strip[row * box.extents.x + i] : 0;
    }
  }
}

template <class Real>
std::vector<Real> fold_twiddles(const SpectralLayout& layout) {
  if (!layout.is_folded()) return {};
  const StripLayout& modes = layout.modes();
  const std::int64_t n = layout.points().count();
  std::vector<Real> twiddles;
  for (std::int64_t first = 0; first < modes.extents.x; first += modes.width) {
    for (std::int64_t column = 0; column < modes.extents.y; ++column) {
      const std::size_t at = twiddles.size();
      twiddles.resize(at + 2 * modes.width);
      for (std::int64_t lane = 0; lane < modes.width; ++lane) {
        const std::complex<long double> root = root_of_unity((first + lane) * column % n, n);
        twiddles[at + lane] = static_cast<Real>(root.real());
        twiddles[at + modes.width + lane] = static_cast<Real>(root.imag());
      }
    }
  }
  return twiddles;
}

}  // namespace

template <class Real>
StripEngine<Real>::Strides::Strides(const SpectralLayout& layout)
    : lanes(layout.modes().width),
      chunks(2 * layout.points().strips_per_plane()),
      chunk(unaliased<Real>(round_up(layout.modes().extents.x, lanes) * 2 * lanes)),
      plane(unaliased<Real>(chunks * chunk)),
      channel(unaliased<Real>(layout.modes().extents.z * plane)),
      ky(layout.points().extents.z > 1 ? plane : 2 * lanes),
      point_strip(unaliased<Real>(layout.points().extents.y * 2 * lanes)),
      mode_strip(unaliased<Real>(chunks * lanes * lanes)) {}

template <class Real>
struct StripEngine<Real>::PointSweep {
  /// Makes the spectrum of a + ib from the half spectra of two real lines a and b.
  template <class L>
  static void join(const StripEngine& engine, const Real* cells, Real* strip) {
    const std::int64_t chunk = engine.strides_.chunk;
    const std::int64_t ky_stride = engine.strides_.ky;
    for (auto [at, mirror] : engine.y_offsets_) {
      const auto a = L::load(cells, cells + L::count);
      const auto b = L::load(cells + chunk, cells + chunk + L::count);
      if (at == mirror) {
        L::store(strip + at, strip + at + L::count, {a.re, b.re});
      } else {
        L::store(strip + at, strip + at + L::count, a.plus_i_times(b));
        L::store(strip + mirror, strip + mirror + L::count, {a.re + b.im, b.re - a.im});
      }
      cells += ky_stride;
    }
  }

  /// The way back.
  template <class L>
  static void separate(const StripEngine& engine, const Real* strip, Real* cells) {
    const std::int64_t chunk = engine.strides_.chunk;
    const std::int64_t ky_stride = engine.strides_.ky;
    for (auto [at, mirror] : engine.y_offsets_) {
      const auto z = L::load(strip + at, strip + at + L::count) * Real{0.5};
      const auto m = L::load(strip + mirror, strip + mirror + L::count) * Real{0.5};
      L::store(cells, cells + L::count, {z.re + m.re, z.im - m.im});
      L::store(cells + chunk, cells + chunk + L::count, {z.im + m.im, m.re - z.re});
      cells += ky_stride;
    }
  }

  template <Simd Set>
  static void run(const StripEngine& engine, const Share& share) {
    using L = Lanes<Real, Set>;
    constexpr std::int64_t width = 2 * L::count;
    const Strides& strides = engine.strides_;
    Real* const strips = engine.strips_of(share.thread);
    Real* const line_scratch = engine.line_scratch_of(share.thread);
    const Channels<Real> channels{{strips, engine.strips_size_}, strides.point_strip};

    // z runs fastest, as its cells are neighbours.
    const std::int64_t planes = engine.points_.extents.z;
    for (std::int64_t item = share.first; item < share.end; ++item) {
      const Box box = engine.points_.strip(item / planes, item % planes);
      Real* const cells =
          engine.cells_.data() + item / planes * 2 * strides.chunk + box.first.z * width;
      const auto lines_of = [&](int c) {
        Real* const strip = strips + c * strides.point_strip;
        return Lines<Real>{strip, strip + L::count, width,
                           static_cast<int>(std::min<std::int64_t>(box.extents.x, L::count))};
      };
      for (int c = 0; c < share.arriving; ++c) {
        join<L>(engine, cells + c * strides.channel, lines_of(c).re);
        engine.along_y_.inverse(lines_of(c), line_scratch);
        pack(lines_of(c).re, box, width);
      }
      share.work.on_strip(box, channels, share.thread);
      for (int c = 0; c < share.leaving; ++c) {
        unpack(lines_of(c).re, box, width);
        engine.along_y_.forward(lines_of(c), line_scratch);
        separate<L>(engine, lines_of(c).re, cells + c * strides.channel);
      }
    }
  }
};

template <class Real>
struct StripEngine<Real>::ModeSweep {
  /// Multiplies the lines of a folded mesh by its twiddles, or with `sign` -1 by their conjugates.
  template <class L>
  static void twiddle(const StripEngine& engine, const Box& box, const Lines<Real>& lines,
                      Real sign) {
    if (engine.fold_twiddles_.empty()) return;
    const Real* factor = engine.fold_twiddles_.data() + 2 * box.first.x * box.extents.y;
    for (std::int64_t at = 0; at < box.extents.y * L::count;
         at += L::count, factor += 2 * L::count) {
      const auto value = L::load(lines.re + at, lines.im + at);
      L::store(lines.re + at, lines.im + at,
               value.times(L::load(factor), L::load(factor + L::count) * sign));
    }
  }

  /// Transposes the rows of `box` into a strip, transforms them along x, works, and goes back.
  template <class L>
  static void visit_strip(const StripEngine& engine, const Share& share, const Box& box) {
    constexpr std::int64_t lanes = L::count;
    const Strides strides = engine.strides_;
    Real* const strips = engine.strips_of(share.thread);
    Real* const line_scratch = engine.line_scratch_of(share.thread);
    Real* const cells =
        engine.cells_.data() + box.first.z * strides.plane + box.first.x * 2 * lanes;
    const auto lines_of = [&](int c) {
      Real* const re = strips + 2 * strides.mode_strip * c;
      return Lines<Real>{re, re + strides.mode_strip, lanes, static_cast<int>(box.extents.x)};
    };

    for (int c = 0; c < share.arriving; ++c) {
      const Lines<Real> lines = lines_of(c);
      for (std::int64_t chunk = 0; chunk < strides.chunks; ++chunk) {
        const Real* const square = cells + c * strides.channel + chunk * strides.chunk;
        L::transpose(square, 2 * lanes, lines.re + chunk * lanes * lanes, lanes);
        L::transpose(square + lanes, 2 * lanes, lines.im + chunk * lanes * lanes, lanes);
      }
      twiddle<L>(engine, box, lines, 1);
      engine.along_x_.forward(lines, line_scratch);
      for (Real* const part : {lines.re, lines.im}) pack(part, box, lanes);
    }
    share.work.on_strip(box,
                        {{strips, engine.strips_size_}, 2 * strides.mode_strip, strides.mode_strip},
                        share.thread);
    for (int c = 0; c < share.leaving; ++c) {
      const Lines<Real> lines = lines_of(c);
      for (Real* const part : {lines.re, lines.im}) {
        unpack(part, box, lanes);
        std::fill(part + box.extents.y * lanes, part + strides.chunks * lanes * lanes, 0);
      }
      engine.along_x_.inverse(lines, line_scratch);
      twiddle<L>(engine, box, lines, -1);
      for (std::int64_t chunk = 0; chunk < strides.chunks; ++chunk) {
        Real* const square = cells + c * strides.channel + chunk * strides.chunk;
        L::transpose(lines.re + chunk * lanes * lanes, lanes, square, 2 * lanes);
        L::transpose(lines.im + chunk * lanes * lanes, lanes, square + lanes, 2 * lanes);
      }
    }
  }

  template <class L>
  static void visit_plane(const StripEngine& engine, const Share& share, std::int64_t plane) {
    const Strides& strides = engine.strides_;
    const std::int64_t columns = engine.points_.extents.x;
    const auto along_z = [&](int channels, auto direction) {
      for (int c = 0; c < channels; ++c) {
        Real* cell = engine.cells_.data() + c * strides.channel + plane * strides.plane;
        for (std::int64_t x = 0; x < columns; x += L::count, cell += strides.chunk) {
          const auto used = static_cast<int>(std::min<std::int64_t>(columns - x, L::count));
          (engine.along_z_.*direction)({cell, cell + L::count, 2 * L::count, used},
                                       engine.line_scratch_of(share.thread));
        }
      }
    };
    along_z(share.arriving, &LineTransform<Real>::forward);
    for (std::int64_t strip = 0; strip < engine.modes_.strips_per_plane(); ++strip) {
      visit_strip<L>(engine, share, engine.modes_.strip(strip, plane));
    }
    along_z(share.leaving, &LineTransform<Real>::inverse);
  }

  template <Simd Set>
  static void run(const StripEngine& engine, const Share& share) {
    using L = Lanes<Real, Set>;
    for (std::int64_t item = share.first; item < share.end; ++item) {
      if (engine.points_.extents.z > 1) {
        visit_plane<L>(engine, share, item);
      } else {
        visit_strip<L>(engine, share, engine.modes_.strip(item, 0));
      }
    }
  }
};

template <class Real>
StripEngine<Real>::StripEngine(const SpectralLayout& layout, int channels)
    : executor_(layout.mesh().executor()),
      simd_(simd_of(executor_)),
      threads_(static_cast<int>(std::clamp<std::int64_t>(
          layout.points().count() / points_worth_a_thread, 1, executor_.threads()))),
      points_(layout.points()),
      modes_(layout.modes()),
      strides_(layout),
      cells_(executor_, channels * strides_.channel, "fields in transit"),
      along_x_(points_.extents.x, simd_),
      along_y_(points_.extents.y, simd_),
      along_z_(points_.extents.z, simd_),
      fold_twiddles_(fold_twiddles<Real>(layout)),
      strips_size_(channels * std::max(strides_.point_strip, 2 * strides_.mode_strip)),
      // A page apart, so that one core's prefetching does not take the other's lines.
      thread_stride_(
          round_up(strips_size_ + std::max({along_x_.scratch_size(), along_y_.scratch_size(),
                                            along_z_.scratch_size()}),
                   1024) +
          1024),
      scratch_(executor_, threads_ * thread_stride_, "strips in transit") {
  const std::int64_t rows = points_.extents.y;
  const LineOrder order(rows);
  for (std::int64_t ky = 0; ky <= rows / 2; ++ky) {
    y_offsets_.emplace_back(order.position_of(ky) * points_.width,
                            order.position_of((rows - ky) % rows) * points_.width);
  }
  // Padding must hold zeros. Threads clear what they will use, which places it near them.
  CpuBackend::share_out(cells_.size() / std::max(channels, 1), threads_,
                        [&](int, std::int64_t first, std::int64_t end) {
                          for (int c = 0; c < channels; ++c)
                            std::fill_n(cells_.data() + c * strides_.channel + first, end - first,
                                        0);
                        });
}

template <class Real>
std::size_t StripEngine<Real>::bytes(const SpectralLayout& layout, int channels) {
  const std::int64_t twiddles = layout.is_folded() ? 2 * layout.modes().count() : 0;
  return sizeof(Real) * (channels * Strides(layout).channel + twiddles);
}

template <class Real>
template <class Sweep>
void StripEngine<Real>::sweep(std::int64_t items, int arriving, int leaving,
                              const PassWork<Real>& work) {
  const auto run = SimdVersions<Sweep, const StripEngine&, const Share&>::pick(simd_);
  CpuBackend::share_out(items, threads_, [&](int thread, std::int64_t first, std::int64_t end) {
    run(*this, {arriving, leaving, work, thread, first, end});
  });
  backend_of(executor_).count_transforms(arriving);
}

template <class Real>
void StripEngine<Real>::point_pass(int arriving, int leaving, const PassWork<Real>& work) {
  sweep<PointSweep>(points_.strip_count(), arriving, leaving, work);
}

template <class Real>
void StripEngine<Real>::mode_pass(int arriving, int leaving, const PassWork<Real>& work) {
  const std::int64_t items = points_.extents.z > 1 ? modes_.extents.z : modes_.strip_count();
  sweep<ModeSweep>(items, arriving, leaving, work);
}

template class StripEngine<float>;
template class StripEngine<double>;

}  // namespace meshwave::detail
