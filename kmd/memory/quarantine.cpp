#include "memory/quarantine.h"

#include <algorithm>

namespace rvx::kmd {
namespace {

constexpr size_t inmates_per_doorbell = 64;
constexpr uint64_t flush_patience = 5 * second;

bool are_done(const std::vector<Quarantine::Flush> &flushes) {
  return std::ranges::all_of(flushes, [](const auto &flush) { return flush.link->has_flushed(flush.epoch); });
}

} // namespace

void Quarantine::admit(std::shared_ptr<const Allocation> allocation, std::vector<Flush> flushes, bool discard_content) {
  release_flushed();
  if (are_done(flushes))
    return;
  // The host gets its memory back now, however long the kernel runs.
  if (discard_content)
    for (const Extent extent : allocation->pages().extents())
      allocation->pages().memory().window().discard(extent);
  std::unique_lock lock(mutex_);
  inmates_.push_back({std::move(allocation), std::move(flushes)});
  const bool crowded = inmates_.size() % inmates_per_doorbell == 0;
  lock.unlock();
  if (crowded)
    ask_for_flushes();
}

bool Quarantine::release_flushed() {
  const std::lock_guard lock(mutex_);
  while (!inmates_.empty() && are_done(inmates_.front().flushes))
    inmates_.pop_front();
  return inmates_.empty();
}

void Quarantine::ask_for_flushes() {
  const std::lock_guard lock(mutex_);
  if (!inmates_.empty())
    for (const Flush &flush : inmates_.front().flushes)
      flush.link->ring();
}

void Quarantine::force_flushes() {
  for (const uint64_t deadline = now_ns() + flush_patience; !release_flushed() && now_ns() < deadline;) {
    ask_for_flushes();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

} // namespace rvx::kmd
