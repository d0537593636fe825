// One hart's time in one launch. A block is timed when the next one starts, since only then are its accesses and the
// way of its branch known.
#pragma once

#include "timing/branch_predictor.h"
#include "timing/timeline.h"

#include <functional>
#include <map>
#include <utility>

namespace rvx::counter {

using Cycles = std::array<uint64_t, 2>; ///< by view

/// What a hart did in a launch.
struct HartSummary {
  std::vector<Cycles> chunk_ends; ///< when it finished each of its chunks of work-groups; the last is its whole time
  uint64_t operations = 0, float_operations = 0, mispredicted_branches = 0;
  rvxBound compute_bound = RVX_BOUND_ISSUE;
  std::array<uint64_t, most_levels> waits{}; ///< as in MemoryTimer
};

class HartTimer {
public:
  /// `memory` has a first level, and both must outlive the timer.
  HartTimer(const description::CostTable &costs, const MemoryModel &memory, unsigned first_level_sharers);

  /// `code` is where the kernel's code starts.
  void start_launch(uint64_t code, size_t log_limit);

  [[gnu::always_inline]] void enter(const Block &block, VectorState state) {
    leave(block.instructions.front().pc);
    running_ = block.index < latest_.size() ? latest_[block.index] : nullptr;
    if (!running_ || (block.depends_on_vector_state && running_->state != state)) [[unlikely]]
      running_ = &decoded(block, state);
  }

  /// The running block, if there is one, has run to its end.
  [[gnu::always_inline]] void leave(uint64_t next_pc) {
    if (!running_)
      return;
    DecodedBlock &block = *std::exchange(running_, nullptr);
    const Outcome outcome = outcome_of(block, next_pc);
    if (block.runs++ == 0) [[unlikely]]
      keep_as_run(block);
    perfect_.run(block, std::min(outcome, Outcome::Taken));
    if (caches_.transfers.empty()) {
      real_.run(block, outcome);
    } else {
      real_.run(block, block.size, outcome, caches_.transfers, memory_timer_);
      caches_.transfers.clear();
    }
    if (block.claims_work_groups) [[unlikely]]
      end_chunk();
  }

  /// The instruction at `pc` has trapped. If it runs again it starts a block, and it all counts as if it had not
  /// trapped.
  void trap(uint64_t pc, bool runs_again);

  /// An element that QEMU has reported.
  [[gnu::always_inline]] void access(const Instruction &instruction, uint64_t address) {
    caches_.access(address, instruction.stores, instruction.is_scalar_load && costs_.window == 0, instruction.index);
  }

  /// A vector access that is about to run.
  void access(const Instruction &instruction, uint64_t address, uint64_t stride, Footprint footprint);

  /// Calls `charge` for each instruction that has cost cycles.
  void end_launch(const std::function<void(uint64_t pc, Cycles cycles)> &charge);

  // These hold from end_launch() to start_launch().
  const HartSummary &summary() const { return summary_; }
  const HartCaches &caches() const { return caches_; }

private:
  [[gnu::always_inline]] Outcome outcome_of(const DecodedBlock &block, uint64_t next_pc) {
    const Control control = block.control;
    if (control == Control::None || control == Control::Jump)
      return control == Control::None ? Outcome::Next : Outcome::Taken;
    const bool is_taken = next_pc != block.end_pc;
    const uint64_t site = block.last_pc - code_;
    const bool was_foreseen =
        !block.is_kernel ||
        (control == Control::IndirectJump ? predictor_.jump(site, next_pc - code_)
                                          : predictor_.branch(site, control == Control::BackwardBranch, is_taken));
    if (was_foreseen) [[likely]]
      return is_taken ? Outcome::Taken : Outcome::Next;
    ++summary_.mispredicted_branches;
    return Outcome::Mispredicted;
  }

  DecodedBlock &decoded(const Block &block, VectorState state);
  void keep_as_run(DecodedBlock &block);
  void end_chunk();
  void count(const DecodedBlock &block, size_t instruction, uint64_t runs);
  rvxBound compute_bound(uint64_t cycles) const;

  const description::CostTable &costs_;
  const uint32_t slower_hits_;
  Timeline real_, perfect_;
  HartCaches caches_;
  MemoryTimer memory_timer_;
  BranchPredictor predictor_;
  uint64_t code_ = 0;

  std::unordered_map<uint64_t, DecodedBlock> decoded_; ///< by the block's index and its vector state
  std::vector<DecodedBlock *> latest_;                 ///< by the block's index
  std::vector<DecodedBlock *> blocks_run_;
  DecodedBlock *running_ = nullptr;
  bool next_access_is_known_ = false;

  /// Unsigned, and counted down as well as up.
  struct Work {
    uint64_t micro_ops = 0, loads = 0;
    std::map<uint32_t, uint64_t> pipe_cycles; ///< by the pipes that could do them
  } work_;
  HartSummary summary_;
};

} // namespace rvx::counter
