// A StripEngine's pass over modes, with its transforms along z and x.

#include <algorithm>
#include <array>

#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/slab_cells.hpp>
#include <meshwave/fields/transform/strip_sweep.hpp>

namespace meshwave::detail {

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

  template <class L>
  static std::array<std::int64_t, L::count> rows_of(const StripEngine& engine, const Box& strip) {
    std::array<std::int64_t, L::count> rows;
    std::copy_n(&engine.row_offsets_[strip.first.x], L::count, rows.begin());
    return rows;
  }

  /// Between some rows of a plane, with x across the lanes, and a line along x with a row in each.
  template <class L, bool ToLine>
  static void transpose(const StripEngine& engine, Real* plane, const Box& strip, Real* line) {
    const auto rows = rows_of<L>(engine, strip);
    const auto with = [&, chunks = engine.strides_.chunks,
                       step = engine.strides_.chunk](auto position_of) {
      for (std::int64_t x = 0; x < chunks * L::count; x += L::count, plane += step) {
        Real* cells[L::count];
        for (int i = 0; i < L::count; ++i) cells[i] = line + 2 * L::count * position_of(x + i);
        for (const int part : {0, L::count}) {
          const auto in_plane = [&](int i) { return plane + rows[i] + part; };
          const auto in_line = [&](int i) { return cells[i] + part; };
          ToLine ? L::copy_transposed(in_plane, in_line) : L::copy_transposed(in_line, in_plane);
        }
      }
    };
    if (engine.x_positions_.empty()) return with([](std::int64_t x) { return x; });
    with([positions = engine.x_positions_.data()](std::int64_t x) { return positions[x]; });
  }

  /// The real modes that are one part of some values in transit. There may be none.
  static Box real_modes_in(const StripEngine& engine, const Box& box, int part) {
    const StripLayout& modes = engine.modes_;
    const bool pairs_planes = !engine.is_flat() || !engine.fold_twiddles_.empty();
    const Box strip = pairs_planes ? modes.strip(box.first.x / modes.width, 2 * box.first.z + part)
                                   : modes.strip(2 * box.first.x / modes.width + part, 0);
    if (strip.empty() || strip.first.z >= modes.extents.z) return {};
    return {strip.first.shift_y(box.first.y), {strip.extents.x, box.extents.y, 1}};
  }

  /// Hands a block of frequencies along x to the work, and takes back what leaves.
  template <class L>
  static void work_on(const StripEngine& engine, const Share& share, const Box& box,
                      const Channels<Real>& channels) {
    const auto part_of = [&](int c, int part) {
      return channels.values.data() + c * channels.channel_stride + part * channels.part_stride;
    };
    const bool is_folded_wall = engine.has_real_modes_ && !engine.fold_twiddles_.empty();
    const std::array<Box, 2> boxes{engine.has_real_modes_ ? real_modes_in(engine, box, 0) : box,
                                   engine.has_real_modes_ ? real_modes_in(engine, box, 1) : box};
    for (int c = 0; c < share.inputs; ++c) {
      const Parity parity = share.flow.parity(c, true);
      engine.x_walls_.template turn_in_place<L, true, L::count>(part_of(c, 0), part_of(c, 1),
                                                                parity);
      for (const int part : {0, 1}) pack(part_of(c, part), boxes[part], L::count);
      if (is_folded_wall)
        engine.folded_wall_.template turn<true>(box, part_of(c, 0), part_of(c, 1), parity);
    }
    if (!engine.has_real_modes_) share.work.on_strip(box, channels, share.thread);
    for (int part = 0; part < 2 && engine.has_real_modes_ && !boxes[part].empty(); ++part) {
      const Span<Real> own(part_of(0, part), channels.values.size() - part * channels.part_stride);
      share.work.on_strip(boxes[part], {own, channels.channel_stride}, share.thread);
    }
    for (int c = 0; c < share.outputs; ++c) {
      const Parity parity = share.flow.parity(c, false);
      if (is_folded_wall)
        engine.folded_wall_.template turn<false>(box, part_of(c, 0), part_of(c, 1), parity);
      for (const int part : {0, 1}) unpack(part_of(c, part), boxes[part], L::count);
      if (boxes[1].empty()) std::fill_n(part_of(c, 1), box.extents.y * L::count, 0);
      engine.x_walls_.template turn_in_place<L, false, L::count>(part_of(c, 0), part_of(c, 1),
                                                                 parity);
    }
  }

  static bool is_in_band(const StripEngine& engine, const Share& share, const Box& strip) {
    return strip.first.x <= share.highest_kz || engine.is_flat() ||
           strip.first.x + strip.extents.x > engine.whole_.z - share.highest_kz;
  }

