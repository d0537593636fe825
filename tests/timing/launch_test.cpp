// Cycles of whole launches under QEMU, against values that are worked out by hand from docs/timing.md.
#include "session.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <numeric>

namespace harness {
namespace {

constexpr uint64_t kib = 1024, line = 64;

class Cycles : public testing::Test {
protected:
  void SetUp() override {
    if (attribute(RVX_ATTRIBUTE_TIMING) == 0) {
      ASSERT_NE(text(RVX_STRING_NO_COUNTERS).find("too old"), std::string::npos) << text(RVX_STRING_NO_COUNTERS);
      EXPECT_EQ(one.time({"chain"}).cycles, 0U);
      GTEST_SKIP() << text(RVX_STRING_NO_COUNTERS);
    }
  }

  TimedSession one{OneHart};
};

using Figure = uint64_t rvxLaunchTiming::*;

/// What one more round adds, which leaves the launch's start and end out.
double per_round(const TimedSession &session, Work work, Figure figure = &rvxLaunchTiming::cycles) {
  const uint64_t rounds = work.rounds = std::max<uint64_t>(2 * work.rounds, 1024);
  const uint64_t few = session.time(work).*figure;
  work.rounds *= 2;
  return static_cast<double>(session.time(work).*figure - few) / static_cast<double>(rounds);
}

/// A chase that comes to every line of a new buffer, this many lines apart, once in its rounds.
Work chase(const TimedSession &session, uint64_t bytes, uint64_t step_lines) {
  const rvxAddress buffer = session.allocate(bytes);
  Words words(bytes / 8);
  for (uint64_t offset = 0; offset < bytes; offset += line)
    words[offset / 8] = buffer + (offset + step_lines * line) % bytes;
  check(rvxMemcpyHtoD(buffer, words.data(), bytes, session.context));
  return {"chase", bytes / line, 1, buffer};
}

constexpr uint64_t too_far_to_prefetch = 5;

TEST_F(Cycles, ADependentChainTakesItsLatencies) {
  EXPECT_EQ(per_round(one, {"chain"}), 8 * 3);
  EXPECT_EQ(per_round(one, {"chain"}, &rvxLaunchTiming::compute_cycles), 8 * 3);
  EXPECT_EQ(one.time({"chain", 1000}).bound, RVX_BOUND_LATENCY);
  EXPECT_EQ(per_round(TimedSession(Changed), {"chain"}), 8 * 4);
  EXPECT_EQ(per_round(TimedSession(SpacemitX60), {"chain"}), 8 * 6);
  EXPECT_EQ(per_round(TimedSession(OutOfOrder), {"chain"}), 8 * 2);
}

TEST_F(Cycles, IndependentInstructionsTakeTheIssueWidth) {
  EXPECT_EQ(per_round(one, {"independent"}), 16 / 2);
  EXPECT_EQ(per_round(one, {"independent"}, &rvxLaunchTiming::operations), 15);
  EXPECT_EQ(one.time({"independent", 1000}).bound, RVX_BOUND_ISSUE);
  EXPECT_EQ(per_round(TimedSession(OutOfOrder), {"independent"}), 16 / 4);
}

TEST_F(Cycles, OnlyAWindowOverlapsTwoChains) {
  // In order, they issue in cycles 0, 3, 6, 9 and 10, 13, 16, 19. The branch needs the same pipe, in cycle 20.
  EXPECT_EQ(per_round(one, {"two_chains"}), 21);
  EXPECT_EQ(per_round(TimedSession(Changed), {"two_chains"}), 4 * 4);
}

TEST_F(Cycles, AVectorLoopTakesItsPassesOverTheDatapath) {
  EXPECT_EQ(per_round(one, {"vector_m1"}), 4);
  EXPECT_EQ(per_round(one, {"vector_m8"}), 4 * 8);
  EXPECT_EQ(per_round(one, {"vector_m8"}, &rvxLaunchTiming::float_operations), 4 * 64);
  EXPECT_EQ(one.time({"vector_m8", 1000}).bound, RVX_BOUND_VECTOR_PIPE);
  const TimedSession half_as_wide(Changed);
  EXPECT_EQ(per_round(half_as_wide, {"vector_m1"}), 4 * 2);
  EXPECT_EQ(per_round(half_as_wide, {"vector_m8"}), 4 * 16);
}

TEST_F(Cycles, AWorkingSetTakesTheLatencyOfTheLevelThatHoldsIt) {
  const Work in_first = chase(one, 16 * kib, too_far_to_prefetch),
             in_second = chase(one, 256 * kib, too_far_to_prefetch),
             in_memory = chase(one, 2 * mib, too_far_to_prefetch);
  EXPECT_EQ(per_round(one, in_first), 3);
  EXPECT_EQ(per_round(one, in_second), 20);
  EXPECT_EQ(per_round(one, in_memory), 100);
  EXPECT_EQ(per_round(one, in_memory, &rvxLaunchTiming::compute_cycles), 3);
  EXPECT_EQ(one.time(in_memory).bound, RVX_BOUND_MEMORY);

  Work often = in_second;
  often.rounds *= 20;
  const rvxLaunchTiming timing = one.time(often);
  constexpr uint64_t arguments = 1;
  EXPECT_EQ(timing.cache_misses[0], often.rounds + arguments);
  EXPECT_EQ(timing.cache_misses[1], in_second.rounds + arguments);
  EXPECT_EQ(timing.memory_bytes_read, 256 * kib + arguments * line);
  EXPECT_EQ(timing.memory_bytes_written, 0U);
  EXPECT_EQ(timing.bound, RVX_BOUND_CACHE + 1U);

  const TimedSession slower(Changed);
  EXPECT_EQ(per_round(slower, chase(slower, 16 * kib, 1)), 5);
  EXPECT_EQ(per_round(slower, chase(slower, 16 * kib, 1), &rvxLaunchTiming::compute_cycles), 3);
}

TEST_F(Cycles, ThePrefetcherOverlapsTheMissesOfAStream) {
  EXPECT_NEAR(per_round(one, chase(one, 2 * mib, 1)), 100.0 / 16, 0.01);
  const TimedSession without(Changed);
  EXPECT_EQ(per_round(without, chase(without, 2 * mib, 1)), 100);
}

TEST_F(Cycles, ADirtyLineIsWrittenOnceForEachStayInTheCaches) {
  const rvxAddress buffer = one.allocate(4 * mib);
  EXPECT_EQ(one.time({"write_all", 3, 1, buffer, 256 * kib}).memory_bytes_written, 256 * kib);
  EXPECT_EQ(one.time({"write_all", 3, 1, buffer, 4 * mib}).memory_bytes_written, 3 * 4 * mib);
}

TEST_F(Cycles, ARandomBranchIsMispredictedHalfOfTheTime) {
  const rvxLaunchTiming timing = one.time({"toss_coins", 20000});
  EXPECT_NEAR(timing.mispredicted_branches, 10000, 500);
  EXPECT_NEAR(timing.cycles - timing.compute_cycles, 6.5 * 10000, 0.75 * 10000) << "and the rest of its own cycle";
  EXPECT_EQ(one.time({"chain", 20000}).mispredicted_branches, 1U) << "the loop's end";
}

TEST_F(Cycles, SixteenHartsShareTheGroups) {
  const TimedSession sixteen(SixteenHarts);
  EXPECT_EQ(per_round(one, {"chain", 0, 64}), 64 * 24);
  EXPECT_EQ(per_round(sixteen, {"chain", 0, 64}), 64 / 16 * 24);
  EXPECT_EQ(per_round(sixteen, {"chain", 0, 64}, &rvxLaunchTiming::hart_cycles), 64 * 24);
  EXPECT_EQ(per_round(sixteen, {"chain", 0, 17}), 2 * 24);
  EXPECT_EQ(sixteen.time({"chain", 1, 5}).harts, 5U);
  // The other fifteen harts are done with all the short groups before the long one ends.
  EXPECT_EQ(per_round(sixteen, {"lopsided", 0, 128}), 32 * 3);
}

TEST_F(Cycles, SixteenHartsShareMemorysBandwidth) {
  const TimedSession sixteen(SixteenHarts);
  const rvxLaunchTiming timing = sixteen.time({"read_all", 1, 16, sixteen.allocate(16 * mib), mib, mib});
  constexpr uint64_t arguments_of_two_clusters = 2 * line;
  EXPECT_EQ(timing.memory_bytes_read, 16 * mib + arguments_of_two_clusters);
  EXPECT_EQ(timing.cycles, timing.memory_bytes_read / 32);
  EXPECT_EQ(timing.bound, RVX_BOUND_MEMORY);
}

TEST_F(Cycles, HartsShareACachesLinesAndItsRoom) {
  const TimedSession sixteen(SixteenHarts);
  constexpr uint64_t part = 256 * kib, clusters = 2;
  const rvxAddress buffer = sixteen.allocate(16 * part);
  EXPECT_EQ(sixteen.time({"read_all", 4, 16, buffer, part, 0}).memory_bytes_read, clusters * (part + line));
  // Each part would fit alone, and eight do not.
  EXPECT_NEAR(sixteen.time({"read_all", 4, 16, buffer, part, part}).memory_bytes_read, 4 * 16 * part, 8 * part);
  // These are four times as many requests as the logs hold.
  EXPECT_NEAR(sixteen.time({"read_all", 64, 16, buffer, part, part}).memory_bytes_read, 64 * 16 * part, 8 * 16 * part);
}

TEST_F(Cycles, GoToTheInstructionThatWaits) {
  const rvxLaunchTiming timing = one.time({"chain", 1000});
  rvxAddress base = 0;
  check(rvxModuleGetRange(&base, nullptr, one.module));
  size_t count = 0;
  check(rvxModuleGetCycles(nullptr, 0, &count, one.module));
  std::vector<rvxInstructionCycles> all(count);
  check(rvxModuleGetCycles(all.data(), count, &count, one.module));
  const auto last = std::ranges::find(all, one.symbol("last_of_chain") - base, &rvxInstructionCycles::offset);
  ASSERT_NE(last, all.end());
  EXPECT_EQ(last->cycles, 1000 * 3U);
  EXPECT_EQ(last->compute_cycles, 1000 * 3U);
  uint64_t total = 0;
  for (const rvxInstructionCycles &each : all)
    total += each.cycles;
  EXPECT_LT(total, timing.hart_cycles);
  EXPECT_GT(total + 300, timing.hart_cycles) << "the rest is the firmware's";
  EXPECT_EQ(std::accumulate(timing.cycles_by_bound, std::end(timing.cycles_by_bound), uint64_t{0}), timing.cycles);
}

TEST_F(Cycles, AreTheSameWithOtherAddressesAndWithoutPageFaults) {
  for (int ordinal = 0; ordinal < TimedDevices; ++ordinal) {
    const TimedSession session(static_cast<TimedDevice>(ordinal));
    const Words first = session.time_mixture();
    EXPECT_GT(first[0], 0U);
    session.allocate(3 * page);
    EXPECT_EQ(session.time_mixture(), first) << "device " << ordinal;
  }
}

TEST_F(Cycles, OfAFaultLeaveTheNextLaunchAlone) {
  const TimedSession sixteen(SixteenHarts);
  const uint64_t before = sixteen.time({"chain", 100, 40}).cycles;
  EXPECT_EQ(sixteen.attempt({"chase", {100, 8, 0, 0}, {40, 1, 1}}).status, RVX_ERROR_LAUNCH_FAULT);
  EXPECT_EQ(sixteen.time({"chain", 100, 40}).cycles, before);
}

TEST(TimingAttributes, ComeFromTheDescription) {
  const auto described = [](rvxDeviceAttribute which, TimedDevice ordinal) {
    uint64_t value = 0;
    check(rvxDescriptionGetAttribute(&value, which, ordinal));
    return value;
  };
  EXPECT_EQ(described(RVX_ATTRIBUTE_CLOCK_HZ, SpacemitX60), 1600000000U);
  EXPECT_EQ(described(RVX_ATTRIBUTE_CACHE_LEVELS, OneHart), 2U);
  EXPECT_EQ(described(RVX_ATTRIBUTE_MEMORY_BYTES_PER_SECOND, OneHart), 32000000000U);
  EXPECT_EQ(described(RVX_ATTRIBUTE_HART_OPERATIONS_PER_SECOND, OneHart), 2 * 8 * 1000000000ULL);
  EXPECT_EQ(text(RVX_STRING_CPU), "generic");
}

} // namespace
} // namespace harness
