#include <algorithm>
#include <array>
#include <span>

#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/strip_engine.hpp>
#include <meshwave/mesh/backends/cpu_backend.hpp>

namespace meshwave::detail {
namespace {

/// Below this many points each, waking threads costs more than they save.
constexpr std::int64_t points_worth_a_thread = 4096;

/// The arrays of smaller fields stay in a core's own caches.
constexpr std::size_t bytes_worth_prefetching = 262144;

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
void add_streams(const PassWork<Real>& work, const StripLayout& layout, const Box& strip,
                 Lookahead& lookahead) {
  for (const Real* const array : work.streams()) {
    lookahead.add_range(array + layout.rank_of_strip(strip), strip.count() * sizeof(Real));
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
  static void join(const StripEngine& engine, std::int64_t ky_end, const Real* cells, Real* strip) {
    const std::int64_t chunk = engine.strides_.chunk;
    const std::int64_t ky_stride = engine.strides_.ky;
    for (auto [at, mirror] : std::span(engine.y_offsets_).first(ky_end)) {
      const auto a = L::load_cell(cells);
      const auto b = L::load_cell(cells + chunk);
      if (at == mirror) {
        L::store_cell(strip + at, {a.re, b.re});
      } else {
        L::store_cell(strip + at, a.plus_i_times(b));
        L::store_cell(strip + mirror, {a.re + b.im, b.re - a.im});
      }
      cells += ky_stride;
    }
    for (auto [at, mirror] : std::span(engine.y_offsets_).subspan(ky_end)) {
      L::store_cell(strip + at, typename L::Complex{});
      L::store_cell(strip + mirror, typename L::Complex{});
    }
  }

  /// The way back.
  template <class L>
  static void separate(const StripEngine& engine, std::int64_t ky_end, const Real* strip,
                       Real* cells) {
    const std::int64_t chunk = engine.strides_.chunk;
    const std::int64_t ky_stride = engine.strides_.ky;
    for (auto [at, mirror] : std::span(engine.y_offsets_).first(ky_end)) {
      const auto z = L::load_cell(strip + at) * Real{0.5};
      const auto m = L::load_cell(strip + mirror) * Real{0.5};
      L::store_cell(cells, {z.re + m.re, z.im - m.im});
      L::store_cell(cells + chunk, {z.im + m.im, m.re - z.re});
      cells += ky_stride;
    }
  }

  /// z runs fastest, as its cells are neighbours.
  static Box strip_of(const StripEngine& engine, std::int64_t item) {
    return engine.points_.strip(item / engine.points_.extents.z, item % engine.points_.extents.z);
  }

  static Real* cells_of(const StripEngine& engine, const Box& strip) {
    const Strides& strides = engine.strides_;
    return engine.cells_.data() + strip.first.x / strides.lanes * strides.chunk +
           strip.first.z * 2 * strides.lanes;
  }

  static void look_ahead(const StripEngine& engine, const Share& share, const Box& next,
                         Lookahead& lookahead) {
    const Strides& strides = engine.strides_;
    lookahead.restart(share.ky_end,
                      engine.along_y_.butterflies() * (share.arriving + share.leaving));
    const Real* const cells = cells_of(engine, next);
    for (int c = 0; c < std::max(share.arriving, share.leaving); ++c) {
      for (const std::int64_t chunk : {std::int64_t{0}, strides.chunk}) {
        for (std::int64_t at = 0; at < 2 * strides.lanes;
             at += Lookahead::cache_line / sizeof(Real)) {
          lookahead.add_stream(cells + c * strides.channel + chunk + at, strides.ky * sizeof(Real));
        }
      }
    }
    add_streams(share.work, engine.points_, next, lookahead);
  }

  template <Simd Set>
  static void run(const StripEngine& engine, const Share& share) {
    using L = Lanes<Real, Set>;
    constexpr std::int64_t width = 2 * L::count;
    const Strides& strides = engine.strides_;
    Real* const strips = engine.strips_of(share.thread);
    LineContext<Real> context{engine.line_scratch_of(share.thread)};
    const Channels<Real> channels{{strips, engine.strips_size_}, strides.point_strip};

    for (std::int64_t item = share.first; item < share.end; ++item) {
      if (item + 1 < share.end && engine.looks_ahead_)
        look_ahead(engine, share, strip_of(engine, item + 1), context.lookahead);
      const Box box = strip_of(engine, item);
      Real* const cells = cells_of(engine, box);
      const auto used_lanes = static_cast<int>(std::min<std::int64_t>(box.extents.x, L::count));
      for (int c = 0; c < share.arriving; ++c) {
        Real* const strip = strips + c * strides.point_strip;
        join<L>(engine, share.ky_end, cells + c * strides.channel, strip);
        engine.along_y_.inverse(strip, used_lanes, context);
        pack(strip, box, width);
      }
      share.work.on_strip(box, channels, share.thread);
      for (int c = 0; c < share.leaving; ++c) {
        Real* const strip = strips + c * strides.point_strip;
        unpack(strip, box, width);
        engine.along_y_.forward(strip, used_lanes, context);
        separate<L>(engine, share.ky_end, strip, cells + c * strides.channel);
      }
    }
  }
};

template <class Real>
struct StripEngine<Real>::ModeSweep {
  /// Multiplies the lines of a folded mesh by its twiddles, or with `sign` -1 by their conjugates.
  template <class L>
  static void twiddle(const StripEngine& engine, const Box& box, Real* cells, Real sign) {
    if (engine.fold_twiddles_.empty()) return;
    const Real* const factors = engine.fold_twiddles_.data() + 2 * box.first.x * box.extents.y;
    for (std::int64_t at = 0; at < box.extents.y * 2 * L::count; at += 2 * L::count) {
      const auto factor = L::load_cell(factors + at);
      L::store_cell(cells + at, L::load_cell(cells + at).times(factor.re, factor.im * sign));
    }
  }

  /// Between some rows of a plane, with x across the lanes, and a line along x with a row in each.
  template <class L, bool ToLine>
  static void transpose(const Strides& strides, Real* plane,
                        std::array<std::int64_t, L::count> rows, Real* line) {
    const std::int64_t chunk_stride = strides.chunk;
    for (std::int64_t left = strides.chunks; left > 0; --left) {
      for (const int part : {0, L::count}) {
        const auto in_plane = [&](int i) { return plane + rows[i] + part; };
        const auto in_line = [&](int i) { return line + 2 * L::count * i + part; };
        ToLine ? L::transpose(in_plane, in_line) : L::transpose(in_line, in_plane);
      }
      plane += chunk_stride;
      line += 2 * L::count * L::count;
    }
  }

  static bool is_in_band(const StripEngine& engine, const Share& share, const Box& strip) {
    return strip.first.x <= share.highest_kz || engine.points_.extents.z == 1 ||
           strip.first.x + strip.extents.x > engine.points_.extents.z - share.highest_kz;
  }

  static void look_ahead(const StripEngine& engine, const Share& share, const Box& next,
                         Lookahead& lookahead) {
    if (!engine.looks_ahead_ || !is_in_band(engine, share, next)) return;
    const Strides& strides = engine.strides_;
    lookahead.restart(strides.chunks,
                      engine.along_x_.butterflies() * (share.arriving + share.leaving));
    // In three dimensions the cells are in cache already, from their transform along z.
    const int channels =
        engine.points_.extents.z == 1 ? std::max(share.arriving, share.leaving) : 0;
    for (int c = 0; c < channels; ++c) {
      const Real* const cells =
          engine.cells_.data() + c * strides.channel + next.first.x * 2 * strides.lanes;
      for (std::int64_t at = 0; at < 2 * strides.lanes * strides.lanes;
           at += Lookahead::cache_line / sizeof(Real)) {
        lookahead.add_stream(cells + at, strides.chunk * sizeof(Real));
      }
    }
    add_streams(share.work, engine.modes_, next, lookahead);
  }

  template <class L>
  static void clear(const StripEngine& engine, Real* plane,
                    const std::array<std::int64_t, L::count>& rows) {
    for (std::int64_t chunk = 0; chunk < engine.strides_.chunks;
         ++chunk, plane += engine.strides_.chunk) {
      for (const std::int64_t row : rows) L::store_cell(plane + row, typename L::Complex{});
    }
  }

  /// Transposes the rows of a strip, transforms them along x, works, and goes back.
  template <class L>
  static void visit_strip(const StripEngine& engine, const Share& share, std::int64_t index,
                          std::int64_t plane, LineContext<Real>& context) {
    constexpr std::int64_t cell = 2 * L::count;
    const Strides& strides = engine.strides_;
    const LineTransform<Real>& along_x = engine.along_x_;
    const Box strip = engine.modes_.strip(index, plane);
    const auto plane_of = [&](int c) {
      return engine.cells_.data() + c * strides.channel + plane * strides.plane;
    };
    std::array<std::int64_t, L::count> rows;
    std::copy_n(&engine.row_offsets_[strip.first.x], L::count, rows.begin());
    if (!is_in_band(engine, share, strip)) {
      for (int c = 0; c < share.leaving; ++c) clear<L>(engine, plane_of(c), rows);
      return;
    }

    // Scratch holds one block of modes for each channel, and then the lines. Where a line is one
    // block, it is finished with at once, and all channels can use the same one.
    const std::int64_t length = strip.extents.y;
    const std::int64_t block_length = along_x.block_length();
    const std::int64_t part_stride = unaliased<Real>(block_length * L::count);
    Real* const modes = engine.strips_of(share.thread);
    const Channels<Real> channels{{modes, engine.strips_size_}, 2 * part_stride, part_stride};
    const auto line_of = [&](int c) {
      return modes + 2 * part_stride * std::max(share.arriving, share.leaving) +
             (block_length < length ? 2 * strides.mode_strip * c : 0);
    };

    for (std::int64_t first = 0; first < length; first += block_length) {
      const Box box(strip.first.shift_y(first), {strip.extents.x, block_length, 1});
      const bool is_last = first + block_length == length;
      const auto block_of = [&](int c) {
        Real* const re = modes + 2 * part_stride * c;
        return Lines<Real>{line_of(c) + first * cell, static_cast<int>(box.extents.x), re,
                           re + part_stride};
      };
      for (int c = 0; c < share.arriving; ++c) {
        if (first == 0) {
          transpose<L, true>(strides, plane_of(c), rows, line_of(c));
          twiddle<L>(engine, strip, line_of(c), 1);
          along_x.forward_outer(line_of(c), context);
        }
        const Lines<Real> block = block_of(c);
        along_x.forward_block(block, context);
        for (Real* const part : {block.re, block.im}) pack(part, box, L::count);
      }
      share.work.on_strip(box, channels, share.thread);
      if (is_last && index + 1 < engine.modes_.strips_per_plane()) {
        look_ahead(engine, share, engine.modes_.strip(index + 1, plane), context.lookahead);
      }
      for (int c = 0; c < share.leaving; ++c) {
        const Lines<Real> block = block_of(c);
        for (Real* const part : {block.re, block.im}) unpack(part, box, L::count);
        along_x.inverse_block(block, context);
        if (is_last) {
          along_x.inverse_outer(line_of(c), context);
          twiddle<L>(engine, strip, line_of(c), -1);
          std::fill(line_of(c) + length * cell, line_of(c) + strides.chunks * L::count * cell, 0);
          transpose<L, false>(strides, plane_of(c), rows, line_of(c));
        }
      }
    }
  }

  static void along_z(const StripEngine& engine, std::int64_t plane, int channels, bool is_forward,
                      LineContext<Real>& context) {
    const Strides& strides = engine.strides_;
    const std::int64_t columns = engine.points_.extents.x;
    const std::int64_t line_bytes = engine.points_.extents.z * 2 * strides.lanes * sizeof(Real);
    // On the way back, a small plane is still in the second cache.
    const bool looks_ahead =
        engine.looks_ahead_ &&
        (is_forward || channels * strides.plane * sizeof(Real) > 2 * bytes_worth_prefetching);
    for (int c = 0; c < channels; ++c) {
      Real* cells = engine.cells_.data() + c * strides.channel + plane * strides.plane;
      for (std::int64_t x = 0; x < columns; x += strides.lanes, cells += strides.chunk) {
        if (looks_ahead) {
          context.lookahead.restart(engine.along_z_.butterflies() + 1, 0);
          context.lookahead.add_range(cells + strides.chunk, line_bytes);
        }
        const auto used = static_cast<int>(std::min(columns - x, strides.lanes));
        is_forward ? engine.along_z_.forward(cells, used, context)
                   : engine.along_z_.inverse(cells, used, context);
      }
    }
  }

  template <Simd Set>
  static void run(const StripEngine& engine, const Share& share) {
    using L = Lanes<Real, Set>;
    LineContext<Real> context{engine.line_scratch_of(share.thread)};
    for (std::int64_t item = share.first; item < share.end; ++item) {
      if (engine.points_.extents.z == 1) {
        visit_strip<L>(engine, share, item, 0, context);
        continue;
      }
      along_z(engine, item, share.arriving, true, context);
      look_ahead(engine, share, engine.modes_.strip(0, item), context.lookahead);
      for (std::int64_t strip = 0; strip < engine.modes_.strips_per_plane(); ++strip) {
        visit_strip<L>(engine, share, strip, item, context);
      }
      along_z(engine, item, share.leaving, false, context);
    }
  }
};

template <class Real>
StripEngine<Real>::StripEngine(const SpectralLayout& layout, int channels)
    : executor_(layout.mesh().executor()),
      simd_(simd_of(executor_)),
      threads_(static_cast<int>(std::clamp<std::int64_t>(
          layout.points().count() / points_worth_a_thread, 1, executor_.threads()))),
      looks_ahead_(layout.points().count() * sizeof(Real) >= bytes_worth_prefetching),
      points_(layout.points()),
      modes_(layout.modes()),
      strides_(layout),
      cells_(executor_, channels * strides_.channel, "fields in transit"),
      along_x_(points_.extents.x, simd_),
      along_y_(points_.extents.y, simd_),
      along_z_(points_.extents.z, simd_),
      fold_twiddles_(fold_twiddles<Real>(layout)),
      strips_size_(std::max(channels * strides_.point_strip, channels * 4 * strides_.mode_strip)),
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
  const std::int64_t planes = points_.extents.z;
  const LineOrder z_order(planes);
  for (std::int64_t row = 0; row < round_up(modes_.extents.x, modes_.width); ++row) {
    row_offsets_.push_back((planes > 1 && row < planes ? z_order.position_of(row) : row) *
                           points_.width);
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
std::int64_t StripEngine<Real>::ky_end(const Band& band) const {
  if (!fold_twiddles_.empty()) return std::ssize(y_offsets_);
  // In two dimensions, values of ky go through a mode pass in whole strips.
  return std::min(round_up(band.highest.y + 1, points_.extents.z > 1 ? 1 : modes_.width),
                  std::ssize(y_offsets_));
}

template <class Real>
template <class Sweep>
void StripEngine<Real>::sweep(std::int64_t items, const Traffic& traffic,
                              const PassWork<Real>& work) {
  const auto run = SimdVersions<Sweep, const StripEngine&, const Share&>::pick(simd_);
  CpuBackend::share_out(items, threads_, [&](int thread, std::int64_t first, std::int64_t end) {
    run(*this, {traffic.arriving, traffic.leaving, ky_end(traffic.band), traffic.band.highest.z,
                work, thread, first, end});
  });
  backend_of(executor_).count_transforms(traffic.arriving);
}

template <class Real>
void StripEngine<Real>::point_pass(const Traffic& traffic, const PassWork<Real>& work) {
  sweep<PointSweep>(points_.strip_count(), traffic, work);
}

template <class Real>
void StripEngine<Real>::mode_pass(const Traffic& traffic, const PassWork<Real>& work) {
  const std::int64_t items =
      ceil_div(ky_end(traffic.band), points_.extents.z > 1 ? 1 : modes_.width);
  sweep<ModeSweep>(items, traffic, work);
}

template class StripEngine<float>;
template class StripEngine<double>;

}  // namespace meshwave::detail
