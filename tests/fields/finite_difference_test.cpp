#include <cmath>
#include <numbers>
#include <vector>

#include <meshwave/fields/finite_difference.hpp>

#include "support/devices.hpp"
#include "support/host.hpp"

namespace meshwave::test {
namespace {

using FiniteDifference = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(FiniteDifference);

TEST_P(FiniteDifference, AWaveIsAnEigenfunctionOfTheLaplacian) {
  for (const MeshGeometry& geometry : std::vector<MeshGeometry>{
           {{301}, {70}}, {{37, 2}, {9, 1}}, {{21, 10, 13}, {7, 2, 5}}, {{5, 1, 6}, {2, 3, 4}}}) {
    const Mesh mesh(executor(), geometry);
    // The phase advances by this much from one point to the next.
    const auto turn = [&](int axis) {
      return 2 * std::numbers::pi / static_cast<double>(mesh.points()[axis]);
    };
    double eigenvalue = 0;
    for (int axis = 0; axis < 3; ++axis) {
      eigenvalue -= std::pow(2 * std::sin(turn(axis) / 2) / mesh.spacing()[axis], 2);
    }
    std::vector<double> wave;
    for_points(mesh.global_box(), [&](Index p) {
      double phase = 0.4;
      for (int axis = 0; axis < 3; ++axis) phase += turn(axis) * static_cast<double>(p[axis]);
      wave.push_back(std::sin(phase));
    });
    Field<double> u(mesh);
    Field<double> out(mesh);
    u.assign(wave);

    finite_difference_laplacian(u, out);

    const std::vector<double> found = out.to_host();
    // Phases of up to 20 are rounded, and differences divide that by spacing^2.
    for (std::size_t i = 0; i < wave.size(); ++i)
      ASSERT_NEAR(found[i], eigenvalue * wave[i], 5e-13);
    EXPECT_THROW(finite_difference_laplacian(u, u), InputError);
    EXPECT_EQ(u.to_host(), wave);
  }
}

}  // namespace
}  // namespace meshwave::test