  /// Whether lines along x need no gathering.
  static bool lies_in_place(const StripEngine& engine) {
    return engine.is_flat() && !engine.slabs_;
  }
  static Real* line_in_place(const StripEngine& engine, int channel, const Box& strip) {
    return engine.plane_of(channel, 0, 0) + strip.first.x * engine.strides_.ky;
  }

  static void look_ahead(const StripEngine& engine, const Share& share, const Box& next,
                         Lookahead& lookahead) {
    if (!engine.looks_ahead_ || engine.is_crowded_ || !is_in_band(engine, share, next)) return;
    const Strides& strides = engine.strides_;
    lookahead.restart(strides.chunks, engine.along_x_.ticks() * (share.inputs + share.outputs));
    // Other cells are in cache already, from their transform along z or their exchange.
    for (int c = 0; c < std::max(share.inputs, share.outputs) && lies_in_place(engine); ++c) {
      lookahead.add_range(line_in_place(engine, c, next),
                          strides.lanes * strides.ky * sizeof(Real));
    }
    look_to_work(engine, share, next, 0, 1, lookahead);
  }

  static void look_to_work(const StripEngine& engine, const Share& share, const Box& box, int turn,
                           int turns, Lookahead& lookahead) {
    for (int part = 0; part < (engine.has_real_modes_ ? 2 : 1); ++part) {
      const Box modes = engine.has_real_modes_ ? real_modes_in(engine, box, part) : box;
      if (!modes.empty()) share.work.look_ahead(modes, lookahead, turn, turns);
    }
  }

  /// While one of many channels is transformed: to the same block of the next.
  static void look_beside(const StripEngine& engine, const Box& box, int channel, int channels,
                          Lookahead& lookahead) {
    const std::int64_t cell = 2 * engine.strides_.lanes;
    lookahead.restart(std::max<std::int64_t>(box.extents.y / 4, 1),
                      engine.along_x_.ticks() * box.extents.y / engine.whole_.x);
    if (channel + 1 < channels && lies_in_place(engine))
      lookahead.add_range(line_in_place(engine, channel + 1, box) + box.first.y * cell,
                          box.extents.y * cell * sizeof(Real));
  }

  template <class L>
  static void clear(const StripEngine& engine, Real* plane, const Box& strip) {
    const auto rows = rows_of<L>(engine, strip);
    for (std::int64_t chunk = 0; chunk < engine.strides_.chunks;
         ++chunk, plane += engine.strides_.chunk) {
      for (const std::int64_t row : rows) L::store_cell(plane + row, typename L::Complex{});
    }
  }

  /// Gathers the line of a strip, or puts it back.
  template <class L, bool ToLine>
  static void move_line(const StripEngine& engine, const Share& share, int channel,
                        const Box& strip, Real* line) {
    const Strides& strides = engine.strides_;
    if (!engine.is_flat()) {
      constexpr std::int64_t cell = 2 * L::count;
      if (!ToLine)
        std::fill(line + strip.extents.y * cell, line + strides.chunks * L::count * cell, 0);
      transpose<L, ToLine>(engine, engine.plane_of(channel, strip.first.z, share.thread), strip,
                           line);
    } else if (engine.slabs_) {
      copy_slabs<L, ToLine>(*engine.slabs_, channel, strip.first.x, 0, line);
    }
  }

