#include <cmath>
#include <cstdlib>
#include <limits>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/mesh/support/simd.hpp>

#include "mesh/kernels.hpp"
#include "support/devices.hpp"
#include "support/host.hpp"

namespace meshwave::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Runs AddCode over `box` within a larger array, and counts the values that are wrong.
int count_wrong_points(const MeshExecutor& executor, const Box& box, const LaunchOptions& options) {
  const Box whole = box.grown({1, 1, 1});
  const DeviceArray<double> u(executor, std::vector<double>(whole.count(), 0.5), "u");
  executor.for_each(box, AddCode{{u.data(), whole}}, options);
  const std::vector<double> values = u.to_host();
  const View<const double> result(values.data(), whole);
  int wrong = 0;
  for_points(whole,
             [&](Index p) { wrong += result(p) != (box.contains(p) ? code_of(p) : 0) + 0.5; });
  return wrong;
}

using Executor = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Executor);

TEST_P(Executor, VisitsEachPointOnceUnderAnyOptions) {
  const std::vector<LaunchOptions> choices{
      {},
      {.block = 1},
      {.block = 96},
      {.block = 100, .items_per_thread = 3},
      {.block = BlockSize(8, 3, 2)},
      {.policy = BlockPolicy::largest},
      {.size_limit = 1000},
      {.axis_order = AxisOrder::last_fastest},
      {.block = BlockSize(2, 4, 8), .axis_order = AxisOrder::last_fastest}};
  for (const Box box : {Box(Extents{1}), Box(Extents{777}), Box({-3, 5, 0}, {65, 17}),
                        Box({7, -2, -9}, {13, 7, 11}), Box(Extents{3, 1, 300})}) {
    for (std::size_t i = 0; i < choices.size(); ++i) {
      EXPECT_EQ(count_wrong_points(executor(), box, choices[i]), 0)
          << to_string(box.extents) << ", choice " << i;
    }
  }
  EXPECT_EQ(count_wrong_points(executor(), Extents{70, 40, 30}, {}), 0) << "on several threads";
}

TEST_P(Executor, AnEmptyBoxLaunchesNothing) {
  executor().for_each(Extents{1, 0}, AddCode{});
  EXPECT_EQ(executor().reduce(Extents{0, 5}, Sum<double>{}, Code{}), 0);
  EXPECT_EQ(executor().counts().launches, 0);
}

TEST_P(Executor, SumsExactlyUnderAnyBlock) {
  const Extents n{70, 41, 23};
  // The mean of each index is half its largest value, and all sums are exact in double.
  const double expected = static_cast<double>(n.count()) * code_of({69, 40, 22}) / 2;
  EXPECT_EQ(executor().reduce(n, Sum<double>{}, Code{}), expected);
  for (const BlockSize block : {BlockSize(1), BlockSize(100), BlockSize(5, 3, 2)}) {
    const MeshExecutor overridden(GetParam(), {.launch = {.block = block, .items_per_thread = 1}});
    EXPECT_EQ(overridden.reduce(n, Sum<double>{}, Code{}), expected) << to_string(block);
  }
}

TEST_P(Executor, ArraysTakeOnlyValuesOfTheirOwnSizeFromAnyDevice) {
  const std::vector values{1, 2, 3};
  DeviceArray<int> array(executor(), 3);
  array.copy_from(DeviceArray<int>(MeshExecutor("check"), values));
  EXPECT_THROW(array.assign(std::vector{4, 5}), InputError);
  EXPECT_THROW(array.copy_from(DeviceArray<int>(executor(), 4)), InputError);
  std::vector<int> too_short(2);
  EXPECT_THROW(executor().copy_to_host(array.span(), too_short), InputError);
  EXPECT_EQ(array.to_host(), values);
  EXPECT_EQ(DeviceArray<int>(executor(), {5}).to_host(), std::vector{5});
}

TEST_P(Executor, MinAndMaxFindExtremesAndDoNotHideNan) {
  std::vector<double> values(9001, -2.0);
  values[17] = -7;
  values[9000] = -1;
  const Box box = Extents{9001};
  DeviceArray<double> u(executor(), values, "u");
  const Read<double> read{{u.data(), box}};
  EXPECT_EQ(executor().reduce(box, Min<double>{}, read), -7);
  EXPECT_EQ(executor().reduce(box, Max<double>{}, read), -1);

  values[4321] = std::numeric_limits<double>::quiet_NaN();
  u.assign(values);
  EXPECT_TRUE(std::isnan(executor().reduce(box, Min<double>{}, read)));
  EXPECT_TRUE(std::isnan(executor().reduce(box, Max<double>{}, read)));
}

