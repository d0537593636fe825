// Runs blocks of instructions through a pipeline, and keeps the cycles that each instruction costs.
//
// To do that for every instruction would take many times as long as QEMU takes to run it. But a loop soon finds the
// pipeline in the same state in each round. So the timeline remembers, for a state and a stretch of instructions, the
// next state and the cycles between the two. That changes how fast the result comes, and never the result.
#pragma once

#include "block.h"
#include "timing/memory_timer.h"

namespace rvx::counter {

/// The two timelines of a hart: as the device runs, and with perfect memory and branch prediction.
enum View : size_t { Real, Perfect };

/// A block under one vector state, and what it has cost one hart in this launch.
struct DecodedBlock {
  uint64_t runs = 0;

  // These repeat what each run needs of the block and its last instruction, so that it touches one line of the host's.
  uint64_t last_pc = 0, end_pc = 0;
  uint16_t size = 0;
  Control control = Control::None;
  bool is_kernel = false, claims_work_groups = false;

  VectorState state;
  const Block *block = nullptr;
  std::vector<Operation> operations;
  std::vector<uint64_t> cycles[2]; ///< by view, and then by instruction
};

/// A part of a block. A block is cut wherever an instruction misses a cache: after it has issued, and before it is
/// known when it is done.
struct Stretch {
  uint16_t first = 0, end = 0; ///< the instructions that it finishes
  bool resumes = false;        ///< `first` has issued already
  bool stops = false;          ///< `end` issues too
  Outcome outcome = Outcome::Next;
  uint8_t unused = 0;
  /// If it resumes: when `first` issued, and its MissDelay. They count from the pipeline's cycle, and 0 is no delay.
  uint32_t issue = 0, accepted = 0, arrived = 0;
  uint32_t state = 0; ///< that the pipeline is in before it

  using Words = std::array<uint64_t, 3>;
  Words words() const { return std::bit_cast<Words>(*this); }
  bool operator==(const Stretch &other) const {
    const Words ours = words(), theirs = other.words();
    return ours[0] == theirs[0] && ours[1] == theirs[1] && ours[2] == theirs[2];
  }
};

struct Transition {
  DecodedBlock *block = nullptr; ///< null for an empty entry
  Stretch stretch;
  uint32_t next_state = 0, cycles = 0;
  uint32_t issue = 0;                ///< of the instruction that it stops at, from the next state's cycle
  uint32_t first_share = 0;          ///< in Timeline::shares_
  uint64_t runs = 0;                 ///< since Timeline::settle()
  Transition *likely_next = nullptr; ///< the one that followed last time. It is only a hint, and may be out of date.
};

class Timeline {
public:
  Timeline(const description::CostTable &costs, uint32_t slower_hits, View view, bool remembers = true);

  /// Starts at cycle 0, with an empty pipeline. What was remembered stays.
  void reset();

  /// For a block that ran to its end and missed no cache.
  void run(DecodedBlock &block, Outcome outcome) {
    Transition *guess = last_->likely_next;
    if (guess && guess->block == &block &&
        guess->stretch == Stretch{.end = block.size, .outcome = outcome, .state = state_}) [[likely]]
      follow(*guess);
    else
      run_whole(block, outcome);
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

  void follow(Transition &transition) {
    if (transition.runs++ == 0) [[unlikely]]
      keep_unsettled(transition);
    state_ = transition.next_state;
    cycle_ += transition.cycles;
    credit_ += credit_per_transition;
    last_ = &transition;
  }

  void keep_unsettled(Transition &transition);
  void run_whole(DecodedBlock &block, Outcome outcome);
  void advance(DecodedBlock &block, Stretch stretch);
  void advance_anew(DecodedBlock &block, Stretch stretch);
  Transition &find(const DecodedBlock &block, const Stretch &stretch);
  void learn(DecodedBlock &block, const Stretch &stretch, Transition &transition);
  void simulate(const DecodedBlock &block, const Stretch &stretch, uint64_t *cycles);
  void enter_state();
  void leave_state();

  const View view_;
  uint32_t state_ = no_state; ///< while there is one, `pipeline_` is out of date
  uint32_t issue_ = 0;        ///< as in Transition, for the last stretch
  uint64_t cycle_ = 0;

  // To name a state takes as long as to simulate many instructions, and some code never repeats one. So it is paid for
  // with credit, which is in eighths of a simulated instruction and which each way of running a stretch earns.
  static constexpr int64_t credit_per_transition = 64;
  int64_t credit_ = 0;
  const int64_t state_price_;
  const bool remembers_;

  Pipeline pipeline_;
  std::unordered_map<Pipeline::Snapshot, uint32_t> state_numbers_;
  std::vector<const Pipeline::Snapshot *> states_;
  Pipeline::Snapshot scratch_;
  std::vector<Transition> table_; ///< hashed, and at most half full
  Transition *last_ = table_.data();
  size_t transitions_ = 0;
  std::vector<uint64_t> shares_; ///< the cycles of each instruction of each transition
  std::vector<Transition *> unsettled_;
};

} // namespace rvx::counter
