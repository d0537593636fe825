// The order in which straight code runs fastest on a core that issues in order. No LLVM type appears here.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace rvx::compiler::issue {

/// Integer, floating-point and vector registers.
inline constexpr unsigned register_files = 3;
using PerFile = std::array<int, register_files>;

struct Core {
  unsigned width = 1;          ///< instructions that may issue in one cycle
  std::vector<unsigned> units; ///< how many pipes there are of each kind
};

/// What a register holds from one write to the next.
struct Value {
  unsigned file = 0;
  int size = 0;             ///< in registers
  unsigned name = 0;        ///< the same for all the values of one register
  bool is_live_in = false;  ///< nothing in the block writes it
  bool is_live_out = false; ///< code after the block reads it
};

struct Instruction {
  /// It holds a pipe of some kind between these cycles, counted from its issue.
  struct Use {
    unsigned pipe, from, until;
  };

  std::vector<unsigned> after;         ///< the earlier instructions that it has to follow, sorted
  std::vector<unsigned> reads, writes; ///< values, each named once
  std::vector<Use> uses;
  unsigned latency = 1, slots = 1;
  unsigned setting = 0;        ///< if not 0: it takes a `vsetvli` unless the last one with a setting had the same
  bool clobbers_early = false; ///< its results may not take the registers of its operands
};

struct Block {
  std::vector<Instruction> instructions; ///< in an order that is valid
  std::vector<Value> values;
  PerFile free_registers{}; ///< those that the block's own values may take
};

using Order = std::vector<unsigned>;

/// The cycles of one run of the block among many, with a charge for the values that would be spilled.
double cost_of(const Block &block, const Core &core, std::span<const unsigned> order);

/// An order that keeps every `after`, and costs no more than the given one. Beyond a few passes over the block, the
/// search times at most `effort` instructions.
Order best_order(const Block &block, const Core &core, uint64_t effort);

} // namespace rvx::compiler::issue