TEST_P(Executor, AMillionFloatsSumAccuratelyAndAgainWithoutAllocating) {
  const Box box = Extents{1000, 1000};
  const DeviceArray<float> u(executor(), std::vector<float>(box.count(), 0.1F), "u");
  const Read<float> read{{u.data(), box}};
  // One running sum would be out by 1%. No chain of additions here is longer than 150.
  EXPECT_NEAR(executor().reduce(box, Sum<float>{}, read), 1e5, 1e5 * 150 * 6e-8);
  const auto allocations = executor().counts().allocations;
  executor().reduce(box, Sum<float>{}, read);
  EXPECT_EQ(executor().counts().allocations, allocations);
}

TEST_P(Executor, ATiledStencilDifferentiatesACubicExactly) {
  const Box box({-4, 0, 2}, {37, 10, 9});
  const Box padded = box.grown({1, 1, 1});
  std::vector<double> cubic;
  for_points(padded, [&](Index p) {
    cubic.push_back(static_cast<double>(p.x * p.x * p.x + p.x * p.y * p.y - 5 * p.z * p.z));
  });
  const DeviceArray<double> u(executor(), cubic, "u");

  for (const LaunchOptions& options :
       {LaunchOptions{}, {.block = 96}, {.block = BlockSize(7, 3, 2)}}) {
    const DeviceArray<double> out(executor(), box.count(), "out");
    executor().for_each_block(box, TiledLaplacian{{u.data(), padded}, {out.data(), box}}, options);
    std::vector<double> expected;
    for_points(box, [&](Index p) { expected.push_back(static_cast<double>(8 * p.x - 10)); });
    EXPECT_EQ(out.to_host(), expected);
  }
}

TEST_P(Executor, BlocksShareStaticAndDynamicMemoryBetweenPhases) {
  // The second size needs a GPU's opt-in, and fits on every card from sm_75.
  for (const std::int64_t padding : {0, 52000}) {
    const Box box = Extents{20000};
    ReverseRanks kernel{{}, padding};
    const LaunchPlan plan = executor().plan_blocks(box, kernel);
    const DeviceArray<double> results(executor(), plan.map().block_count(), "results");
    kernel.results = results.span();
    executor().for_each_block(box, kernel);
    const double n = plan.threads();
    const double expected = n * (n - 1) * (n - 2) / 6 + static_cast<double>(results.size());
    EXPECT_THAT(results.to_host(), testing::Each(expected));
  }
}

TEST_P(Executor, TwoExecutorsWorkSideBySideFromTwoThreads) {
  int wrong[2] = {-1, -1};
  const auto work = [&](int which) {
    const MeshExecutor own(GetParam(), {.launch = {.block = which == 0 ? 64 : 96}});
    wrong[which] = 0;
    for (int n = 1; n < 30; ++n) wrong[which] += count_wrong_points(own, Extents{n + which, 9}, {});
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  EXPECT_THAT(wrong, testing::Each(0));
}

TEST_P(Executor, ALaunchOverridesTheExecutorAndARefusalChangesNothing) {
  const MeshExecutor overridden(GetParam(), {.launch = {.block = BlockSize(16, 4)}});
  const Box box = Extents{64, 64};
  EXPECT_EQ(overridden.plan(box, AddCode{}).tile(), (Extents{16, 4}));
  EXPECT_EQ(overridden.plan(box, AddCode{}, {.block = BlockSize(8, 8)}).tile(), (Extents{8, 8}));
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { overridden.for_each(box, AddCode{}, {.block = 0}); },
                ThrowsMessage<LaunchError>(HasSubstr("add_code")));
  }
  EXPECT_EQ(overridden.counts().launches, 0);
  EXPECT_EQ(overridden.plan(box, AddCode{}).tile(), (Extents{16, 4}));
}

TEST_P(Executor, OnlyKernelsThatNvccCompiledRunOnAGpu) {
  const auto launch = [&] {
    return executor().reduce(Extents{10}, Sum<int>{},
                             [](Index p) { return static_cast<int>(p.x); });
  };
  if (GetParam() == "cuda") {
    EXPECT_THAT(launch, ThrowsMessage<LaunchError>(HasSubstr("nvcc")));
  } else {
    EXPECT_EQ(launch(), 45);
  }
}

TEST_P(Executor, AGpuDescribesItselfAsTheTableDoes) {
  const DeviceDescription* const gpu = executor().description();
  ASSERT_EQ(gpu == nullptr, GetParam() == "cpu");
  if (GetParam() != "cuda") return;
  EXPECT_EQ(&describe_device_of(executor().stream()), &describe_device(0));
  DeviceDescription table = describe_architecture(gpu->architecture);
  table.multiprocessors = gpu->multiprocessors;
  if (table.is_known) {
    EXPECT_TRUE(*gpu == table) << gpu->architecture;
  }
}

TEST_P(Executor, TooMuchMemoryIsRefusedByName) {
  EXPECT_THAT([&] { DeviceArray<double>(executor(), std::int64_t{1} << 61, "huge"); },
              ThrowsMessage<OutOfMemory>(HasSubstr("\"huge\"")));
}

