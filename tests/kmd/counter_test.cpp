// Runs with RVX_PROFILE set, on the default device.
#include "harness.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace harness {
namespace {

class Counters : public testing::Test, public Session {
protected:
  Counters() : Session("costs") {}

  void SetUp() override {
    if (attribute(RVX_ATTRIBUTE_COUNTERS) == 0) {
      ASSERT_NE(text(RVX_STRING_NO_COUNTERS).find("too old"), std::string::npos) << text(RVX_STRING_NO_COUNTERS);
      EXPECT_EQ(run({"nothing"}).counters.slots, 0U);
      GTEST_SKIP() << text(RVX_STRING_NO_COUNTERS);
    }
  }

  uint64_t slots_at(rvxAddress pc) const {
    rvxAddress base = 0;
    check(rvxModuleGetRange(&base, nullptr, module));
    size_t count = 0;
    check(rvxModuleGetCosts(nullptr, 0, &count, module));
    std::vector<rvxInstructionCost> costs(count);
    check(rvxModuleGetCosts(costs.data(), count, &count, module));
    const auto found = std::ranges::find(costs, pc - base, &rvxInstructionCost::offset);
    return found == costs.end() ? 0 : found->slots;
  }
};

TEST_F(Counters, PriceEachKindOfInstruction) {
  const rvxAddress buffer = allocate();
  int row = 0;
  for (rvxAddress entry = symbol("expected"); read(entry) != 0; entry += 40) {
    SCOPED_TRACE("row " + std::to_string(++row) + " of costs.S");
    const Words expected = read(entry, 5);
    const auto counters_of = [&](uint64_t rounds) {
      const Launch launch{"nothing", {buffer, rounds}};
      rvxLaunchConfig changed = config(launch);
      changed.function = expected[0];
      const Ending ending = wait(start(changed));
      check(ending.status);
      return ending.counters;
    };
    const rvxCounters few = counters_of(1), many = counters_of(101);
    EXPECT_EQ(many.instructions - few.instructions, 100 * 3U);
    EXPECT_EQ(many.slots - few.slots, 100 * (expected[2] + 2));
    EXPECT_EQ(many.bytes_loaded - few.bytes_loaded, 100 * expected[3]);
    EXPECT_EQ(many.bytes_stored - few.bytes_stored, 100 * expected[4]);
    EXPECT_EQ(slots_at(expected[1]), 102 * expected[2]);
  }
  EXPECT_GT(row, 50);
}

TEST_F(Counters, FollowVlFromRoundToRound) {
  const uint64_t one = run({"divide_with_tail", {1}}).counters.slots;
  EXPECT_EQ(run({"divide_with_tail", {16 * 5 + 7}}).counters.slots - one, 16 * 5 + 6 + 5 * 3U);
}

TEST_F(Counters, LeaveOutPageFaultsAndInterrupts) {
  const uint64_t one = run({"touch_stack", {1}}).counters.instructions;
  EXPECT_EQ(run({"touch_stack", {5001}}).counters.instructions - one, 5000 * 4U);
}

TEST_F(Counters, LeaveOutWaiting) {
  const Launch launch{"divide_with_tail", {1000}, {100, 3, 2}};
  const uint64_t slots = run(launch).counters.slots;
  for (const int pause_us : {0, 0, 100, 20000}) {
    usleep(pause_us);
    EXPECT_EQ(run(launch).counters.slots, slots);
  }
}

TEST_F(Counters, IncludeALeanDispatch) {
  const uint64_t one = run({"nothing"}).counters.slots;
  EXPECT_GT(one, 20U);
  EXPECT_LT(one, 200U);
  constexpr uint64_t groups = 1000000;
  EXPECT_EQ(run({"nothing", {}, {groups, 1, 1}}).counters.slots / groups, 10U) << "nine, and the kernel's return";
}

} // namespace
} // namespace harness
