#include "rvx/description/cost_table.h"

#include <gtest/gtest.h>

namespace rvx::description {
namespace {

using enum InstructionClass;

constexpr VectorShape e32m1{2, 0}, e32m2{2, 1}, e32m8{2, 3}, e8m8{0, 3};

CostTable table_of(std::string_view cpu, unsigned vlen, unsigned datapath_bits = 0) {
  Timing timing = default_timing(cpu).value();
  if (datapath_bits != 0)
    timing.datapath_bits = datapath_bits;
  return cost_table(timing, vlen);
}

TEST(CostTable, HasLlvmsFigures) {
  const CostTable x280 = table_of("sifive-x280", 512), p670 = table_of("sifive-p670", 128);
  EXPECT_EQ(x280.at(Integer).latency, 1U) << "3, less the bypass";
  EXPECT_EQ(x280.at(FloatMultiplyAdd).latency, 5U);
  EXPECT_EQ(x280.at(VectorFloatAdd, e32m8).occupancy(), 16U);
  EXPECT_EQ(x280.window, 0U);
  EXPECT_EQ(p670.at(VectorInteger, e32m8).reciprocal_throughput(), 4) << "8, on either of two pipes";
  EXPECT_EQ(p670.window, 192U);
  EXPECT_FALSE(default_timing("sifive-x281"));
}

TEST(CostTable, HasSiliconsCorrections) {
  const CostTable x60 = table_of("spacemit-x60", 256), x280 = table_of("sifive-x280", 512);
  EXPECT_EQ(x280.at(VectorFloatDivide, e32m1).occupancy(), 31U);
  EXPECT_EQ(x280.at(VectorFloatDivide, e32m1).latency, 31U);
  EXPECT_EQ(x60.at(VectorInteger, e32m8).occupancy(), 8U);
  EXPECT_EQ(x60.at(VectorInteger, e32m8, 64, true).occupancy(), 16U);
  EXPECT_EQ(x60.at(VectorLoad, e32m8, 64, true).occupancy(), 17 + 1U);
  EXPECT_EQ(x60.at(VectorSegment2Store, e32m1).occupancy(), 6U);
  EXPECT_EQ(x60.at(Multiply64).reciprocal_throughput(), 3);
  EXPECT_EQ(x60.at(VectorInteger, e32m8, 1, false).occupancy(), 8U);
  EXPECT_EQ(x280.at(VectorInteger, e32m8, 17, false).occupancy(), 4U) << "two registers";
}

TEST(CostTable, ScalesWithVlenAndTheDatapath) {
  const CostTable longer = table_of("spacemit-x60", 512), both = table_of("spacemit-x60", 512, 256),
                  narrower = table_of("spacemit-x60", 256, 64), shorter = table_of("sifive-x280", 128);
  EXPECT_EQ(longer.at(VectorLogic, e32m8).occupancy(), 32U);
  EXPECT_EQ(both.at(VectorLogic, e32m8).occupancy(), 16U);
  EXPECT_EQ(narrower.at(VectorLogic, e32m2).occupancy(), 8U);
  EXPECT_EQ(shorter.at(VectorLogic, e32m8).occupancy(), 8U) << "the datapath is at most VLEN";
  EXPECT_EQ(narrower.at(VectorMask, e32m8).occupancy(), 1U);
  // An element in each cycle, whatever the datapath is.
  EXPECT_EQ(both.at(VectorStridedLoad, e32m8).occupancy(), 128U);
  EXPECT_EQ(narrower.at(VectorStridedLoad, e32m8).occupancy(), 64U);
  // The X60 gathers in the square of its passes, and the X280 an element in each cycle.
  EXPECT_EQ(longer.at(VectorGather, e8m8).occupancy(), 32 * 32U);
  EXPECT_EQ(table_of("sifive-x280", 1024, 512).at(VectorGather, e32m1).occupancy(), 32 + 4U);
}

TEST(CostTable, TakesOverridesForOneRegister) {
  Timing timing = *default_timing();
  timing.costs[VectorMultiply] = {.latency = 7, .occupancy = 3};
  timing.costs[Divide64] = {.occupancy = 5};
  const CostTable table = cost_table(timing, 256);
  EXPECT_EQ(table.at(VectorMultiply, e32m1).latency, 7U);
  EXPECT_EQ(table.at(VectorMultiply, e32m8).occupancy(), 24U);
  EXPECT_EQ(table.at(VectorMultiply, e32m8).latency, 7 + 21U);
  EXPECT_EQ(table.at(Divide64).occupancy(), 5U);
}

TEST(CostTable, IsWholeForEveryProcessor) {
  EXPECT_GT(cpus().size(), 25U);
  for (const Cpu &cpu : cpus())
    for (const unsigned vlen : {128, 1024}) {
      const CostTable table = table_of(cpu.name, vlen);
      for (size_t kind = 0; kind < instruction_classes; ++kind)
        for (const auto &by_lmul : table.costs[kind])
          ASSERT_TRUE(std::ranges::all_of(by_lmul, [](const Cost &cost) { return cost.latency && cost.micro_ops; }))
              << cpu.name << " " << instruction_class_keys[kind];
      EXPECT_NE(table.vector_pipes, 0U) << cpu.name;
    }
}

} // namespace
} // namespace rvx::description
