// Starts from files that other programs wrote, or that lie in another box. Each file holds a
// formula's values, and the start is compared with that formula on the mesh.

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/field_file.hpp>
#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/foreign_file.hpp"
#include "support/runner.hpp"
#include "support/scft_runner.hpp"

namespace meshwave::detail {
namespace {

using std::cos;
using std::exp;
using std::sin;
using std::numbers::pi;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// A few transforms' rounding.
constexpr double exact = 1e-13;

std::vector<double> one_turn(std::size_t count, double first = 0) {
  return evenly(count, first, 2 * pi / static_cast<double>(count));
}
double ripple(double x, double y) { return sin(x) * cos(2 * y); }
const std::string ripple_text = "sin(x)*cos(2*y)";

std::string ring(const std::string& shape) { return "length='2*pi', shape=" + shape; }
std::string between(const std::string& walls, int points) {
  return fmt::format("length=1, boundary='{}', shape={}", walls, points);
}

class StartFromFile : public OnEachDevice {
 protected:
  StartFromFile() {
    runner.device = GetParam();
    runner.earlier = EarlierRun::overwrite;
  }

  ForeignFile write() const { return ForeignFile(path); }
  void write_line(const std::vector<double>& x, double (*f)(double),
                  hid_t type_of_x = H5T_NATIVE_DOUBLE) const {
    write().add("u", {x.size()}, tabulated(x, f)).scale("u", 0, "x", x, type_of_x);
  }
  /// A snapshot of a formula.
  void save(const std::string& mesh, const std::string& formula, const std::string& keys = "") {
    runner.run(input(mesh, fmt::format("initial = '{}'\n{}", formula, keys), "0"));
    std::filesystem::rename(runner.out / "final.h5", path);
  }

