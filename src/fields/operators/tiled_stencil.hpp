// The block kernel of every stencil.

#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <meshwave/fields/operators/ghost_view.hpp>

// How a GPU's block fills a stencil's tile and works through it. Block::phase would divide for each
// point and wait for each load, which takes several times as long as the memory does.

namespace meshwave::detail {

/// A small box, cut across its slowest axis. A thread takes a point of the first quarter, and with
/// it the same point of each other one.
class Quarters {
 public:
  static constexpr int count = 4;

  /// From the box's corner.
  struct Offset {
    std::uint32_t x, y, z;

    MESHWAVE_HOST_DEVICE Offset operator+(Offset by) const {
      return {x + by.x, y + by.y, z + by.z};
    }
    MESHWAVE_HOST_DEVICE Index from(Index corner) const {
      return {corner.x + x, corner.y + y, corner.z + z};
    }
  };

  MESHWAVE_HOST_DEVICE explicit Quarters(Extents n)
      : n_{static_cast<std::uint32_t>(n.x), static_cast<std::uint32_t>(n.y),
           static_cast<std::uint32_t>(n.z)},
        step_(n_.z > 1   ? Offset{0, 0, (n_.z + count - 1) / count}
              : n_.y > 1 ? Offset{0, (n_.y + count - 1) / count, 0}
                         : Offset{(n_.x + count - 1) / count, 0, 0}) {}

  /// From a point to its like in the next quarter, as an offset and in index.
  MESHWAVE_HOST_DEVICE Offset step() const { return step_; }
  MESHWAVE_HOST_DEVICE std::uint32_t gap() const {
    return step_.x + n_.x * (step_.y + n_.y * step_.z);
  }
  MESHWAVE_HOST_DEVICE std::uint32_t points() const { return n_.x * n_.y * n_.z; }
  MESHWAVE_HOST_DEVICE Offset offset_of(std::uint32_t index) const {
    return {index % n_.x, index / n_.x % n_.y, index / n_.x / n_.y};
  }

 private:
  Offset n_;
  Offset step_;
};

/// The offsets within a tile at which a box lies.
class PartOfTile {
 public:
  MESHWAVE_HOST_DEVICE PartOfTile(const Box& tile, const Box& box) {
    const Box part = common_part(tile, box);
    if (part.empty()) return;
    for (int axis = 0; axis < 3; ++axis) {
      first_[axis] = static_cast<std::uint32_t>(part.first[axis] - tile.first[axis]);
      size_[axis] = static_cast<std::uint32_t>(part.extents[axis]);
    }
  }

  MESHWAVE_HOST_DEVICE bool contains(Quarters::Offset at) const {
    return at.x - first_[0] < size_[0] && at.y - first_[1] < size_[1] &&
           at.z - first_[2] < size_[2];
  }

 private:
  std::uint32_t first_[3]{};
  std::uint32_t size_[3]{};
};

/// Fills `tile`, which has no gaps, from `source`, and returns it.
template <class Block, class T>
MESHWAVE_HOST_DEVICE View<T> stage(Block& block, const GhostView<T>& source, const View<T>& tile) {
  const Index corner = tile.box().first;
  const Quarters quarters(tile.box().extents);
  const Quarters::Offset step = quarters.step();
  const PartOfTile stored(tile.box(), source.stored);
  const Span<T> slots(tile.data(), quarters.points());
  const View<const T>& values = source.values;
  const auto distance = [&](Index by) {
    return by.x + by.y * values.y_stride() + by.z * values.z_stride();
  };
  const std::int64_t start = distance(corner) - distance(values.box().first);
  const std::int64_t stride = distance(step.from({}));

  const auto fill = [&](std::uint32_t index) {
    // All four loads are on their way before the first is waited for.
    T held[Quarters::count]{};
    unsigned lacking = 0;
    Quarters::Offset at = quarters.offset_of(index);
    std::int64_t place = start + distance(at.from({}));
    for (int i = 0; i < Quarters::count; ++i, at = at + step, place += stride) {
      if (stored.contains(at)) {
        held[i] = watched(values.data() + place, at.from(corner), values.box());
      } else if (index + i * quarters.gap() < quarters.points()) {
        lacking |= 1U << i;
      }
    }
    for (int i = 0; i < Quarters::count; ++i) {
      const std::uint32_t slot = index + i * quarters.gap();
      if (slot < quarters.points()) slots[slot] = held[i];
    }
    for (; lacking != 0; lacking >>= 1, index += quarters.gap()) {
      if ((lacking & 1) != 0) slots[index] = source.beyond(quarters.offset_of(index).from(corner));
    }
  };
  block.thread_phase([&](int thread) {
    for (std::uint32_t index = thread; index < quarters.gap(); index += block.threads())
      fill(index);
  });
  return tile;
}

/// A phase that calls `work(Index)` for each point of `box`.
template <class Block, class Work>
MESHWAVE_HOST_DEVICE void over_tile(Block& block, const Box& box, const Work& work) {
  const Quarters quarters(box.extents);
  block.thread_phase([&](int thread) {
    for (std::uint32_t first = thread; first < quarters.gap(); first += block.threads()) {
      Index p = quarters.offset_of(first).from(box.first);
      for (std::uint32_t index = first; index < quarters.points(); index += quarters.gap()) {
        work(p);
        p = quarters.step().from(p);
      }
    }
  });
}

// g++ unrolls a short loop before it would vectorise it, and then forgets that it is independent.
#if defined(__CUDACC__) || defined(__clang__)
#define MESHWAVE_KEEP_LOOP
#else
#define MESHWAVE_KEEP_LOOP _Pragma("GCC unroll 1")
#endif

/// What a stencil reads its neighbours through.
template <class T>
struct StencilReader {
  View<const T> values;
  /// Set only near the ends of rows that are read in place. Elsewhere its test is compiled away.
  const GhostView<T>* row_ends = nullptr;