  /// Gathers the rows of a strip, transforms them along x, works, and goes back.
  template <class L>
  static void visit_strip(const StripEngine& engine, const Share& share, std::int64_t index,
                          std::int64_t plane, LineContext<Real>& context) {
    constexpr std::int64_t cell = 2 * L::count;
    const Strides& strides = engine.strides_;
    const LineTransform<Real>& along_x = engine.along_x_;
    const Box strip = strides.transit.strip(index, plane);
    if (!is_in_band(engine, share, strip)) {
      for (int c = 0; c < share.outputs; ++c)
        clear<L>(engine, engine.plane_of(c, plane, share.thread), strip);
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
      if (lies_in_place(engine)) return line_in_place(engine, c, strip);
      return modes + 2 * part_stride * std::max(share.inputs, share.outputs) +
             (block_length < length ? 2 * strides.mode_strip * c : 0);
    };

    for (std::int64_t first = 0; first < length; first += block_length) {
      const Box box(strip.first.shift_y(first), {strip.extents.x, block_length, 1});
      const bool is_last = first + block_length == length;
      const auto block_of = [&](int c) {
        Real* const re = modes + 2 * part_stride * c;
        return Lines<Real>{line_of(c) + first * cell, re, re + part_stride};
      };
      for (int c = 0; c < share.inputs; ++c) {
        if (engine.is_crowded_) {
          look_beside(engine, box, c, share.inputs, context.lookahead);
          look_to_work(engine, share, box, c, share.inputs, context.lookahead);
        }
        if (first == 0) {
          move_line<L, true>(engine, share, c, strip, line_of(c));
          twiddle<L>(engine, strip, line_of(c), 1);
          along_x.forward_outer(line_of(c), context);
        }
        along_x.forward_block(block_of(c), context);
      }
      work_on<L>(engine, share, box, channels);
      if (is_last && index + 1 < strides.transit.strips_per_plane()) {
        look_ahead(engine, share, strides.transit.strip(index + 1, plane), context.lookahead);
      }
      for (int c = 0; c < share.outputs; ++c) {
        if (engine.is_crowded_) look_beside(engine, box, c, share.outputs, context.lookahead);
        along_x.inverse_block(block_of(c), context);
        if (is_last) {
          along_x.inverse_outer(line_of(c), context);
          twiddle<L>(engine, strip, line_of(c), -1);
          move_line<L, false>(engine, share, c, strip, line_of(c));
        }
      }
    }
  }

  template <class L>
  static void along_z(const StripEngine& engine, const Share& share, std::int64_t plane,
                      bool is_forward, LineContext<Real>& context) {
    const int channels = is_forward ? share.inputs : share.outputs;
    const Strides& strides = engine.strides_;
    const std::int64_t columns = engine.whole_.x;
    const std::int64_t line_bytes = engine.whole_.z * 2 * strides.lanes * sizeof(Real);
    // On the way back, a small plane is still in the second cache.
    constexpr std::size_t small_plane_bytes = 524288;
    const bool looks_ahead =
        engine.looks_ahead_ && !engine.slabs_ &&
        (is_forward || channels * strides.plane * sizeof(Real) > small_plane_bytes);
    for (int c = 0; c < channels; ++c) {
      Real* cells = engine.plane_of(c, plane, share.thread);
      for (std::int64_t chunk = 0; chunk < strides.chunks; ++chunk, cells += strides.chunk) {
        if (engine.slabs_ && is_forward)
          copy_slabs<L, true>(*engine.slabs_, c, plane, chunk, cells);
        if (looks_ahead) {
          context.lookahead.restart(engine.along_z_.ticks() + 1, 0);
          context.lookahead.add_range(cells + strides.chunk, line_bytes);
        }
        const bool is_used = chunk * strides.lanes < columns;
        const Parity parity = share.flow.parity(c, is_forward);
        if (is_used && is_forward) {
          engine.along_z_.forward(cells, context);
          engine.z_walls_.template turn_in_place<L, true>(cells, cells + L::count, parity);
        } else if (is_used) {
          engine.z_walls_.template turn_in_place<L, false>(cells, cells + L::count, parity);
          engine.along_z_.inverse(cells, context);
        }
        if (engine.slabs_ && !is_forward)
          copy_slabs<L, false>(*engine.slabs_, c, plane, chunk, cells);
      }
    }
  }

  template <Simd Set>
  static void run(const StripEngine& engine, const Share& share) {
    using L = Lanes<Real, Set>;
    LineContext<Real> context{engine.line_scratch_of(share.thread)};
    for (std::int64_t item = share.first; item < share.end; ++item) {
      if (engine.is_flat()) {
        visit_strip<L>(engine, share, item, 0, context);
        continue;
      }
      along_z<L>(engine, share, item, true, context);
      look_ahead(engine, share, engine.strides_.transit.strip(0, item), context.lookahead);
      for (std::int64_t strip = 0; strip < engine.strides_.transit.strips_per_plane(); ++strip) {
        visit_strip<L>(engine, share, strip, item, context);
      }
      along_z<L>(engine, share, item, false, context);
    }
  }
};

template <class Real>
void StripEngine<Real>::mode_pass(const PassChannels& flow, const PassWork<Real>& work) {
  const std::int64_t end = ky_end(flow.band);
  const std::int64_t rows = slabs_ ? slabs_->rows_below(end) : end;
  sweep<ModeSweep>(ceil_div(rows, is_flat() ? modes_.width : 1), flow, work);
  if (slabs_) slabs_->exchange(flow.outputs, end, false);
}

template void StripEngine<float>::mode_pass(const PassChannels&, const PassWork<float>&);
template void StripEngine<double>::mode_pass(const PassChannels&, const PassWork<double>&);

}  // namespace meshwave::detail