  /// The largest difference between the start and a formula.
  double error(const std::string& mesh, const std::string& formula, const std::string& options = "",
               const std::string& keys = "") {
    const std::string start =
        fmt::format("initial = {{file='{}'{}}}\n{}", path.string(), options, keys);
    return runner.run(input(mesh, start, formula)).diagnostics.at(0);
  }
  void expect_refusal(const std::string& mesh, const char* cause, const std::string& options = "") {
    EXPECT_THAT([&] { error(mesh, "0", options); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }

  PdeRunner runner;
  std::filesystem::path path = runner.scratch / "start.h5";

 private:
  static std::string input(const std::string& mesh, const std::string& field,
                           const std::string& formula) {
    return fmt::format(
        "mesh = {{{}}}\ntime = {{end=0, step=1}}\noutput.images = false\n"
        "diagnostics.error = 'max(abs(u - ({})))'\n[fields.u]\nrhs = 0\n{}",
        mesh, formula, field);
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(StartFromFile);

TEST_P(StartFromFile, ABareArrayIsTurnedByItsShapeOrRefusedIfThatLeavesDoubt) {
  write().add("u", {12, 8}, tabulated(one_turn(12), one_turn(8), ripple));
  EXPECT_LT(error(ring("[12,8]"), ripple_text), exact);
  EXPECT_LT(error(ring("[8,12]"), "sin(y)*cos(2*x)"), exact);
  EXPECT_LT(error(ring("[16,16]"), "sin(y)*cos(2*x)"), exact);
  expect_refusal(ring("[24,16]"), "order of its axes");
  EXPECT_LT(error(ring("[24,16]"), ripple_text, ", axes='xy'"), exact);
  expect_refusal(ring("[24,16]"), "Give x, y or z for each", ", axes='xx'");
  // It may be [x][y][z], or [y][x][z] as from meshgrid.
  write().add("u", {2, 2, 3}, evenly(12, 0, 1));
  expect_refusal(ring("[2,2,3]"), "order of its axes");
}

TEST_P(StartFromFile, NamesOrCoordinatesGiveTheOrderOnASquareMesh) {
  const std::vector<double> x = one_turn(8);
  const std::vector<double> u = tabulated(x, x, ripple);
  write().add("u", {8, 8}, u).label("u", "xy");
  EXPECT_LT(error(ring("[8,8]"), ripple_text), exact);
  write().add("u", {8, 8}, u).scale("u", 0, "lon", x).scale("u", 1, "lat", x);
  EXPECT_LT(error(ring("[8,8]"), ripple_text), exact);
  const char* const empty = "This is a netCDF dimension but not a netCDF variable.         8";
  write()
      .add("u", {8, 8}, u)
      .scale("u", 0, "x", evenly(8, 0, 0), H5T_IEEE_F32BE, empty)
      .scale("u", 1, "y", evenly(8, 0, 0), H5T_IEEE_F32BE, empty);
  EXPECT_LT(error(ring("[8,8]"), ripple_text), exact);
  write()
      .add("u", {8, 8}, u)
      .add("X", {8, 8}, tabulated(x, x, [](double a, double) { return a; }))
      .add("Y", {8, 8}, tabulated(x, x, [](double, double b) { return b; }));
  EXPECT_LT(error(ring("[8,8]"), ripple_text), exact);
  write().add("u", {8, 8}, u).scale("u", 0, "a", x).scale("u", 1, "b", evenly(8, 0, 0.125));
  EXPECT_LT(error("shape=[8,8], length=['2*pi',1]", "sin(x)*cos(4*pi*y)"), exact);
}

TEST_P(StartFromFile, ThreeAxesMayComeInAnyOrder) {
  const std::vector<double> x = one_turn(8);
  const std::vector<double> u =
      tabulated(tabulated(x, x, ripple), x, [](double ab, double c) { return ab * sin(3 * c); });
  for (std::string order = "xyz";;) {
    write().add("u", {1, 8, 8, 8}, u).label("u", 't' + order);
    EXPECT_LT(error(ring("[8,8,8]"),
                    fmt::format("sin({})*cos(2*{})*sin(3*{})", order[0], order[1], order[2])),
              exact)
        << order;
    if (!std::ranges::next_permutation(order).found) break;
  }
}

TEST_P(StartFromFile, CoordinatesMayLieBesideTheDataset) {
  const std::vector<double> x = one_turn(12, -pi);
  const std::vector<double> y = one_turn(8, 0.3);
  write()
      .add("run/u", {12, 8}, tabulated(x, y, ripple))
      .add("run/x", {12, 1}, x)
      .add("grid/y", {8}, y);
  EXPECT_LT(error(ring("[10,10]"), ripple_text, ", field='run/u'"), exact);
  // This X is a second species.
  const std::vector<double> u = tabulated(one_turn(8), [](double a) { return sin(a); });
  write().add("u", {8}, u).add("X", {8}, u);
  EXPECT_LT(error(ring("8"), "sin(x)"), exact);
}

TEST_P(StartFromFile, PeriodicPointsMayDescendBeShiftedOrRepeatTheirEnd) {
  for (const std::vector<double>& x :
       {evenly(12, 2 * pi, -pi / 6), one_turn(12, pi / 12), one_turn(11, -pi), one_turn(12, 40),
        evenly(13, 0, pi / 6)}) {
    write_line(x, [](double a) { return sin(a) + cos(2 * a); });
    for (const char* points : {"8", "12", "13", "30"})
      EXPECT_LT(error(ring(points), "sin(x) + cos(2*x)"), exact) << x[0] << " on " << points;
  }
  write_line(evenly(13, -pi, pi / 6), [](double a) { return sin(a); }, H5T_NATIVE_FLOAT);
  EXPECT_LT(error(ring("12"), "sin(x)"), exact);
}

TEST_P(StartFromFile, EvenPointsBetweenWallsGiveTheirSeries) {
  for (const std::vector<double>& x :
       {evenly(17, 0, 1. / 16), evenly(17, 1, -1. / 16), evenly(15, 1. / 16, 1. / 16)}) {
    write_line(x, [](double a) { return sin(5 * pi * a); });
    EXPECT_LT(error(between("dirichlet", 16), "sin(5*pi*x)"), exact);
    EXPECT_LT(error(between("neumann", 20), "sin(5*pi*x)"), exact);
  }
  write_line(evenly(17, 0, 1. / 16), [](double a) { return cos(5 * pi * a); });
  EXPECT_LT(error(between("neumann", 16), "cos(5*pi*x)"), exact);
}

TEST_P(StartFromFile, WhatNoSeriesSuitsGetsPolynomials) {
  const std::vector<double> even = evenly(33, 0, 1. / 32);
  // Ten points h apart err by about h^10 / 100 times the tenth derivative.
  for (const std::vector<double>& x :
       {even, tabulated(even, [](double s) { return s * (2 + s) / 3; })}) {
    write_line(x, [](double a) { return exp(a); });
    EXPECT_LT(error(between("neumann", 24), "exp(x)"), exact);
  }
  // The last gap, up to the end of the period, is the widest. Any cubic is exact.
  write_line(tabulated(evenly(32, 0, 1. / 32), [](double s) { return s * (2 + s) / 3; }),
             [](double a) { return a * (1 - a) * (1 - 2 * a); });
  EXPECT_LT(error("shape=64, length=1", "x*(1 - x)*(1 - 2*x)"), exact);
}

TEST_P(StartFromFile, AFrameFromDedalusHasChebyshevPoints) {
  const std::vector<double> x = one_turn(8);
  const std::vector<double> z =
      tabulated(evenly(24, pi / 48, pi / 24), [](double s) { return (1 - cos(s)) / 2; });
  const auto frame = [&](double grid_space) {
    write()
        .add("tasks/u", {1, 8, 24},
             tabulated(x, z, [](double a, double c) { return sin(a) * sin(6 * c); }))
        .label("tasks/u", "txz")
        .scale("tasks/u", 0, "scales/sim_time", {2.5})
        .scale("tasks/u", 1, "scales/x_hash_3f", x)
        .scale("tasks/u", 2, "scales/z_hash_c1", z)
        .attribute("tasks/u", "grid_space", grid_space);
  };
  const std::string mesh = "shape=[8,20], length=['2*pi',1], boundary=['periodic','neumann']";
  frame(1);
  EXPECT_LT(error(mesh, "sin(x)*sin(6*y)"), exact);
  frame(0);
  expect_refusal(mesh, "holds coefficients");
}

TEST_P(StartFromFile, BareValuesThatShowBothEndsAreTakenSo) {
  write().add("u", {17}, tabulated(evenly(17, 0, pi / 8), [](double a) { return sin(a + 1); }));
  EXPECT_LT(error(ring("16"), "sin(x + 1)"), exact);
  EXPECT_LT(error(ring("40"), "sin(x + 1)"), exact);
  write().add("u", {17}, tabulated(one_turn(17), [](double a) { return sin(a + 1); }));
  EXPECT_LT(error(ring("16"), "sin(x + 1)"), exact);
  for (const std::vector<double>& x : {evenly(17, 0, 1. / 16), evenly(17, 0.5 / 17, 1. / 17)}) {
    write().add("u", {17}, tabulated(x, [](double a) { return cos(pi * a); }));
    EXPECT_LT(error(between("neumann", 16), "cos(pi*x)"), exact);
  }
}

TEST_P(StartFromFile, AFieldThatLevelsOffKeepsItsScaleInAnotherBox) {
  // At the edges these are 1e-15 from their limits, and as little is left at the shortest wave.
  save("shape=[48,48], length=12, origin=-6", "exp(-x^2 - y^2)");
  EXPECT_LT(error("shape=[80,48], length=[20,12], origin=[-10,-6]", "exp(-x^2 - y^2)"), exact);
  EXPECT_LT(error("shape=[64,45], length=[15,11], origin=[-8,-5.4], boundary='dirichlet'",
                  "exp(-x^2 - y^2)"),
            exact);
  expect_refusal("shape=[48,48], length=20, origin=30", "Nearly all of it would be cut off");
  save("shape=64, length=14, origin=-7, boundary='neumann'", "erf(x)");
  EXPECT_LT(error("shape=150, length=30, origin=-10, boundary='neumann'", "erf(x)"), exact);
}

TEST_P(StartFromFile, AnyOtherIsRefusedUntilTheInputSaysWhatToDo) {
  save("shape=16, length='4*pi'", "sin(x)");
  EXPECT_LT(error("shape=12, length='4*pi', origin=-1", "sin(x)"), exact);
  EXPECT_LT(error(ring("12"), "sin(x)"), exact);
  expect_refusal("shape=16, length=5", "it would jump");
  expect_refusal("shape=16, length=5, boundary='dirichlet'", "it would jump");
  const std::string longer = "shape=32, length='8*pi'";
  expect_refusal(longer, "is from a box of length 12.56637 at the origin 0 along x");
  EXPECT_LT(error(longer, "sin(x)", ", fit='tile'"), exact);
  EXPECT_LT(error(longer, "sin(x/2)", ", fit='stretch'"), exact);

  write_line(evenly(8, 0, 1), [](double i) { return sin(pi * i / 4); });
  expect_refusal(ring("8"), "numbers of its points");
  EXPECT_LT(error(ring("8"), "sin(x)", ", fit='stretch'"), exact);
  write_line({0, 1, 1, 2}, [](double a) { return a; });
  expect_refusal(ring("4"), "two points at x = 1");
}

TEST_P(StartFromFile, ASnapshotIsReadInTheSeriesThatItHad) {
  save(between("neumann", 16), "sin(3*pi*x)", "boundary = 'dirichlet'");
  EXPECT_LT(error(between("neumann", 24), "sin(3*pi*x)"), exact);
  save(between("neumann", 16), "cos(2*pi*x)");
  EXPECT_LT(error(between("dirichlet", 24), "cos(2*pi*x)"), exact);
  EXPECT_LT(error("shape=16, length=1", "cos(2*pi*x)"), exact);
  save("shape=16, length=1", "sin(2*pi*x + 1)");
  EXPECT_LT(error(between("neumann", 16), "sin(2*pi*x + 1)"), exact);
}

TEST_P(StartFromFile, NoiseKeepsItsValuesOnTheSamePointsAndItsMeanOnFewer) {
  save("shape=64, length=64", "normal()");
  const std::vector<double> noise = SnapshotReader(path).values("u");
  error("shape=64, length=64, origin=-16", "0");
  std::vector<double> moved = runner.snapshot(0).values("u");
  std::ranges::rotate(moved, moved.begin() + 16);
  EXPECT_THAT(moved, testing::Pointwise(testing::DoubleNear(exact), noise));
  double mean = 0;
  for (const double value : noise) mean += value / 64;
  // Of all its waves, only the mean and the longest fit on two points.
  error("shape=2, length=64, origin=0.3", "0");
  const std::vector<double> two = runner.snapshot(0).values("u");
  EXPECT_NEAR((two[0] + two[1]) / 2, mean, exact);
}

TEST_P(StartFromFile, AMaskOnOtherPointsDoesNotOvershoot) {
  write_line(evenly(16, 0.5, 1), [](double a) { return a < 6 ? 1.0 : 0.0; });
  EXPECT_LT(error("shape=16, length=16", "(x < 6.5) - (x < 0.5)/2 - (abs(x - 6) < 0.5)/2"), exact);
}

TEST_P(StartFromFile, PackedNumbersAreUnpackedAndMissingOnesRefused) {
  write()
      .add("u", {4}, {-2000, -1500, -1000, -500}, H5T_STD_I16BE)
      .attribute("u", "scale_factor", 0.002)
      .attribute("u", "add_offset", 8)
      .attribute("u", "_FillValue", -9999);
  EXPECT_LT(error("shape=4, length=4", "4 + x"), exact);
  write().add("u", {4}, {126, 127, -128, -127}, H5T_STD_I8LE).attribute("u", "_Unsigned", "true");
  EXPECT_LT(error("shape=4, length=4", "126 + x"), exact);

  for (const char* mark : {"_FillValue", "missing_value"}) {
    write().add("u", {2}, {1, -999.9}, H5T_NATIVE_FLOAT).attribute("u", mark, -999.9);
    expect_refusal(ring("2"), "marked as missing");
  }
  const hid_t creation = ForeignFile::ok(H5Pcreate(H5P_DATASET_CREATE));
  const double netcdf_default = 9.9692099683868690e36;
  ForeignFile::ok(H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &netcdf_default));
  write().add("u", {2}, {1, netcdf_default}, H5T_NATIVE_FLOAT, creation);
  expect_refusal(ring("2"), "marked as missing");
  ForeignFile::ok(H5Pclose(creation));
}

TEST_P(StartFromFile, TheTypesOfOtherProgramsAreNumbersToo) {
  const std::int8_t flags[] = {0, 1};
  const hid_t boolean = ForeignFile::ok(H5Tenum_create(H5T_NATIVE_INT8));
  ForeignFile::ok(H5Tenum_insert(boolean, "FALSE", &flags[0]));
  ForeignFile::ok(H5Tenum_insert(boolean, "TRUE", &flags[1]));
  for (const hid_t type : {boolean, H5T_NATIVE_B8}) {
    write().add_raw("u", {2}, flags, type, type);
    EXPECT_LT(error("shape=2, length=2", "x"), exact);
  }
  const hid_t half = ForeignFile::ok(H5Tcopy(H5T_IEEE_F32LE));
  ForeignFile::ok(H5Tset_fields(half, 15, 10, 5, 0, 10));
  ForeignFile::ok(H5Tset_size(half, 2));
  ForeignFile::ok(H5Tset_ebias(half, 15));
  write().add("u", {2}, {0.25, 1.25}, half);
  EXPECT_LT(error("shape=2, length=2", "x + 0.25"), exact);
  for (const hid_t type : {boolean, half}) ForeignFile::ok(H5Tclose(type));

  for (const auto& [re, im] : {std::pair("real", "imag"), std::pair("re", "im")}) {
    const hid_t complex = ForeignFile::ok(H5Tcreate(H5T_COMPOUND, 16));
    ForeignFile::ok(H5Tinsert(complex, re, 0, H5T_NATIVE_DOUBLE));
    ForeignFile::ok(H5Tinsert(complex, im, 8, H5T_NATIVE_DOUBLE));
    const double wave[] = {1, 0, 0, 1, -1, 0, 0, -1};
    for (const std::vector<hsize_t>& shape : {std::vector<hsize_t>{4, 1}, {1, 4}}) {
      write().add_raw("u", shape, wave, complex, complex);
      EXPECT_LT(error(ring("6"), "exp(I*x)", "", "type = 'complex'"), exact);
    }
    ForeignFile::ok(H5Tclose(complex));
  }
}

TEST_P(StartFromFile, SeveralTimesAndOtherFormatsAreRefusedWithWhatToDo) {
  write().add("u", {3, 4}, evenly(12, 0, 1)).scale("u", 0, "time", {0, 1, 2});
  expect_refusal(ring("4"), "holds 3 times");
  expect_refusal(ring("[4,3]"), "holds 3 times");
  write().add("u", {3, 4}, evenly(12, 0, 1));
  expect_refusal(ring("4"), "If an index counts times");
  for (const auto& [start, advice] : {std::pair("CDF\x01", "nccopy"),
                                      {"PK\x03\x04", "numpy.save"},
                                      {"MATLAB 5.0 MAT-file", "-v7.3"}}) {
    write_file(path, start);
    expect_refusal(ring("4"), advice);
  }
}

TEST_P(StartFromFile, LoadFieldReadsTheSameFiles) {
  const std::vector<double> x = one_turn(8, -1);
  write()
      .add("u", {1, 8, 6}, tabulated(x, one_turn(6), ripple))
      .label("u", "txy")
      .scale("u", 1, "x", x);
  const auto expect_ripple = [](const Field<double>& u, double y_scale) {
    const std::vector<double> values = u.to_host();
    const std::int64_t across = u.mesh().points().x;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      const Point r = u.mesh().coordinates()({i % across, i / across});
      EXPECT_NEAR(values[i], ripple(r.x, y_scale * r.y), exact);
    }
  };
  expect_ripple(load_field(path, "u", executor()), 2 * pi);
  Field<double> u(Mesh(executor(), {{8, 6}, {2 * pi, 2 * pi}}));
  load_field(path, "u", u);
  expect_ripple(u, 1);
  Field<double> wide(Mesh(executor(), {{16, 6}, {4 * pi, 2 * pi}}));
  EXPECT_THROW(load_field(path, "u", wide, {.resample = true, .keep_scale = true}), InputError);
}

TEST(ScftGrid, FollowsItsOrderAndItsCoordinatesInFractionsOrLengths) {
  for (const double unit : {1.0, 3.0}) {
    ScftRunner runner;
    const std::filesystem::path path = runner.scratch / "wall.h5";
    const std::vector<double> x = evenly(9, -unit / 2, unit / 8);
    const auto wave = [&](double a, double) { return cos(2 * pi * a / unit); };
    ForeignFile(path)
        .add("h", {9, 9}, tabulated(x, x, wave))
        .scale("h", 0, "x", x)
        .scale("h", 1, "y", x);
    runner.run(fmt::format(R"toml(
mesh.shape = [8, 8]
[scft]
monomers = {{A = 1, B = 1}}
chi = [["A", "B", 2]]
polymers = [{{blocks = [["A", 0.5], ["B", 0.5]]}}]
lattice = "square"
cell = 3
max_iterations = 0
external.A = {{file = '{}', field = "h"}}
)toml",
                           path.string()));
    const std::vector<double> h = SnapshotReader(runner.out / "final.h5").values("h_A");
    for (int i = 0; i < 64; ++i) EXPECT_NEAR(h[i], cos(pi * (i % 8) / 4), exact);
  }
}

}  // namespace
}  // namespace meshwave::detail
