// A StripEngine's pass over points, with its transforms along y.

#include <algorithm>
#include <span>

#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/strip_sweep.hpp>

namespace meshwave::detail {

template <class Real>
struct StripEngine<Real>::PointSweep {
  /// Makes the spectrum of a + ib from the half spectra of two real lines a and b.
  template <class L>
  static void join(const StripEngine& engine, std::int64_t ky_end, const Real* cells, Real* strip) {
    const std::int64_t chunk = engine.point_cells_.chunk;
    const std::int64_t ky_stride = engine.point_cells_.ky;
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
    const std::int64_t chunk = engine.point_cells_.chunk;
    const std::int64_t ky_stride = engine.point_cells_.ky;
    for (auto [at, mirror] : std::span(engine.y_offsets_).first(ky_end)) {
      const auto z = L::load_cell(strip + at) * Real{0.5};
      const auto m = L::load_cell(strip + mirror) * Real{0.5};
      L::store_cell(cells, {z.re + m.re, z.im - m.im});
      L::store_cell(cells + chunk, {z.im + m.im, m.re - z.re});
      cells += ky_stride;
    }
  }

  /// In place of those two between walls, where the two lines' coefficients are apart already.
  template <class L, bool IsJoining>
  static void move_real_rows(const StripEngine& engine, Real* cells, Real* strip, Parity parity) {
    const std::int64_t chunk = engine.point_cells_.chunk;
    if (!IsJoining)
      engine.y_walls_.template turn<L, true>(strip, strip + L::count, 2 * L::count, parity);
    for (const auto& [in_strip, in_cells] : engine.real_rows_) {
      Real* const row = cells + in_cells;
      if (!IsJoining) {
        L::store(row, row + chunk,
                 in_strip < 0 ? typename L::Complex{} : L::load_cell(strip + in_strip));
      } else if (in_strip >= 0) {
        L::store_cell(strip + in_strip, L::load(row, row + chunk));
      }
    }
    if (IsJoining)
      engine.y_walls_.template turn<L, false>(strip, strip + L::count, 2 * L::count, parity);
  }

  /// z runs fastest, as its cells are neighbours.
  static Box strip_of(const StripEngine& engine, std::int64_t item) {
    return engine.points_.strip(item / engine.points_.extents.z, item % engine.points_.extents.z);
  }

  static Real* cells_of(const StripEngine& engine, const Box& strip) {
    const Strides& strides = engine.strides_;
    return engine.point_cells_.first + strip.first.x / strides.lanes * engine.point_cells_.chunk +
           strip.first.z * 2 * strides.lanes;
  }

  static void look_ahead(const StripEngine& engine, const Share& share, const Box& next,
                         Lookahead& lookahead) {
    const Strides& strides = engine.strides_;
    lookahead.restart(share.ky_end, engine.along_y_.ticks() * (share.inputs + share.outputs));
    const Real* const cells = cells_of(engine, next);
    for (int c = 0; c < std::max(share.inputs, share.outputs); ++c) {
      for (const std::int64_t chunk : {std::int64_t{0}, engine.point_cells_.chunk}) {
        for (std::int64_t at = 0; at < 2 * strides.lanes;
             at += Lookahead::cache_line / sizeof(Real)) {
          lookahead.add_stream(cells + c * engine.point_cells_.channel + chunk + at,
                               engine.point_cells_.ky * sizeof(Real));
        }
      }
    }
    share.work.look_ahead(next, lookahead);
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
      for (int c = 0; c < share.inputs; ++c) {
        Real* const strip = strips + c * strides.point_strip;
        if (engine.real_rows_.empty()) {
          join<L>(engine, share.ky_end, cells + c * engine.point_cells_.channel, strip);
        } else {
          move_real_rows<L, true>(engine, cells + c * engine.point_cells_.channel, strip,
                                  share.flow.parity(c, true));
        }
        engine.along_y_.inverse(strip, context);
        pack(strip, box, width);
      }
      share.work.on_strip(box, channels, share.thread);
      for (int c = 0; c < share.outputs; ++c) {
        Real* const strip = strips + c * strides.point_strip;
        unpack(strip, box, width);
        engine.along_y_.forward(strip, context);
        if (engine.real_rows_.empty()) {
          separate<L>(engine, share.ky_end, strip, cells + c * engine.point_cells_.channel);
        } else {
          move_real_rows<L, false>(engine, cells + c * engine.point_cells_.channel, strip,
                                   share.flow.parity(c, false));
        }
      }
    }
  }
};

template <class Real>
void StripEngine<Real>::point_pass(const PassChannels& flow, const PassWork<Real>& work) {
  sweep<PointSweep>(points_.strip_count(), flow, work);
  if (slabs_) slabs_->exchange(flow.outputs, ky_end(flow.band), true);
}

template void StripEngine<float>::point_pass(const PassChannels&, const PassWork<float>&);
template void StripEngine<double>::point_pass(const PassChannels&, const PassWork<double>&);

}  // namespace meshwave::detail
