// A core's pipeline: when each instruction issues, given the issue width, the pipes and the registers that it needs.
#pragma once

#include "timing/decode.h"

#include <string>
#include <vector>

namespace rvx::counter {

/// What followed an instruction.
enum class Outcome : uint8_t { Next, Taken, Mispredicted };

/// What misses do to the instruction that caused them.
struct MissDelay {
  uint64_t accepted = 0; ///< when the last of its requests could be made
  uint64_t arrived = 0;  ///< when the last of its lines came
};

class Pipeline {
public:
  /// `slower_hits` is how much longer than the cost table says a load takes that hits the first cache level.
  Pipeline(const description::CostTable &costs, uint32_t slower_hits);

  void reset();

  /// Leaves out the uses of pipes that can never hold an instruction up, since there is one for each issue slot.
  static void simplify(description::Cost &cost, uint32_t issue_width);

  /// Returns the cycle in which the instruction issues. finish() must follow.
  uint64_t start(const Operation &operation) {
    uint64_t issue = slots_ != 0 && slots_ + operation.cost.micro_ops > width_ ? cycle_ + 1 : cycle_;
    uint64_t operands = std::max({ready_[operation.reads[0]], ready_[operation.reads[1]], ready_[operation.reads[2]]});
    for (uint32_t left = operation.vector_reads; left != 0; left &= left - 1)
      operands = std::max(operands, ready_[first_vector_register + std::countr_zero(left)]);
    return is_in_order() ? start_in_order(operation, std::max(issue, operands))
                         : start_out_of_order(operation, issue, operands);
  }

  void finish(const Operation &operation, uint64_t issue, MissDelay delay = {}) {
    uint64_t done = issue + operation.cost.latency;
    if (operation.is_load)
      done = std::max(done + slower_hits_, delay.arrived);
    if (delay.accepted > issue) [[unlikely]]
      hold_pipe(operation, delay.accepted);
    ready_[operation.write] = done;
    ready_[0] = 0;
    for (uint32_t left = operation.vector_writes; left != 0; left &= left - 1)
      ready_[first_vector_register + std::countr_zero(left)] = done;
    if (!is_in_order()) {
      retirements_[oldest_] = last_retirement_ = std::max({last_retirement_, done, delay.accepted});
      oldest_ = oldest_ + 1 == retirements_.size() ? 0 : oldest_ + 1;
    }
  }

  /// For a branch or jump that issued in this cycle. Nothing issues together with one that is taken.
  void redirect(Outcome outcome, uint64_t issue) {
    if (outcome == Outcome::Taken)
      slots_ = width_;
    else if (outcome == Outcome::Mispredicted)
      take_slots(issue + 1 + mispredict_penalty_, 0);
  }

  /// No instruction issues, or enters the window, before this cycle any more.
  uint64_t cycle() const { return cycle_; }

  /// The cycle that the instructions so far have brought the hart to.
  uint64_t progress() const { return std::max(cycle_, last_retirement_); }

  /// The cycle in which all that has been started is done.
  uint64_t drained() const;

  /// All that can still affect an instruction, counted from cycle(). Pipelines with equal snapshots behave alike.
  using Snapshot = std::u32string;
  void save(Snapshot &snapshot) const;
  void restore(const Snapshot &snapshot, uint64_t cycle);

private:
  bool is_in_order() const { return retirements_.empty(); }

  void take_slots(uint64_t cycle, uint32_t count) {
    slots_ = (cycle > cycle_ ? 0 : slots_) + count;
    cycle_ = std::max(cycle_, cycle);
  }

  /// Of those that are free by `cycle`, the first; otherwise the one that is free soonest.
  uint64_t &choose_pipe(uint32_t pipes, uint64_t cycle) {
    uint64_t *best = &pipe_free_[std::countr_zero(pipes)];
    for (uint32_t left = pipes & (pipes - 1); left != 0 && *best > cycle; left &= left - 1)
      if (uint64_t *other = &pipe_free_[std::countr_zero(left)]; *other < *best)
        best = other;
    return *best;
  }

  [[gnu::always_inline]] uint64_t start_in_order(const Operation &operation, uint64_t issue) {
    const auto &uses = operation.cost.uses;
    uint64_t *chosen[std::tuple_size_v<decltype(operation.cost.uses)>];
    size_t count = 0;
    for (; count < uses.size() && uses[count].pipes != 0; ++count) {
      chosen[count] = &choose_pipe(uses[count].pipes, issue);
      issue = std::max(issue, *chosen[count]);
    }
    for (size_t i = 0; i < count; ++i)
      *chosen[i] = issue + uses[i].cycles;
    take_slots(issue, operation.cost.micro_ops);
    return issue;
  }

  /// A pipe's time is booked when the instruction enters the window, and not when its operands are ready. So a waiting
  /// instruction holds no later one up, and yet no pipe does more in the long run than it can.
  [[gnu::always_inline]] uint64_t start_out_of_order(const Operation &operation, uint64_t dispatch, uint64_t operands) {
    dispatch = std::max(dispatch, retirements_[oldest_]);
    take_slots(dispatch, operation.cost.micro_ops);
    uint64_t issue = std::max(dispatch, operands);
    for (const description::PipeUse use : operation.cost.uses) {
      if (use.pipes == 0)
        break;
      uint64_t &free = choose_pipe(use.pipes, dispatch);
      free = std::max(free, dispatch);
      issue = std::max(issue, free);
      free += use.cycles;
    }
    return issue;
  }

  void hold_pipe(const Operation &operation, uint64_t until);

  const uint32_t width_, mispredict_penalty_, slower_hits_;
  uint64_t cycle_ = 0;
  uint32_t slots_ = 0; ///< taken in this cycle
  std::array<uint64_t, register_count> ready_{};
  std::array<uint64_t, description::most_pipes> pipe_free_{};
  std::vector<uint64_t> retirements_; ///< of the instructions in the window, as a ring; empty for an in-order core
  size_t oldest_ = 0;
  uint64_t last_retirement_ = 0;
};

} // namespace rvx::counter
