#include "fusion/record.h"

#include "base/settings.h"
#include "fusion/costs.h"

namespace rvx::umd {
namespace {

/// The limit on guesses bounds the waiting, over all runs, of a program whose launches come in no fixed order.
constexpr size_t max_guessed_merges = 4, max_merges = 64;

} // namespace

KernelRecord::KernelRecord(const Kernel &kernel)
    : is_kept_(settings().fusion == options::Fusion::Auto),
      key_(compiler::kernel_key(kernel.program.device().target, kernel.program.compiled(), kernel.info.name)),
      record_(is_kept_ ? compiler::load_fusion_record(key_) : compiler::FusionRecord()),
      was_promising_(record_.is_promising), is_promising_(was_promising_) {}

void KernelRecord::note_promising() {
  if (is_promising_.exchange(true))
    return;
  const Lock lock(mutex_);
  record_.is_promising = true;
  store();
}

void KernelRecord::count_meeting(const Grid &grid) {
  // These only steer a guess, so an update that two queues make at once may be lost.
  const uint64_t meetings = meetings_.load(std::memory_order_relaxed) + 1;
  const uint64_t missed_ns =
      missed_ns_.load(std::memory_order_relaxed) + costs::launch_ns +
      grid.group_count() * grid.items_per_group() * costs::guessed_bytes_per_item * costs::byte_ns;
  meetings_.store(meetings, std::memory_order_relaxed);
  missed_ns_.store(missed_ns, std::memory_order_relaxed);
  if (!is_promising_.load(std::memory_order_relaxed) &&
      (meetings >= costs::memorable_chances || missed_ns * costs::expected_reuse >= costs::compile_base_ns))
    note_promising();
}

bool KernelRecord::is_overdue() const { return missed_ns_.load(std::memory_order_relaxed) >= costs::compile_base_ns; }

bool KernelRecord::expects(const std::string &merge_key) const {
  const Lock lock(mutex_);
  return record_.merges.size() < max_guessed_merges || std::ranges::count(record_.merges, merge_key) != 0;
}

void KernelRecord::note_wanted(const std::string &merge_key) {
  const Lock lock(mutex_);
  if (std::ranges::count(record_.merges, merge_key) != 0)
    return;
  record_.merges.push_back(merge_key);
  store();
}

void KernelRecord::store() {
  if (!is_kept_)
    return;
  // Another process may have added to the record since it was read.
  compiler::FusionRecord merged = compiler::load_fusion_record(key_);
  merged.is_promising |= record_.is_promising;
  for (const std::string &merge_key : record_.merges)
    if (std::ranges::count(merged.merges, merge_key) == 0)
      merged.merges.push_back(merge_key);
  if (merged.merges.size() > max_merges)
    merged.merges.erase(merged.merges.begin(), merged.merges.end() - max_merges);
  record_ = merged;
  compiler::store_fusion_record(key_, std::move(merged));
}

} // namespace rvx::umd
