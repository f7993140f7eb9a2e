#include <gtest/gtest.h>

#include <meshwave/io/hdf5/hdf5_file.hpp>

namespace {

using meshwave::detail::Hyperslab;

/// Each value's place in a dataset of 10 x 10 x 10, in the order of memory.
void add_places(const Hyperslab& part, std::vector<hsize_t>& places) {
  for (hsize_t i = 0; i < part.size(); ++i) {
    places.push_back(100 * (part.start[0] + i / part.count[2] / part.count[1]) +
                     10 * (part.start[1] + i / part.count[2] % part.count[1]) + part.start[2] +
                     i % part.count[2]);
  }
}

TEST(Hyperslab, PiecesOfAnySizeCoverItInTheOrderOfMemory) {
  const Hyperslab whole{{2, 1, 3}, {3, 4, 5}};
  std::vector<hsize_t> expected;
  add_places(whole, expected);
  for (hsize_t most = 1; most <= 61; ++most) {
    std::vector<hsize_t> found;
    for (const Hyperslab& piece : whole.pieces(most)) {
      EXPECT_LE(piece.size(), most);
      add_places(piece, found);
    }
    EXPECT_EQ(found, expected) << most;
  }
}

}  // namespace
