#include <cmath>

#include <gmock/gmock.h>

#include <meshwave/fields/eigen.hpp>
#include <meshwave/fields/slices.hpp>

#include "fields/expression/samples.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

class Slices : public OnEachDevice {
 protected:
  Field<double> labelled() const {
    const Mesh mesh(executor(),
                    {.points = {7, 6, 5},
                     .length = {1, 2, 3},
                     .origin = {4, 5, 6},
                     .boundary = {Boundary::periodic, Boundary::neumann, Boundary::dirichlet}});
    return sampled<double>(mesh, label, "u", {.ghosts = 1});
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(Slices);

TEST_P(Slices, APlaneKeepsTheOtherAxes) {
  const Field<double> plane = slice(labelled(), 1, 4);
  EXPECT_EQ(plane.mesh(),
            Mesh(executor(), {.points = {7, 5},
                              .length = {1, 3},
                              .origin = {4, 6},
                              .boundary = {Boundary::periodic, Boundary::dirichlet}}));
  EXPECT_EQ(plane.to_host(),
            values_on<double>(plane.mesh(), [](Index p) { return label({p.x, 4, p.y}); }));
}

TEST_P(Slices, ALineIsASliceOfAPlane) {
  const Field<double> line = line_through(labelled(), 2, {3, 2, 1});
  EXPECT_EQ(line.to_host(), (std::vector<double>{204, 10204, 20204, 30204, 40204}));
  const Field<double> twice = slice(slice(labelled(), 0, 3), 0, 2);
  EXPECT_EQ(twice.mesh(), line.mesh());
  EXPECT_EQ(twice.to_host(), line.to_host());
}

TEST_P(Slices, ThePlaneOfASkewCellKeepsItsLengthsAndAngle) {
  const Mesh fcc(executor(), {.points = {4, 4, 4}, .edges = {{0, 1, 1}, {1, 0, 1}, {1, 1, 0}}});
  const Mesh plane = slice(sampled<Complex<float>>(fcc, label), 2, 0).mesh();
  EXPECT_NEAR(plane.edge(0).x, std::sqrt(2), 1e-15);
  EXPECT_NEAR(plane.edge(1).x, std::sqrt(0.5), 1e-15);
  EXPECT_NEAR(plane.edge(1).y, std::sqrt(1.5), 1e-15);
}

TEST_P(Slices, RefuseWhatIsNotThere) {
  const Field<double> u = labelled();
  EXPECT_THAT([&] { slice(u, 3, 0); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("\"u\" has no axis 3")));
  EXPECT_THROW(slice(u, 2, 5), InputError);
  EXPECT_THROW(slice(u, 0, -1), InputError);
  EXPECT_THROW(line_through(u, 0, {0, 6, 0}), InputError);
  EXPECT_THROW(slice(line_through(u, 0, {}), 0, 0), InputError);
}

TEST(EigenMaps, FollowStridesAndSkipGhosts) {
  const Mesh mesh(MeshExecutor("cpu"), {.points = {7, 6, 5}});
  Field<double> u = sampled<double>(mesh, label, "u", {.ghosts = 2, .y_stride = 13});
  const auto plane = eigen_plane(std::as_const(u), 3);
  EXPECT_EQ(plane.rows(), 7);
  EXPECT_EQ(plane.cols(), 6);
  EXPECT_EQ(plane(5, 2), label({5, 2, 3}));
  eigen_line(u, 2, {5, 2, 1}) *= -1;
  EXPECT_EQ(u.to_host(), values_on<double>(mesh, [](Index p) {
              return p.x == 5 && p.y == 2 ? -label(p) : label(p);
            }));
  EXPECT_THROW(eigen_array(u), InputError);
  EXPECT_THROW(eigen_plane(u, 5), InputError);
  EXPECT_THROW(eigen_line(u, 3), InputError);
}

TEST(EigenMaps, ShowComplexValuesAsTheStandardOnes) {
  Field<Complex<float>> z(Mesh(MeshExecutor("cpu"), {.points = {3, 2}}));
  eigen_array(z).setConstant(std::complex<float>(1, 2));
  EXPECT_EQ(z.to_host(), std::vector(6, Complex<float>(1, 2)));
}

TEST(EigenMaps, RefuseADevicesMemory) {
  Field<double> u(Mesh(MeshExecutor("check"), {.points = {4}}));
  EXPECT_THROW(eigen_array(u), DeviceError);
}

}  // namespace
}  // namespace meshwave::test
