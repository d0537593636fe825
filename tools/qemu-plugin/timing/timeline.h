// Runs blocks of instructions through a pipeline, and keeps the cycles that each instruction costs.
//
// To do that for every instruction would take many times as long as QEMU takes to run it. But a loop soon finds the
// pipeline in the same state in each round. So the timeline remembers, for a state and a block that misses no cache,
// the next state and the cycles between the two. That changes how fast the result comes, and never the result.
#pragma once

#include "block.h"
#include "timing/memory_timer.h"

namespace rvx::counter {

/// The two timelines of a hart: as the device runs, and with perfect memory and branch prediction.
enum View : size_t { Real, Perfect };

/// A block under one vector state, and what it has cost one hart in this launch.
struct DecodedBlock {
  const Block *block;
  VectorState state;
  std::vector<Operation> operations;
  std::vector<uint64_t> cycles[2]; ///< by view, and then by instruction
  uint64_t runs = 0;
};

class Timeline {
public:
  Timeline(const description::CostTable &costs, uint32_t slower_hits, View view);

  /// Starts at cycle 0, with an empty pipeline. What was remembered stays.
  void reset();

  /// For a block that ran to its end and missed no cache.
  void run(DecodedBlock &block, Outcome outcome) {
    if (state_ == no_state || !follow(block, outcome))
      run_unremembered(block, outcome);
  }

  /// For the first `count` instructions of any block, with their transfers in order.
  void run(DecodedBlock &block, size_t count, Outcome outcome, std::span<const Transfer> transfers,
           MemoryTimer &memory);

  /// The pipeline as it is now.
  const Pipeline &pipeline();

  /// Brings the blocks' `cycles` up to date.
  void settle();

  /// Must come before a block that has run is destroyed.
  void forget();

private:
  static constexpr uint32_t no_state = UINT32_MAX;
  static constexpr unsigned table_bits = 13;

  struct Transition {
    DecodedBlock *block = nullptr; ///< null for an empty entry
    uint32_t key = 0;              ///< the state before, and the outcome
    uint32_t next_state = 0, cycles = 0;
    uint32_t first_share = 0; ///< in `shares_`
    uint64_t runs = 0;        ///< since settle()
  };

  uint32_t key_of(Outcome outcome) const { return state_ << 2 | static_cast<uint32_t>(outcome); }

  /// The transition, or the empty entry where it belongs.
  Transition &find(const DecodedBlock &block, uint32_t key) {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    size_t index = (reinterpret_cast<uintptr_t>(&block) ^ uint64_t{key} << 32) * golden_ratio >> (64 - table_bits);
    while (table_[index].block && (table_[index].block != &block || table_[index].key != key))
      index = (index + 1) % (size_t{1} << table_bits);
    return table_[index];
  }

  bool follow(DecodedBlock &block, Outcome outcome) {
    Transition &transition = find(block, key_of(outcome));
    if (!transition.block)
      return false;
    if (transition.runs++ == 0) [[unlikely]]
      unsettled_.push_back(&transition);
    state_ = transition.next_state;
    cycle_ += transition.cycles;
    credit_ += credit_per_followed_block;
    return true;
  }

  void run_unremembered(DecodedBlock &block, Outcome outcome);
  void learn(DecodedBlock &block, Outcome outcome);
  void simulate(DecodedBlock &block, size_t count, Outcome outcome, uint64_t *cycles,
                std::span<const Transfer> transfers = {}, MemoryTimer *memory = nullptr);
  void enter_state();
  void leave_state();

  const View view_;
  Pipeline pipeline_;
  uint32_t state_ = no_state; ///< while there is one, it and `cycle_` say where the pipeline is
  uint64_t cycle_ = 0;

  // To name a state takes as long as to simulate many instructions, and some code never repeats one. So it is paid for
  // with credit, which is in eighths of a simulated instruction and which each way of running a block earns.
  static constexpr int64_t credit_per_followed_block = 32;
  const int64_t state_price_;
  int64_t credit_ = 0;
  size_t since_last_miss_ = 0; ///< in instructions

  std::unordered_map<Pipeline::Snapshot, uint32_t> state_numbers_;
  std::vector<const Pipeline::Snapshot *> states_;
  Pipeline::Snapshot scratch_;
  std::vector<Transition> table_;
  size_t transitions_ = 0;
  std::vector<uint64_t> shares_; ///< the cycles of each instruction of each transition
  std::vector<Transition *> unsettled_;
};

} // namespace rvx::counter
