#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "kernels/built_in_kernels.hpp"
#include "kernels/ptxas_report.hpp"
#include "support/files.hpp"

namespace meshwave::test {
namespace {

constexpr int nvcc_version = MESHWAVE_NVCC_VERSION;
constexpr bool knows_blackwell = nvcc_version >= 1208;

std::vector<CompiledKernel> compiled_for(const std::string& architecture) {
  if constexpr (MESHWAVE_HAS_CUDA == 0) return {};
  auto kernels = read_ptxas_report(read_file(build_folder() / "tests" / "kernel_report.txt"));
  std::erase_if(kernels, [&](const CompiledKernel& k) { return k.architecture != architecture; });
  return kernels;
}

class KernelReport : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    kernels_ = compiled_for(GetParam());
    const bool is_promised =
        MESHWAVE_FOR_ALL_GPUS != 0 && (GetParam() != "sm_120" || knows_blackwell);
    if (kernels_.empty() && !is_promised) GTEST_SKIP() << "Nothing was compiled for " << GetParam();
  }
  const std::vector<CompiledKernel>& kernels() const { return kernels_; }

 private:
  std::vector<CompiledKernel> kernels_;
};

INSTANTIATE_TEST_SUITE_P(, KernelReport, testing::Values("sm_80", "sm_90", "sm_120"),
                         [](const auto& architecture) { return architecture.param; });

TEST_P(KernelReport, HasJustTheListedKernels) {
  // This one is empty, and only shows whether a card can run the library's code.
  std::set<std::string> listed{"meshwave::detail::Probe"};
  for (const auto& [name, resources] : built_in_kernels()) listed.insert(name);
  std::set<std::string> reported;
  for (const CompiledKernel& kernel : kernels()) reported.insert(kernel.name);
  EXPECT_THAT(reported, testing::ContainerEq(listed));
}

TEST_P(KernelReport, NoKernelSpillsOrHasAStackFrame) {
  for (const CompiledKernel& kernel : kernels())
    EXPECT_EQ(local_memory_of(kernel), "") << kernel.name;
}

TEST_P(KernelReport, EachDefaultPlanKeepsHalfOfTheWarpsResident) {
  if constexpr (nvcc_version < 1300) GTEST_SKIP() << "Before 13, nvcc takes a few more registers.";
  const DeviceDescription device = describe_architecture(GetParam());
  for (const CompiledKernel& kernel : kernels()) {
    const auto found = built_in_kernels().find(kernel.name);
    if (found == built_in_kernels().end()) continue;
    for (const Extents points : {Extents{256, 256, 256}, Extents{4096, 4096}}) {
      const LaunchPlan plan = default_plan(kernel, found->second(device, points), points);
      EXPECT_GE(plan.occupancy(), 0.5)
          << kernel.name << " on " << to_string(points) << " has " << kernel.registers
          << " registers and " << plan.shared_bytes() << " shared bytes. " << plan.reason();
    }
  }
}

TEST(PtxasReport, ShowsSpillsStackFramesAndTooManyRegisters) {
  const std::vector<CompiledKernel> kernels = read_ptxas_report(R"(
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function '_Z3runI6SpillsEvT_' for 'sm_80'
ptxas info    : Function properties for _Z3runI6SpillsEvT_
    16 bytes stack frame, 20 bytes spill stores, 24 bytes spill loads
ptxas info    : Used 64 registers, used 1 barriers, 16 bytes cumulative stack size
ptxas info    : Compiling entry function '_Z3runI5CallsEvT_' for 'sm_90'
ptxas info    : Function properties for _Z3runI5CallsEvT_
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers
ptxas info    : Function properties for callee
    40 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Compiling entry function '_Z3runI5LargeEvT_' for 'sm_90'
ptxas info    : Function properties for _Z3runI5LargeEvT_
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 128 registers, used 0 barriers
ptxas info    : Compiling entry function 'cut_short' for 'sm_90'
)");
  ASSERT_EQ(kernels.size(), 4);
  EXPECT_EQ(kernels[0].name, "Spills");
  EXPECT_EQ(local_memory_of(kernels[0]), "20 bytes spilled");
  EXPECT_EQ(local_memory_of(kernels[1]), "40 bytes of stack");
  EXPECT_EQ(local_memory_of(kernels[2]), "");
  EXPECT_NE(local_memory_of(kernels[3]), "");
  // 65536 registers serve 512 such threads, of 2048.
  EXPECT_EQ(default_plan(kernels[2], {}, {1 << 20}).occupancy(), 0.25);
}

/// For each of nvcc's fat binaries in a file, what it holds: "sm_80", "compute_90" and so on.
std::vector<std::set<std::string>> fat_binaries_in(const std::string& file) {
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, file.substr(at, bytes).data(), bytes);
    return value;
  };
  // The magic number, the version and the size of the header.
  const std::string start("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  std::vector<std::set<std::string>> all;
  for (std::size_t at = file.find(start); at != std::string::npos; at = file.find(start, at)) {
    const std::size_t end = at + 16 + number(at + 8, 8);
    std::set<std::string>& codes = all.emplace_back();
    for (at += 16; at < end; at += number(at + 4, 4) + number(at + 8, 8))
      codes.insert(fmt::format("{}_{}", number(at, 2) == 1 ? "compute" : "sm", number(at + 28, 4)));
  }
  return all;
}

TEST(DefaultBuild, HasMachineCodeFromTuringOnAndPtxForLaterCards) {
  if constexpr (MESHWAVE_FOR_ALL_GPUS == 0)
    GTEST_SKIP() << "This build is for chosen GPUs, or none.";
  std::set<std::string> expected{"sm_75", "sm_80", "sm_90", "compute_75"};
  if constexpr (knows_blackwell) expected.insert({"sm_100", "sm_120"});
  const auto binaries = fat_binaries_in(read_file(build_folder() / "libmeshwave.so"));
  EXPECT_THAT(binaries, testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(expected)));
}

}  // namespace
}  // namespace meshwave::test
