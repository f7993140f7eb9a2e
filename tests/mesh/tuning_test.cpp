#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <unistd.h>

#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/plan_cache.hpp>

#include "mesh/kernels.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

class Tuning : public OnEachDevice {
 protected:
  ~Tuning() override { std::filesystem::remove(path); }

  /// Launches a kernel that would spoil its data if it ran once too often. Returns how many of the
  /// launches were trials, which show as waits.
  std::int64_t trials_in_a_run(const Box& points = Extents{48, 20, 6}) const {
    constexpr int launches = 50;
    const MeshExecutor tuned(GetParam(), {.tuning_file = path});
    const DeviceArray<double> u(tuned, std::vector<double>(points.count()), "u");
    const std::int64_t waits = tuned.counts().waits;
    for (int i = 0; i < launches; ++i) tuned.for_each(points, AddCode{{u.data(), points}});
    const std::int64_t trials = (tuned.counts().waits - waits) / 2;
    EXPECT_LT(trials, launches);
    EXPECT_EQ(u.to_host()[points.extents.x + 3], launches * code_of({3, 1, 0}));
    return trials;
  }

  std::string contents() const {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string path = testing::TempDir() + "meshwave-tuning-" + std::to_string(getpid());
};
MESHWAVE_TEST_ON_EACH_DEVICE(Tuning);

TEST_P(Tuning, LeavesDataRightAndIsRememberedForThatMeshAlone) {
  EXPECT_GT(trials_in_a_run(), 3);
  EXPECT_EQ(trials_in_a_run(), 0);
  EXPECT_GT(trials_in_a_run(Extents{48, 21, 6}), 3);
  EXPECT_EQ(trials_in_a_run(), 0);
}

TEST_P(Tuning, TheFastestCandidateWinsNowAndInTheNextRun) {
  const detail::EachPoint<AddCode> kernel{};
  const detail::KernelCall call = detail::ThisCompiler::call(kernel);
  const Box box = Extents{300, 200, 10};
  const auto shape = [](const LaunchPlan& plan) {
    return std::tuple(plan.threads(), plan.is_tiled(), to_string(plan.tile()));
  };

  detail::PlanCache cache(detail::backend_of(executor()), {.tuning_file = path});
  const LaunchPlan automatic = cache.plan(call, box, {});
  std::optional<LaunchPlan> fastest;
  for (auto choice = cache.choose(call, box, {}); choice.candidate;
       choice = cache.choose(call, box, {})) {
    if (!fastest && shape(choice.plan) != shape(automatic)) fastest = choice.plan;
    const bool is_fastest = fastest && shape(choice.plan) == shape(*fastest);
    cache.report(call, box, {}, *choice.candidate, is_fastest ? 1.0 : 2.0);
  }
  ASSERT_TRUE(fastest);
  EXPECT_EQ(shape(cache.plan(call, box, {})), shape(*fastest));
  EXPECT_EQ(shape(MeshExecutor(GetParam(), {.tuning_file = path}).plan(box, AddCode{})),
            shape(*fastest));
}

TEST_P(Tuning, IgnoresStaleForeignDamagedAndIllegalEntries) {
  trials_in_a_run();
  const std::string good = contents();
  const std::string device = executor().device().description;
  const std::size_t launch_at = good.find(device) + device.size() + 1;
  const std::size_t block_at = good.rfind('\t', good.rfind('\t') - 1);
  const std::string launch = good.substr(launch_at, block_at - launch_at);

  const auto trials_after = [&](const std::string& text) {
    std::ofstream(path) << text;
    return trials_in_a_run();
  };
  EXPECT_EQ(trials_after(good), 0);
  EXPECT_GT(trials_after(std::string(good).replace(good.find(MESHWAVE_VERSION), 1, "99")), 0);
  EXPECT_GT(trials_after(std::string(good).insert(block_at + 1, "1")), 0);
  EXPECT_GT(trials_after(good.substr(0, good.size() - 3)), 0);
  EXPECT_EQ(trials_in_a_run(), 0) << "a torn line must not spoil the next";
  EXPECT_GT(trials_after(std::string("\0\xff\t\t\n", 5)), 0);

  const auto trials_with = [&](const std::string& of_device, detail::TuningFile::Winner winner) {
    std::filesystem::remove(path);
    detail::TuningFile(path, of_device).store(launch, winner);
    return trials_in_a_run();
  };
  EXPECT_EQ(trials_with(device, std::nullopt), 0);
  EXPECT_GT(trials_with("another GPU", std::nullopt), 0);
  EXPECT_GT(trials_with(device, BlockSize(4096, 4096)), 0);
}

TEST_P(Tuning, NeverTouchesOverridesOrReductions) {
  const MeshExecutor tuned(GetParam(), {.tuning_file = path});
  const Box box = Extents{48, 20};
  const DeviceArray<double> u(tuned, std::vector<double>(box.count()), "u");
  for (int i = 0; i < 50; ++i) {
    tuned.for_each(box, AddCode{{u.data(), box}}, {.block = 64});
    tuned.reduce(box, Sum<double>{}, Code{});
  }
  EXPECT_EQ(contents(), "");
}

TEST_P(Tuning, AFileThatCannotBeWrittenIsOnlyAWarning) {
  const MeshExecutor tuned(GetParam(), {.tuning_file = path + "/no/such/folder"});
  const Box box = Extents{48, 20};
  const DeviceArray<double> u(tuned, std::vector<double>(box.count()), "u");
  for (int i = 0; i < 50; ++i) tuned.for_each(box, AddCode{{u.data(), box}});
  EXPECT_THAT(tuned.warnings(), testing::Contains(testing::HasSubstr("cannot be written")));
}

}  // namespace
}  // namespace meshwave::test
