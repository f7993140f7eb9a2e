// What no declaration shows: what the library looks for in users' types, what its own can
// do, and what `auto` stands for. This is written against the first release, and must only grow.

#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/meshwave.hpp>

namespace {

using namespace meshwave;

template <class... Types>
constexpr bool are_values = (std::copyable<Types> && ...);
template <class... Types>
constexpr bool are_movable = (std::movable<Types> && ...);
template <class... Types>
constexpr bool go_into_kernels = (std::is_trivially_copyable_v<Types> && ...);

static_assert(are_values<MeshExecutor, ExecutorOptions, Communicator, Mesh, MeshGeometry,
                         LaunchPlan, LaunchOptions, DeviceDescription, KernelResources, Boundaries,
                         PdeProblem, UnitCell, SpaceGroup, ScftProblem, IterationOptions,
                         IterationProgress, Sweep, Thermodynamics>);
static_assert(are_movable<DeviceArray<int>, Field<>, SpectralField<>, SpectralTransform<>,
                          SpectralDerivatives<>, PoissonSolver<>, HelmholtzSolver<>, Convolution<>,
                          Shells<>, PdeSolver<>, SemilinearSolver<>, ScftSolver, ChainPropagator,
                          IdealChains, AndersonMixer>);
static_assert(go_into_kernels<Index, Extents, Box, Point, Coordinates, Complex<float>, View<double>,
                              Span<double>, SpectrumView<double>, LaunchPlan::Map>);
static_assert(requires(const Field<float>& u, const Field<Complex<float>>& z) {
  { sum(u) + mean(u) + integral(u) + dot(u, u) + min(u) + max(u) } -> std::same_as<double>;
  { norm1(z) + norm2(z) + norm_max(z) } -> std::same_as<double>;
  { sum(z) + mean(z) + integral(z) + dot(z, z) } -> std::same_as<Complex<double>>;
  { min_point(u) } -> std::same_as<Extremum>;
  { in_one_pass(mean_of(u), max_point_of(u)) } -> std::same_as<std::tuple<double, Extremum>>;
});

struct ByDevice {
  static KernelConfig config(const DeviceDescription& device) { return {5 * device.warp_size}; }
  MESHWAVE_HOST_DEVICE void operator()(Index /*p*/) const {}
};

struct WithPreferences {
  static constexpr bool tunable = true;
  MESHWAVE_HOST_DEVICE static constexpr KernelConfig config(Architecture /*architecture*/) {
    return {.block_size = 96, .items_per_thread = 3};
  }
  MESHWAVE_HOST_DEVICE void operator()(Index /*p*/) const {}
};

struct WithTile {
  static constexpr std::int64_t static_shared_bytes = 64;
  Index halo() const { return {1, 0, 0}; }
  SharedMemory shared_memory() const { return {.per_tile_point = sizeof(double)}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    block.template static_shared_array<double, 8>();
    block.template shared_tile<double>();
  }
};

struct OutOfBounds {
  static constexpr const char* name = "my_own_name";
  Span<double> values;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { values[p.x + 1] = 0; }
};

struct Product {
  using Value = std::int64_t;
  Value identity = 1;
  MESHWAVE_HOST_DEVICE Value operator()(Value a, Value b) const { return a * b; }
};

TEST(Promises, AKernelsOwnMembersAreStillHeeded) {
  const MeshExecutor executor("check");
  const LaunchPlan preferred = executor.plan(Extents{288000}, WithPreferences{});
  EXPECT_EQ(preferred.threads(), 96);
  EXPECT_EQ(preferred.items_per_thread(), 3);
  EXPECT_EQ(executor.plan(Extents{160000}, ByDevice{}).threads(), 160);

  const LaunchPlan tiled = executor.plan_blocks(Extents{128}, WithTile{}, {.block = {{32, 1}}});
  EXPECT_EQ(tiled.shared_bytes(), (32 + 2) * 8);
  EXPECT_NO_THROW(executor.for_each_block(Extents{128}, WithTile{}));

  const DeviceArray<double> values(executor, 4);
  const auto overrun = [&] {
    executor.for_each(Extents{4}, OutOfBounds{values.span()});
    executor.wait();
  };
  EXPECT_THAT(overrun, testing::ThrowsMessage<KernelFault>(testing::HasSubstr("my_own_name")));
}

struct NamesAScalar {
  View<double> u;
  double scalar;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { u(p) = scalar; }
};

TEST(Promises, AKernelMayUseEverydayNamesForItsMembers) {
  Field<double> u(Mesh(MeshExecutor("cpu"), {.points = {1}}));
  u.mesh().executor().for_each(u.mesh().local_box(), NamesAScalar{u.view(), 3});
  EXPECT_EQ(u.to_host()[0], 3);
}

TEST(Promises, AReductionOfYourOwnStillWorks) {
  const auto factor = [](Index p) { return p.x + 1; };
  EXPECT_EQ(MeshExecutor("check").reduce(Extents{10}, Product{}, factor), 3628800);
}

TEST(Promises, AFunctionOfYourOwnStillServesTransformsAndStencils) {
  const Mesh mesh(MeshExecutor("check"), {.points = {4}, .length = {2 * math::pi<>}});
  Field<double> u(mesh);
  Field<double> out(mesh);
  u.assign(std::vector{1.0, 0.0, -1.0, 0.0});
  SpectralTransform<double> transform(mesh);
  transform.filter(
      u, [](const Mode<double>& m, Complex<double> a) { return a * (2 * m.k_squared()); }, u);
  SpectralField<double> modes(mesh);
  transform.forward(u, modes);
  transform.nonlinear(modes, [](Index /*p*/, double value) { return value * value; }, modes);
  transform.inverse(modes, u);
  apply_stencil(u, {1}, [](const Neighbourhood<double>& near) { return near(1); }, out);
  EXPECT_THAT(out.to_host(), testing::Pointwise(testing::DoubleNear(1e-14), {0, 4, 0, 4}));
}

TEST(Promises, APlansMapStillVisitsEachPoint) {
  const LaunchPlan plan = plan_launch(describe_architecture("sm_90"), {}, Extents{1000});
  const LaunchPlan::Map map = plan.map();
  std::vector<int> visits(1000);
  for (std::int64_t block = 0; block < plan.grid().count(); ++block) {
    for (int thread = 0; thread < plan.threads(); ++thread) {
      map.for_points(block, thread, [&](Index p) { ++visits.at(p.x); });
    }
  }
  EXPECT_THAT(visits, testing::Each(1));
}

}  // namespace
