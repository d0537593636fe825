#include "timing/timeline.h"

namespace rvx::counter {
namespace {

constexpr int64_t states_on_credit = 256;

/// Code that has just missed a cache is likely to miss again before a state has paid for itself.
constexpr size_t instructions_after_a_miss = 128;

} // namespace

Timeline::Timeline(const description::CostTable &costs, uint32_t slower_hits, View view)
    : view_(view), pipeline_(costs, slower_hits), state_price_(8 * (48 + costs.window / 4)),
      table_(size_t{1} << table_bits) {}

void Timeline::reset() {
  pipeline_.reset();
  state_ = no_state;
  credit_ = states_on_credit * state_price_;
  since_last_miss_ = 0;
}

void Timeline::simulate(DecodedBlock &block, size_t count, Outcome outcome, uint64_t *cycles,
                        std::span<const Transfer> transfers, MemoryTimer *memory) {
  auto transfer = transfers.begin();
  uint64_t progress = pipeline_.progress();
  for (size_t i = 0; i < count; ++i) {
    const Operation &operation = block.operations[i];
    const uint64_t issue = pipeline_.start(operation);
    MissDelay delay;
    for (; transfer != transfers.end() && transfer->instruction == i; ++transfer)
      memory->time(*transfer, issue, operation.is_load, delay);
    pipeline_.finish(operation, issue, delay);
    if (i + 1 == count)
      pipeline_.redirect(outcome, issue);
    cycles[i] += pipeline_.progress() - progress;
    progress = pipeline_.progress();
  }
}

void Timeline::run(DecodedBlock &block, size_t count, Outcome outcome, std::span<const Transfer> transfers,
                   MemoryTimer &memory) {
  leave_state();
  since_last_miss_ = 0;
  simulate(block, count, outcome, block.cycles[view_].data(), transfers, &memory);
}

void Timeline::run_unremembered(DecodedBlock &block, Outcome outcome) {
  const size_t count = block.operations.size();
  if (std::max(transitions_, states_.size()) >= table_.size() / 2)
    forget();
  credit_ = std::min(credit_, 16 * states_on_credit * state_price_);
  if (state_ == no_state && since_last_miss_ >= instructions_after_a_miss && credit_ >= 16 * state_price_) {
    enter_state();
    if (follow(block, outcome))
      return;
  }
  if (state_ != no_state && credit_ > 0)
    return learn(block, outcome);
  leave_state();
  simulate(block, count, outcome, block.cycles[view_].data());
  since_last_miss_ += count;
  credit_ += static_cast<int64_t>(count);
}

void Timeline::learn(DecodedBlock &block, Outcome outcome) {
  Transition transition{.block = &block, .key = key_of(outcome), .first_share = static_cast<uint32_t>(shares_.size())};
  const uint64_t start = cycle_;
  leave_state();
  shares_.resize(shares_.size() + block.operations.size());
  simulate(block, block.operations.size(), outcome, &shares_[transition.first_share]);
  enter_state();
  transition.next_state = state_;
  transition.cycles = cycle_ - start;
  transition.runs = 1;
  unsettled_.push_back(&(find(block, transition.key) = transition));
  ++transitions_;
}

void Timeline::enter_state() {
  pipeline_.save(scratch_);
  const auto [entry, is_new] = state_numbers_.try_emplace(scratch_, states_.size());
  if (is_new)
    states_.push_back(&entry->first);
  state_ = entry->second;
  cycle_ = pipeline_.cycle();
  credit_ -= state_price_;
}

void Timeline::leave_state() {
  if (state_ != no_state)
    pipeline_.restore(*states_[state_], cycle_);
  state_ = no_state;
}

const Pipeline &Timeline::pipeline() {
  leave_state();
  return pipeline_;
}

void Timeline::settle() {
  for (Transition *transition : unsettled_) {
    std::vector<uint64_t> &cycles = transition->block->cycles[view_];
    for (size_t i = 0; i < cycles.size(); ++i)
      cycles[i] += transition->runs * shares_[transition->first_share + i];
    transition->runs = 0;
  }
  unsettled_.clear();
}

void Timeline::forget() {
  leave_state();
  settle();
  state_numbers_.clear();
  states_.clear();
  shares_.clear();
  std::ranges::fill(table_, Transition{});
  transitions_ = 0;
}

} // namespace rvx::counter
