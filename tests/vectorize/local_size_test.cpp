#include "rvx/compiler/local_size.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>
#include <set>

namespace {

using namespace rvx::compiler;

Size3 choose(const Size3 &global, unsigned harts = 2, const KernelInfo &kernel = {}) {
  return choose_local_size(global, harts, 4096, kernel, {.stack_bytes = 1 << 20});
}

uint64_t volume(const Size3 &size) { return size[0] * size[1] * size[2]; }

TEST(LocalSize, DividesTheGlobalSizeWithinTheLimit) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20000; ++round) {
    Size3 global{1, 1, 1};
    for (uint64_t dimension = 0, used = 1 + random() % 3; dimension < used; ++dimension)
      global[dimension] = (1 + random() % (uint64_t{1} << random() % 24)) << random() % 8;
    const uint64_t limit = 1 + random() % 4096;
    const Size3 local = choose_local_size(global, 1 + random() % 16, limit, {.uses_work_group = round % 2 == 0}, {});
    ASSERT_LE(volume(local), limit);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      ASSERT_EQ(global[dimension] % local[dimension], 0U);
  }
}

TEST(LocalSize, FillsVectorsAndBalancesHarts) {
  for (const Size3 &global : {Size3{1 << 20, 1, 1}, Size3{100000, 1, 1}, Size3{1920, 1080, 1}, Size3{128, 128, 128}}) {
    const Size3 local = choose(global, 16);
    EXPECT_GE(local[0], 64U);
    EXPECT_GE(volume(global) / volume(local), 4 * 16U);
  }
  EXPECT_GE(choose({128, 128, 1})[1], 4U);
  EXPECT_EQ(choose({1, 4096, 1})[1], 256U);
  EXPECT_EQ(choose({2 * 1009, 1, 1})[0] % 1009, 0U);
}

TEST(LocalSize, IsOneOfAFewForRoundSizes) {
  std::set<Size3> sizes;
  for (uint64_t size = 4096; size < 1 << 24; size += 4096)
    sizes.insert(choose({size, 1, 1}));
  EXPECT_LE(sizes.size(), 3U);
}

TEST(LocalSize, IsOneOfAFewPowersOfTwoIfPadded) {
  std::mt19937_64 random(1);
  std::set<Size3> for_one_dimension;
  for (int round = 0; round < 20000; ++round) {
    Size3 global{1, 1, 1};
    for (uint64_t dimension = 0, used = 1 + random() % 3; dimension < used; ++dimension)
      global[dimension] = 1 + random() % (uint64_t{1} << random() % 24);
    const uint64_t limit = 1 + random() % 4096;
    const Size3 local = choose_padded_local_size(global, 1 + random() % 16, limit, {});
    ASSERT_LE(volume(local), limit);
    ASSERT_TRUE(std::has_single_bit(volume(local)));
    for_one_dimension.insert(choose_padded_local_size({global[0], 1, 1}, 2, 4096, {}));
  }
  EXPECT_LE(for_one_dimension.size(), 10U);
}

TEST(LocalSize, IsMuchSlowerWithIdleLanesOrHarts) {
  const auto is_much_slower_for = [](uint64_t size) {
    const Size3 global{size, 1, 1};
    return is_much_slower(choose(global, 8), choose_padded_local_size(global, 8, 4096, {}), global, 8, {});
  };
  EXPECT_TRUE(is_much_slower_for(10007));
  EXPECT_TRUE(is_much_slower_for(4093));
  EXPECT_FALSE(is_much_slower_for(100000));
}

TEST(LocalSize, IsRegroupedForIdleHartsAndForManyGroups) {
  const auto regrouped = [](const Size3 &local, const Size3 &global, uint64_t long_row = 4096) {
    return regroup(local, global, 8, 4096, long_row, {});
  };
  EXPECT_EQ(regrouped({256, 1, 1}, {256, 1, 1}), (Size3{32, 1, 1}));
  EXPECT_EQ(regrouped({256, 1, 1}, {1024, 1, 1}), (Size3{128, 1, 1}));
  EXPECT_EQ(regrouped({64, 1, 1}, {4096, 1, 1}), (Size3{64, 1, 1}));
  EXPECT_EQ(regrouped({16, 1, 1}, {4096, 1, 1}), (Size3{64, 1, 1}));
  EXPECT_EQ(regrouped({64, 1, 1}, {1 << 20, 1, 1}), (Size3{4096, 1, 1}));
  EXPECT_EQ(regrouped({32, 8, 1}, {256, 256, 1}), (Size3{64, 16, 1}));
  EXPECT_EQ(regrouped({16, 16, 1}, {512, 512, 1}, 16), (Size3{16, 16, 1}));
}

TEST(LocalSize, IsRegroupedWithinTheLimitsAndKeepsHartsBusy) {
  std::mt19937_64 random(1);
  const auto groups_of = [](const Size3 &local, const Size3 &global) {
    return volume({(global[0] - 1) / local[0] + 1, (global[1] - 1) / local[1] + 1, (global[2] - 1) / local[2] + 1});
  };
  for (int round = 0; round < 20000; ++round) {
    Size3 local{1, 1, 1}, global{1, 1, 1};
    for (uint64_t dimension = 0, used = 1 + random() % 3; dimension < used; ++dimension) {
      local[dimension] = 1 + random() % (used == 1 ? 1024 : 10);
      global[dimension] = local[dimension] * (1 + random() % (uint64_t{1} << random() % 12));
    }
    const unsigned harts = 1 + random() % 16;
    const Size3 better = regroup(local, global, harts, 1024, 1024, {});
    ASSERT_LE(volume(better), 1024U);
    ASSERT_GE(groups_of(better, global), std::min<uint64_t>(groups_of(local, global), 4 * harts));
    for (size_t i = 0; i < local.size(); ++i)
      ASSERT_TRUE(better[i] % local[i] == 0 || local[i] % better[i] == 0);
  }
}

TEST(LocalSize, RespectsTheKernel) {
  EXPECT_EQ(choose({1024, 1, 1}, 2, {.required_local_size = {8, 1, 1}}), (Size3{8, 1, 1}));
  EXPECT_EQ(choose({1 << 20, 1, 1}, 2, {.uses_work_group = true})[0], 256U);
  EXPECT_LE(choose({1 << 20, 1, 1}, 2, {.private_bytes = 1 << 16, .uses_work_group = true})[0], 16U);
}

} // namespace
