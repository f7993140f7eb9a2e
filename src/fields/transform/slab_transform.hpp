// A GPU's transform of a mesh that ranks share.

#pragma once

#include <memory>
#include <vector>

#include <meshwave/fields/transform/array_transform.hpp>
#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/device_exchange.hpp>

namespace meshwave::detail {

/// Moves the half spectra of a slab's planes into one block for each rank, or back. Launch it over
/// (frequencies along x) x (rows of a plane) x (planes).
template <class Real>
struct PackPlanes {
  static constexpr const char* name = "pack_planes";
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
  /// Where a frequency's first value lies, and how many frequencies its block has.
  struct Column {
    std::int64_t start;
    std::int64_t width;
  };
  View<Complex<Real>> planes;
  Span<Complex<Real>> blocks;
  Span<const Column> columns;
  /// For each plane, its place within a block.
  Span<const std::int64_t> places;
  bool is_packing;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const Column column = columns[p.x];
    const std::int64_t at =
        column.start + column.width * (p.y + planes.box().extents.y * places[p.z]);
    if (is_packing) {
      blocks[at] = planes(p);
    } else {
      planes(p) = blocks[at];
    }
  }
};

/// An ArrayTransform of a mesh that ranks share. Each transforms the planes of its slab, and then
/// along the cut axis for its share of the frequencies along x. In two dimensions a plane is a row.
template <class Real>
class SlabTransform final : public ArrayTransform<Real> {
 public:
  explicit SlabTransform(const SpectralLayout& layout);
  static std::size_t bytes(const SpectralLayout& layout);

  void forward(Real* points, Real* modes) override;
  void inverse(Real* modes, Real* points) override;

 private:
  using Pack = PackPlanes<Real>;
  /// A message, by its place in an array of complex values.
  struct Piece {
    int peer;
    std::int64_t first;
    std::int64_t count;
  };

  void plan_messages(const SpectralLayout& layout);
  void pack(bool is_packing) const;
  void exchange(Real* modes, bool is_forward);

  MeshExecutor executor_;
  Extents half_planes_;
  DeviceArray<Complex<Real>> planes_;
  DeviceArray<Complex<Real>> blocks_;
  DeviceArray<typename Pack::Column> columns_;
  DeviceArray<std::int64_t> places_;
  std::vector<Piece> in_blocks_;
  std::vector<Piece> in_modes_;
  std::vector<Message> block_messages_;
  std::vector<Message> mode_messages_;
  DeviceExchange exchange_;
  /// Null where this rank has no points, and no modes.
  std::unique_ptr<ArrayTransform<Real>> of_planes_;
  std::unique_ptr<ColumnTransform<Real>> across_planes_;
};

}  // namespace meshwave::detail
