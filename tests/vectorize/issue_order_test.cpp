#include "codegen/issue_order.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

namespace {

using namespace rvx::compiler::issue;

constexpr unsigned memory_pipe = 0, arithmetic_pipe = 1, vectors = 2;
const Core core{2, {1, 1}};

/// Returns its number, which is also that of its result.
unsigned add(Block &block, unsigned pipe, unsigned cycles, std::vector<unsigned> operands, int size = 8) {
  const unsigned number = block.instructions.size();
  std::ranges::sort(operands);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  block.values.push_back({.file = vectors, .size = size, .name = number});
  block.instructions.push_back(
      {.after = operands, .reads = operands, .writes = {number}, .uses = {{pipe, 0, cycles}}, .latency = cycles});
  return number;
}

Order as_given(const Block &block) {
  Order order(block.instructions.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

TEST(IssueOrder, KeepsBothPipesBusy) {
  Block block{.free_registers = {0, 0, 32}};
  for (int round = 0; round < 8; ++round)
    add(block, arithmetic_pipe, 8, {add(block, arithmetic_pipe, 8, {add(block, memory_pipe, 16, {})})});
  EXPECT_GT(cost_of(block, core, as_given(block)), 8 * 24);
  EXPECT_LT(cost_of(block, core, best_order(block, core, 10'000)), 8 * 16 + 16);
}

TEST(IssueOrder, UsesValuesUpIfRegistersAreShort) {
  Block block{.free_registers = {0, 0, 24}};
  for (int load = 0; load < 6; ++load)
    add(block, memory_pipe, 16, {});
  for (unsigned sum = 0, load = 1; load < 6; ++load)
    sum = add(block, arithmetic_pipe, 8, {sum, load});
  int live = 0;
  for (const unsigned index : best_order(block, core, 10'000)) {
    live += index < 6 ? 1 : -1;
    EXPECT_LE(live, 3);
  }
}

TEST(IssueOrder, KeepsEveryDependenceOfRandomBlocks) {
  std::mt19937 random(1);
  int improved = 0;
  for (int round = 0; round < 200; ++round) {
    Block block{.free_registers = {0, 0, int(8 + random() % 32)}};
    for (unsigned count = 0, size = random() % 100; count < size; ++count) {
      std::vector<unsigned> operands(count == 0 ? 0 : random() % 4);
      for (unsigned &operand : operands)
        operand = count - 1 - random() % std::min(count, 12U);
      add(block, random() % 2, 1 + random() % 16, operands, 1 << random() % 3);
    }
    const Order order = best_order(block, core, random() % 20'000);
    ASSERT_TRUE(std::ranges::is_permutation(order, as_given(block)));
    for (auto place = order.begin(); place != order.end(); ++place)
      for (const unsigned earlier : block.instructions[*place].after)
        ASSERT_NE(std::find(order.begin(), place, earlier), place);
    ASSERT_LE(cost_of(block, core, order), cost_of(block, core, as_given(block)));
    improved += order != as_given(block);
  }
  EXPECT_GT(improved, 150);
}

} // namespace
