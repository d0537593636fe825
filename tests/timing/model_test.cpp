// The parts of the counter that need no QEMU.
#include "rvx/support/files.h"
#include "timing/timeline.h"

#include <cstring>
#include <gtest/gtest.h>
#include <random>

namespace rvx::counter {
namespace {

using description::CostTable;

constexpr VectorState e32m2_agnostic{0xd1, 16};

struct Case {
  uint32_t bits;
  std::string expected;
};

/// From decode_cases.S.
std::vector<Case> cases() {
  const std::string bytes = read_file(RVX_DECODE_CASES).value();
  std::vector<Case> all;
  for (size_t at = 0; at + sizeof(uint32_t) < bytes.size();) {
    Case &next = all.emplace_back(Case{0, bytes.c_str() + at + sizeof(uint32_t)});
    std::memcpy(&next.bits, &bytes[at], sizeof next.bits);
    at += (sizeof next.bits + next.expected.size() + 4) / 4 * 4;
  }
  return all;
}

std::string names(std::span<const uint8_t> scalars, uint32_t vectors) {
  std::string text;
  for (unsigned number = 1; number < register_count; ++number)
    if (number < first_vector_register ? std::ranges::count(scalars, number) != 0 : vectors >> number % 32 & 1)
      text += std::string{' ', "xfv"[number / 32]} + std::to_string(number % 32);
  return text;
}

TEST(Decode, FindsEachClassAndItsRegisters) {
  // In this table a cost tells its class.
  const auto table = std::make_unique<CostTable>();
  for (uint32_t kind = 0; kind < description::instruction_classes; ++kind)
    for (auto &by_lmul : table->costs[kind])
      std::ranges::fill(by_lmul, description::Cost{.micro_ops = kind});
  ASSERT_GT(cases().size(), 90U);
  for (const auto &[bits, expected] : cases()) {
    const Operation operation = decode(bits, e32m2_agnostic, *table);
    EXPECT_EQ(std::string(description::instruction_class_keys[operation.cost.micro_ops]) +
                  names({&operation.write, 1}, operation.vector_writes) + " <" +
                  names(operation.reads, operation.vector_reads),
              expected);
  }
}

/// Random blocks run in random loops on two timelines, of which one is made to simulate every instruction.
TEST(Timeline, GivesTheSameWhateverItRemembers) {
  const std::vector<Case> instructions = cases();
  std::mt19937 random(1);
  for (const char *cpu : {"generic", "spacemit-x60", "sifive-x390", "sifive-p670", "syntacore-scr7"}) {
    const CostTable costs = description::cost_table(*description::default_timing(cpu), 256);
    std::vector<DecodedBlock> blocks(40);
    for (DecodedBlock &block : blocks) {
      block.operations.resize(block.size = 1 + random() % 8);
      for (Operation &operation : block.operations)
        operation = decode(instructions[random() % instructions.size()].bits, e32m2_agnostic, costs);
      block.cycles[0] = block.cycles[1] = std::vector<uint64_t>(block.operations.size());
    }
    const MemoryModel memory = with_a_first_level({.latency = 50});
    MemoryTimer timers[]{MemoryTimer(memory), MemoryTimer(memory)};
    Timeline remembering(costs, 1, View{0}), simulating(costs, 1, View{1}, /*remembers=*/false);
    remembering.reset();
    simulating.reset();
    for (int loop = 0; loop < 4000; ++loop) {
      const size_t first = random() % (blocks.size() - 2), count = 1 + random() % 2;
      for (size_t step = 0, steps = random() % 100; step < steps; ++step) {
        DecodedBlock &block = blocks[first + step % count];
        const auto outcome = static_cast<Outcome>(random() % 16 == 0 ? random() % 3 : 1);
        const std::vector<Transfer> miss(random() % 20 == 0, {static_cast<uint32_t>(random() % block.size), 1});
        simulating.run(block, block.operations.size(), outcome, miss, timers[1]);
        miss.empty() ? remembering.run(block, outcome)
                     : remembering.run(block, block.operations.size(), outcome, miss, timers[0]);
      }
    }
    remembering.settle();
    EXPECT_EQ(remembering.pipeline().drained(), simulating.pipeline().drained()) << cpu;
    for (const DecodedBlock &block : blocks)
      ASSERT_EQ(block.cycles[0], block.cycles[1]) << cpu;
  }
}

TEST(MemoryTimer, GivesTheRoomOfTheLineThatCameFirst) {
  MemoryTimer timer({.cache_levels = 2,
                     .caches = {{}, {.latency = 10, .bytes_per_cycle = 64}},
                     .misses_in_flight = 2,
                     .latency = 100,
                     .bytes_per_cycle = 64});
  const auto arrival = [&](uint8_t level) {
    MissDelay delay;
    timer.time({.level = level}, 0, true, delay);
    return delay.arrived;
  };
  EXPECT_EQ(arrival(2), 100U);
  EXPECT_EQ(arrival(1), 10U);
  EXPECT_EQ(arrival(1), 20U);
  EXPECT_EQ(arrival(2), 120U);
  EXPECT_EQ(arrival(1), 110U);
}

TEST(Cache, ReplacesTheLineThatWasUsedLeastRecently) {
  Cache cache({.bytes = 3 * 2 * 64, .ways = 2}); // three sets
  const auto touch = [&](uint64_t line, bool dirties = false) { return cache.touch({line * 64, line * 64}, dirties); };
  using enum Cache::Found;
  EXPECT_EQ(touch(0, true), Nothing);
  EXPECT_EQ(touch(3), Nothing);
  EXPECT_EQ(touch(1), Nothing);
  EXPECT_EQ(touch(0), Dirty);
  EXPECT_EQ(touch(6), Nothing);
  EXPECT_EQ(touch(0), Dirty);
  EXPECT_EQ(touch(3), Nothing);
  EXPECT_EQ(touch(1), Clean);
  cache.reset();
  EXPECT_EQ(touch(1), Nothing);
}

} // namespace
} // namespace rvx::counter