  MESHWAVE_HOST_DEVICE T operator()(Index p) const {
#ifndef __CUDA_ARCH__
    if (row_ends != nullptr && static_cast<std::uint64_t>(p.x - row_ends->stored.first.x) >=
                                   static_cast<std::uint64_t>(row_ends->stored.extents.x)) {
      // Far quicker than the general rule, and the usual case.
      const std::int64_t n = row_ends->stored.extents.x;
      if (row_ends->x.low == Boundary::periodic && p.x >= -n && p.x < 2 * n) {
        return values(p.shift_x(p.x < 0 ? n : -n));
      }
      return row_ends->beyond_row(p.x, p.y, p.z);
    }
#endif
    return values(p);
  }
};

/// The calling thread's own memory for a copy of some rows, aligned for any value.
void* rim_scratch(std::int64_t bytes);

/// The block kernel of every stencil. `work(Index, const StencilReader<T>*)` writes a point's
/// results, chiefly to `work.out`, from one reader for each source.
///
/// A GPU copies each tile to shared memory. A CPU's cache does that unasked, so it reads rows in
/// place, and copies only those at the rim of the mesh, whose neighbouring rows are not stored.
///
/// Three sources are the components of a vector, each read along its own axis. Their tiles together
/// would leave a GPU room for few blocks, so they take turns, through `work.add_term<Axis>`.
template <class T, class Work, int Sources = 1>
struct TiledStencil {
  static constexpr const char* name = name_of<Work>();
  static constexpr bool precompiled = is_precompiled<Work>;
  static constexpr bool tunable = true;
  /// Whether the work adds to its target, and so must not be done twice at a point.
  static constexpr bool accumulates = requires { requires Work::accumulates; };
  /// The points of a row that a CPU takes between two prefetches.
  static constexpr std::int64_t run = 16;
  GhostView<T> sources[Sources];
  Index reach;
  Work work;
  bool is_on_cpu = false;

  template <class Compiler = ThisCompiler>
  void launch(const MeshExecutor& executor, const Box& box) {
    is_on_cpu = runs_on_cpu(executor);
    executor.for_each_block<TiledStencil, Compiler>(box, *this);
  }

