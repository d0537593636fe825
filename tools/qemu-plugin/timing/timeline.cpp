#include "timing/timeline.h"

namespace rvx::counter {
namespace {

constexpr unsigned table_bits = 14;

// Credit, in states: what a launch starts with, the most that can be saved, and what it takes to try remembering again.
constexpr int64_t first_credit = 1024, most_credit = 8192, credit_to_retry = 64;

size_t shares_of(const Stretch &stretch) { return stretch.end - stretch.first + stretch.stops; }

} // namespace

Timeline::Timeline(const description::CostTable &costs, uint32_t slower_hits, View view, bool remembers)
    : view_(view), state_price_(8 * (48 + costs.window / 4)), remembers_(remembers), pipeline_(costs, slower_hits),
      table_(size_t{1} << table_bits) {}

void Timeline::reset() {
  pipeline_.reset();
  state_ = no_state;
  cycle_ = 0;
  credit_ = first_credit * state_price_;
}

/// `cycles` starts with the stretch's first instruction.
[[gnu::flatten]] void Timeline::simulate(const DecodedBlock &block, const Stretch &stretch, uint64_t *cycles) {
  uint64_t progress = pipeline_.progress(), issue = cycle_ + stretch.issue;
  const auto charge = [&](size_t i) {
    cycles[i - stretch.first] += pipeline_.progress() - progress;
    progress = pipeline_.progress();
  };
  size_t i = stretch.first;
  if (stretch.resumes) {
    pipeline_.finish(block.operations[i], issue, {cycle_ + stretch.accepted, cycle_ + stretch.arrived});
    charge(i++);
  }
  for (; i < stretch.end; charge(i++))
    pipeline_.finish(block.operations[i], issue = pipeline_.start(block.operations[i]));
  if (stretch.stops) {
    issue_ = pipeline_.start(block.operations[i]) - pipeline_.cycle();
    charge(i);
  } else if (stretch.outcome != Outcome::Next) {
    pipeline_.redirect(stretch.outcome, issue);
    charge(i - 1);
  }
  cycle_ = pipeline_.cycle();
}

void Timeline::run_whole(DecodedBlock &block, Outcome outcome) {
  advance(block, {.end = block.size, .outcome = outcome});
}

void Timeline::run(DecodedBlock &block, size_t count, Outcome outcome, std::span<const Transfer> transfers,
                   MemoryTimer &memory) {
  Stretch stretch;
  for (auto transfer = transfers.begin(); transfer != transfers.end() && transfer->instruction < count;) {
    const uint16_t index = stretch.end = transfer->instruction;
    stretch.stops = true;
    advance(block, stretch);

    const Operation &operation = block.operations[index];
    const uint64_t issue = cycle_ + issue_;
    MissDelay delay;
    for (; transfer != transfers.end() && transfer->instruction == index; ++transfer)
      memory.time(*transfer, issue, operation.is_load, delay);
    // Delays that change nothing are left out, so that more stretches are alike.
    const bool arrives_late = operation.is_load && delay.arrived > issue + operation.cost.latency;
    stretch = {.first = index,
               .resumes = true,
               .issue = issue_,
               .accepted = delay.accepted > issue ? static_cast<uint32_t>(delay.accepted - cycle_) : 0,
               .arrived = arrives_late ? static_cast<uint32_t>(delay.arrived - cycle_) : 0};
  }
  stretch.end = count;
  stretch.outcome = outcome;
  advance(block, stretch);
}

/// The transition, or the empty entry where it belongs.
inline Transition &Timeline::find(const DecodedBlock &block, const Stretch &stretch) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const Stretch::Words words = stretch.words();
  const uint64_t mixed =
      (reinterpret_cast<uintptr_t>(&block) + words[0] * 3 + words[1] * 257) * golden_ratio + words[2];
  for (size_t index = (mixed ^ mixed >> 32) * golden_ratio >> (64 - table_bits);; ++index) {
    Transition &entry = table_[index % (size_t{1} << table_bits)];
    if (!entry.block || (entry.block == &block && entry.stretch == stretch))
      return entry;
  }
}

[[gnu::always_inline]] inline void Timeline::advance(DecodedBlock &block, Stretch stretch) {
  if (state_ == no_state)
    return advance_anew(block, stretch);
  stretch.state = state_;
  Transition *next = last_->likely_next;
  if (!next || next->block != &block || next->stretch != stretch)
    next = last_->likely_next = &find(block, stretch);
  if (!next->block)
    return advance_anew(block, stretch);
  follow(*next);
  issue_ = next->issue;
}

void Timeline::advance_anew(DecodedBlock &block, Stretch stretch) {
  if (std::max(transitions_, states_.size()) >= table_.size() / 2)
    forget();
  credit_ = std::min(credit_, most_credit * state_price_);
  if (state_ == no_state && credit_ >= credit_to_retry * state_price_ && remembers_)
    enter_state();
  if (state_ == no_state || credit_ <= 0) {
    leave_state();
    simulate(block, stretch, block.cycles[view_].data() + stretch.first);
    credit_ += stretch.end - stretch.first;
    return;
  }
  stretch.state = state_;
  Transition &transition = find(block, stretch);
  if (!transition.block)
    learn(block, stretch, transition);
  follow(transition);
  issue_ = transition.issue;
}

/// Fills in the transition, for follow() to take.
void Timeline::learn(DecodedBlock &block, const Stretch &stretch, Transition &transition) {
  const uint64_t start = cycle_;
  const size_t first_share = shares_.size();
  leave_state();
  shares_.resize(first_share + shares_of(stretch));
  simulate(block, stretch, shares_.data() + first_share);
  enter_state();
  transition = {
      &block, stretch, state_, static_cast<uint32_t>(cycle_ - start), issue_, static_cast<uint32_t>(first_share)};
  cycle_ = start;
  ++transitions_;
}

void Timeline::enter_state() {
  pipeline_.save(scratch_);
  const auto [entry, is_new] = state_numbers_.try_emplace(scratch_, states_.size());
  if (is_new)
    states_.push_back(&entry->first);
  state_ = entry->second;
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

void Timeline::keep_unsettled(Transition &transition) { unsettled_.push_back(&transition); }

void Timeline::settle() {
  for (Transition *transition : unsettled_) {
    uint64_t *cycles = transition->block->cycles[view_].data() + transition->stretch.first;
    for (size_t i = 0; i < shares_of(transition->stretch); ++i)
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