TEST(CpuExecutor, SumsHaveTheSameBitsOnAnyNumberOfThreads) {
  const auto sum = [](int threads) {
    return MeshExecutor("cpu", {.threads = threads})
        .reduce(Extents{100, 70, 31}, Sum<double>{}, [](Index p) { return std::sin(code_of(p)); });
  };
  EXPECT_EQ(sum(1), sum(2));
  EXPECT_EQ(sum(1), sum(5));
}

TEST(CpuExecutor, ReachesPointsBeyond32Bits) {
  const Box box({std::numeric_limits<std::int64_t>::max() - 100, 0, 0}, {100});
  const auto last = [](Index p) { return p.x; };
  for (const char* device : {"cpu", "check"}) {
    EXPECT_EQ(MeshExecutor(device).reduce(box, Max<std::int64_t>{}, last), box.first.x + 99);
  }
}

TEST(CpuExecutor, WhatAKernelThrowsInAThreadReachesTheCaller) {
  const auto kernel = [](Index p) {
    if (p.z == 63) throw InputError("from the last plane");
  };
  EXPECT_THROW(MeshExecutor("cpu", {.threads = 2}).for_each(Extents{64, 64, 64}, kernel),
               InputError);
}

TEST(CpuExecutor, TheEnvironmentChoosesTheInstructionSet) {
  for (const detail::Simd simd : available_simd()) {
    const ScopedVariable variable("MESHWAVE_SIMD", to_string(simd));
    const MeshExecutor executor("cpu");
    EXPECT_THAT(executor.device().description, HasSubstr(to_string(simd)));
    EXPECT_EQ(count_wrong_points(executor, Extents{67, 5}, {}), 0);
  }
  const ScopedVariable variable("MESHWAVE_SIMD", "mmx");
  EXPECT_THROW(MeshExecutor("cpu"), InputError);
}

TEST(Devices, ANamedDeviceIsNeverSwappedForAnother) {
  EXPECT_THROW(MeshExecutor("cuda:999"), DeviceError);
  EXPECT_THROW(describe_device(999), DeviceError);
  for (const char* name : {"cuda:", "cuda:-1", "cuda:0x", "gpu"}) {
    EXPECT_THROW(MeshExecutor{name}, InputError) << name;
  }
  EXPECT_THAT([] { MeshExecutor("chek"); }, ThrowsMessage<InputError>(HasSubstr("mean \"check\"")));
}

TEST(Devices, AutoTakesAUsableGpuOrElseTheCpu) {
  std::string expected = "cpu";
  for (const DeviceInfo& device : list_devices()) {
    if (device.kind == BackendKind::cuda && device.is_usable && expected == "cpu")
      expected = device.name;
  }
  EXPECT_EQ(MeshExecutor().device().name, expected);
}

TEST(Devices, ABlockThatNoKernelCanHaveIsRefusedAtOnceAndAPoorOneWarnedOf) {
  EXPECT_THAT([] { MeshExecutor("check", {.launch = {.block = 2048}}); },
              ThrowsMessage<LaunchError>(HasSubstr("1024")));
  const MeshExecutor executor("check", {.launch = {.block = 100}});
  count_wrong_points(executor, Extents{5000}, {});
  const std::vector<std::string> warnings = executor.warnings();
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("warp")));
  count_wrong_points(executor, Extents{6000}, {});
  EXPECT_EQ(executor.warnings(), warnings);
}

TEST(Mesh, PlacesPointsFromTheOriginAndRefusesBadGeometry) {
  const MeshExecutor cpu("cpu");
  const Mesh mesh(cpu, {.points = {4, 10}, .length = {2, 3}, .origin = {-1, 5}});
  EXPECT_EQ(mesh.coordinates()({3, 5, 0}), (Point{0.5, 6.5, 0}));
  EXPECT_EQ(mesh.volume(), 6);
  for (const MeshGeometry& bad :
       std::vector<MeshGeometry>{{},
                                 {.points = {2, 2, 2, 2}},
                                 {.points = {4, 0}},
                                 {.points = {1 << 30, 1 << 30, 1 << 30}},
                                 {.points = {4, 4}, .length = {1}},
                                 {.points = {4}, .length = {-1}},
                                 {.points = {4}, .origin = {std::nan("")}}}) {
    EXPECT_THROW(Mesh(cpu, bad), InputError);
  }
}

TEST(SideBySide, TakesEachItemOnceAndPassesOnWhatATaskThrows) {
  const MeshExecutor executor("cpu", {.threads = 3});
  std::vector<int> visits(50);
  executor.side_by_side(50, 2, [&](int item, int worker) { visits[item] += worker < 2 ? 1 : 100; });
  EXPECT_EQ(visits, std::vector(50, 1));
  EXPECT_THROW(executor.side_by_side(4, 2, [](int, int) { throw BlowUp("in a task"); }), BlowUp);
}

}  // namespace
}  // namespace meshwave::test
