#include <string>
#include <utility>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/program.hpp"

namespace {

using testing::AllOf;
using testing::HasSubstr;

class LaunchCommands : public testing::Test {
 protected:
  Outcome meshwave(const std::string& arguments) const { return run_program(arguments, folder); }

  ScratchFolder folder;
};

TEST_F(LaunchCommands, PlanPrintsThePromisedKeys) {
  const auto plan = meshwave("plan 100x100x100 --registers 33 --json").json();
  EXPECT_EQ(plan.at("block").dump(), "[256,1,1]");
  EXPECT_EQ(plan.at("grid").dump(), "[3907,1,1]");
  EXPECT_EQ(plan.at("items_per_thread"), 1);
  EXPECT_EQ(plan.at("idle_share"), 1 - 1e6 / (3907 * 256));
  EXPECT_EQ(plan.at("sector_ratio"), 1.0);
  EXPECT_EQ(plan.at("occupancy"), 0.75);
  EXPECT_EQ(plan.at("warnings").dump(), "[]");
  EXPECT_EQ(plan.at("by_block_size").back().at("occupancy"), 0.5);
}

TEST_F(LaunchCommands, PlanTakesEachOption) {
  const auto plan = [&](const std::string& words) {
    return meshwave("plan --json " + words).json();
  };
  // A 2D mesh has no halo along z.
  const auto tiled = plan("64x48 --stencil 2 --block 32x8 --shared 16 --shared-per-point 8");
  EXPECT_EQ(tiled.at("grid").dump(), "[2,6,1]");
  EXPECT_EQ(tiled.at("shared_bytes"), 16 + 36 * 12 * 8);
  EXPECT_EQ(plan("8x8x64 --block 32x2 --last-fastest").at("tile").dump(), "[1,2,32]");
  EXPECT_EQ(plan("65536 --largest --shared-per-thread 128 --arch gfx90a").at("block")[0], 512);
  EXPECT_EQ(plan("65536 --items 4 --size-limit 16384").at("grid")[0], 16);
  EXPECT_EQ(plan("64x0").at("launches"), 0);
}

TEST_F(LaunchCommands, PlanGivesItsReasonAndWarnsOnStandardError) {
  const Outcome plan = meshwave("plan 128x128x128 --arch sm_86 --block 1024");
  EXPECT_EQ(plan.status, 0);
  EXPECT_THAT(plan.out, AllOf(HasSubstr("2048"), HasSubstr("as asked"), HasSubstr("66.7%")));
  EXPECT_THAT(plan.err, HasSubstr("warning: Blocks of 1024 threads do not divide"));
  EXPECT_THAT(meshwave("plan 4096 --registers 128").out, HasSubstr("1024  does not fit"));
}

TEST_F(LaunchCommands, OccupancyPrintsThePromisedKeys) {
  const std::string kernel = "occupancy --arch sm_90 --threads 256 --registers 32 --shared 100000";
  const auto found = meshwave(kernel + " --json").json();
  EXPECT_EQ(found.at("active_blocks"), 2);
  EXPECT_EQ(found.at("active_warps"), 16);
  EXPECT_EQ(found.at("occupancy"), 0.25);
  EXPECT_EQ(found.at("limited_by"), "shared_memory");
  EXPECT_EQ(found.at("best_threads"), 1024);
  EXPECT_THAT(meshwave(kernel).out, AllOf(HasSubstr("16 of 64"), HasSubstr("25.0%")));
}

TEST_F(LaunchCommands, OccupancyAnswersForAMisfitOrAnUnknownGpu) {
  const Outcome misfit = meshwave("occupancy --arch sm_80 --threads 1024 --registers 65 --json");
  EXPECT_EQ(misfit.status, 0);
  EXPECT_EQ(misfit.json().at("active_blocks"), 0);
  EXPECT_EQ(misfit.json().at("limited_by"), "registers");
  const Outcome unknown = meshwave("occupancy --arch sm_130 --threads 256 --registers 32");
  EXPECT_EQ(unknown.status, 0);
  EXPECT_THAT(unknown.err, HasSubstr("\"sm_130\" is unknown"));
}

TEST_F(LaunchCommands, BadInputExitsWithTwoAndNamesTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"plan", "MESH is required"},
      {"plan 64x", "one to three numbers"},
      {"plan 4000000000x4000000000", "64-bit"},
      {"plan 64 --block 2048", "limit is 1024"},
      {"plan 64 --block 0", "at least 1"},
      {"plan 64 --block 64 --largest", "Give one of them"},
      {"plan 64 --stencil -1", "--stencil"},
      {"plan 64 --size-limit 0", "--size-limit"},
      {"plan 64 --registers 4294967297", "--registers"},
      {"plan 64 --shared 300000", "limit is 232448"},
      {"occupancy --arch sm_90 --threads 64", "--registers is required"},
      {"occupancy --arch sm_90 --threads 0 --registers 32", "at least 1"},
      {"occupancy --arch sm_90 --threads 2048 --registers 32", "limit is 1024"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = meshwave(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
}

}  // namespace
