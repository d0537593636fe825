#include "timing/pipeline.h"

namespace rvx::counter {
namespace {

// A snapshot is the slots that are taken, pairs of a register or pipe and its time, a separator, and the window's
// retirements from the youngest back. It leaves out the times that have passed.
constexpr char32_t first_pipe = register_count, separator = first_pipe + description::most_pipes;

} // namespace

Pipeline::Pipeline(const description::CostTable &costs, uint32_t slower_hits)
    : width_(std::max(costs.issue_width, 1U)), mispredict_penalty_(costs.mispredict_penalty), slower_hits_(slower_hits),
      retirements_(costs.window) {}

void Pipeline::reset() {
  cycle_ = slots_ = oldest_ = last_retirement_ = 0;
  ready_.fill(0);
  pipe_free_.fill(0);
  std::ranges::fill(retirements_, 0);
}

void Pipeline::simplify(description::Cost &cost, uint32_t issue_width) {
  const auto never_binds = [&](description::PipeUse use) {
    return use.cycles == 1 && static_cast<uint32_t>(std::popcount(use.pipes)) >= issue_width;
  };
  std::fill(std::remove_if(cost.uses.begin(), cost.uses.end(), never_binds), cost.uses.end(), description::PipeUse{});
}

/// An access that has to wait for room among the misses in flight keeps later ones out of its pipe.
void Pipeline::hold_pipe(const Operation &operation, uint64_t until) {
  const uint32_t pipes = operation.cost.uses[0].pipes;
  if (pipes == 0)
    take_slots(until, 0);
  for (uint32_t left = pipes; left != 0; left &= left - 1)
    pipe_free_[std::countr_zero(left)] = std::max(pipe_free_[std::countr_zero(left)], until);
}

uint64_t Pipeline::drained() const {
  return std::max({progress(), cycle_ + (slots_ != 0), std::ranges::max(ready_), std::ranges::max(pipe_free_)});
}

void Pipeline::save(Snapshot &snapshot) const {
  snapshot.assign(1, slots_);
  const auto add = [&](std::span<const uint64_t> times, char32_t first) {
    for (char32_t i = 0; i < times.size(); ++i)
      if (times[i] > cycle_)
        snapshot.append({static_cast<char32_t>(first + i), static_cast<char32_t>(times[i] - cycle_)});
  };
  add(ready_, 0);
  add(pipe_free_, first_pipe);
  snapshot += separator;
  for (size_t count = 0, index = oldest_; count < retirements_.size(); ++count) {
    index = (index == 0 ? retirements_.size() : index) - 1;
    if (retirements_[index] <= cycle_)
      break;
    snapshot += static_cast<char32_t>(retirements_[index] - cycle_);
  }
}

void Pipeline::restore(const Snapshot &snapshot, uint64_t cycle) {
  reset();
  cycle_ = cycle;
  slots_ = snapshot[0];
  size_t at = 1;
  for (; snapshot[at] != separator; at += 2)
    (snapshot[at] < first_pipe ? ready_[snapshot[at]] : pipe_free_[snapshot[at] - first_pipe]) =
        cycle + snapshot[at + 1];
  for (size_t index = retirements_.size(); ++at < snapshot.size();)
    retirements_[--index] = cycle + snapshot[at];
  last_retirement_ = is_in_order() ? 0 : retirements_.back();
}

} // namespace rvx::counter
