#include "fusion/plan_cache.h"

namespace rvx::umd {
namespace {

/// A plan that none of this many sequences has used is dropped.
constexpr uint64_t max_idle_lookups = 64;

} // namespace

const Sequence &PlanCache::planned(Sequence &sequence) {
  ++lookups_;
  const auto known = std::ranges::find(entries_, sequence, &Entry::sequence);
  if (known != entries_.end()) {
    known->last_used = lookups_;
    entries_.splice(entries_.begin(), entries_, known);
    return known->sequence;
  }
  while (!entries_.empty() && lookups_ - entries_.back().last_used > max_idle_lookups)
    entries_.pop_back();

  sequence.make_plan(may_reorder_);
  // A plan is kept only when its sequence comes again, so those that come once take no memory and evict nothing.
  if (const uint64_t fingerprint = sequence.fingerprint(); std::ranges::count(seen_once_, fingerprint) == 0) {
    std::shift_right(seen_once_.begin(), seen_once_.end(), 1);
    seen_once_.front() = fingerprint;
    return sequence;
  }
  return keep(std::move(sequence));
}

const Sequence &PlanCache::keep(Sequence sequence) {
  if (entries_.size() == max_plans)
    entries_.pop_back();
  entries_.push_front({std::move(sequence), lookups_});
  return entries_.front().sequence;
}

} // namespace rvx::umd