  /// With one point for each thread, a tile in 3D would be mostly halo, and finding it would be
  /// most of the work. A thin halo leaves shared memory for a larger tile.
  static KernelConfig config(const DeviceDescription& /*device*/) {
    constexpr bool is_thin = requires { requires Work::radius == 1; };
    return {.items_per_thread = (is_thin ? 2 : 1) * Quarters::count};
  }
  Index halo() const { return reach; }
  SharedMemory shared_memory() const {
    return {.per_tile_point = is_on_cpu ? 0 : std::int64_t{sizeof(T)}};
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    if constexpr (std::is_same_v<Block, meshwave::Block<SimdLanes>>) {
#ifndef __CUDA_ARCH__
      through_cache(block.box());
#endif
    } else {
      through_shared_memory(block);
    }
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void through_shared_memory(Block& block) const {
    const View<T> room = block.template shared_tile<T>();
    const Box box = room.box().grown({-reach.x, -reach.y, -reach.z});
    if constexpr (Sources == 1) {
      const StencilReader<T> from{stage(block, sources[0], room)};
      over_tile(block, box, [&](Index p) { work(p, &from); });
    } else {
      add_term<0>(block, box, room.data());
      add_term<1>(block, box, room.data());
      add_term<2>(block, box, room.data());
    }
  }

  template <int Axis, class Block>
  MESHWAVE_HOST_DEVICE void add_term(Block& block, const Box& box, T* room) const {
    const Index along{Axis == 0 ? reach.x : 0, Axis == 1 ? reach.y : 0, Axis == 2 ? reach.z : 0};
    const StencilReader<T> from{stage(block, sources[Axis], {room, box.grown(along)})};
    over_tile(block, box, [&](Index p) { work.template add_term<Axis>(p, from); });
  }

  void through_cache(const Box& whole) const {
    Box inner = whole;
    for (const GhostView<T>& source : sources) {
      inner = common_part(inner, source.stored.grown({-reach.x, -reach.y, -reach.z}));
    }
    const Box core = inner.empty() ? Box(whole.first, {0, 0, 0})
                                   : Box({whole.first.x, inner.first.y, inner.first.z},
                                         {whole.extents.x, inner.extents.y, inner.extents.z});
    for (int piece = 0; piece <= rim_slabs; ++piece) {
      const Box box = piece == 0 ? core : rim_slab(whole, core, piece - 1);
      if (box.empty()) continue;
      View<const T> from[Sources];
      for (int s = 0; s < Sources; ++s) from[s] = piece == 0 ? sources[s].values : copy_of(s, box);
      over_rows(box, piece == 0 ? inner : box, from);
    }
  }

  View<const T> copy_of(int source, const Box& box) const {
    const Box needed = box.grown(reach);
    T* const all = static_cast<T*>(rim_scratch(Sources * sizeof(T) * needed.count()));
    const View<T> copy(all + source * needed.count(), needed);
    sources[source].copy_rows(copy);
    return copy;
  }

  /// Points that lie outside `inner` along x have neighbours that `views` lack.
  void over_rows(const Box& box, const Box& inner, const View<const T>* views) const {
    // Unlike the member, a copy cannot alias what is written, and so stays in registers.
    const Work own = work;
    StencilReader<T> plain[Sources];
    StencilReader<T> careful[Sources];
    for (int s = 0; s < Sources; ++s) {
      plain[s] = {views[s]};
      const bool is_in_place = views[s].data() == sources[s].values.data();
      careful[s] = {views[s], is_in_place ? &sources[s] : nullptr};
    }
    const std::int64_t in_bulk = inner.extents.x >= run ? inner.extents.x : 0;
    const std::int64_t y_end = box.first.y + box.extents.y;
    for (std::int64_t z = box.first.z; z < box.first.z + box.extents.z; ++z) {
      for (std::int64_t y = box.first.y; y < y_end; ++y) {
        const Index row{box.first.x, y, z};
        const Index next = y + 1 < y_end ? row.shift_y(1) : Index{row.x, box.first.y, z + 1};
        if constexpr (accumulates) {
          SimdLanes().over_box({}, {{inner.first.x, y, z}, {in_bulk}},
                               [&](Index p) { own(p, plain); });
        } else if (in_bulk > 0) {
          along_row(own, plain, row, inner, next);
        }
        for (std::int64_t i = 0; i < box.extents.x - in_bulk; ++i) {
          own(row.shift_x(row.x + i < inner.first.x ? i : i + in_bulk), careful);
        }
      }
    }
  }

  /// Works in short runs, and with each fetches as much of what the next row needs:
  /// tiles break memory into more streams than a processor follows by itself.
  void along_row(const Work& own, const StencilReader<T>* from, Index row, const Box& inner,
                 Index next) const {
    const std::int64_t first = inner.first.x - row.x;
    const std::int64_t end = first + inner.extents.x;
    const std::uintptr_t wanted[] = {
        address_of(own.out, next),
        address_of(from[0].values, next.shift_y(Sources > 1 ? 0 : reach.y)),
        address_of(from[Sources - 1].values, next.shift_z(reach.z))};
    const auto run_from = [&](std::int64_t start) {
      for (const std::uintptr_t address : wanted) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const char* const bytes = reinterpret_cast<const char*>(address + start * sizeof(T));
        for (std::size_t line = 0; line < run * sizeof(T); line += 64) {
          __builtin_prefetch(bytes + line);
        }
      }
      MESHWAVE_INDEPENDENT_ITERATIONS
      MESHWAVE_KEEP_LOOP
      for (std::int64_t i = 0; i < run; ++i) own(row.shift_x(start + i), from);
    };
    // The first and last runs overlap the others, which thus stay aligned and leave no remainder.
    std::int64_t start = round_up(first, run);
    if (start > first) run_from(first);
    for (; start + run <= end; start += run) run_from(start);
    if (start < end) run_from(end - run);
  }

  /// An integer, because the place may lie outside the array.
  template <class Value>
  static std::uintptr_t address_of(const View<Value>& view, Index p) {
    const Index first = view.box().first;
    return reinterpret_cast<std::uintptr_t>(view.data()) +
           sizeof(T) * (p.x - first.x + (p.y - first.y) * view.y_stride() +
                        (p.z - first.z) * view.z_stride());
  }
};

}  // namespace meshwave::detail

#undef MESHWAVE_KEEP_LOOP
