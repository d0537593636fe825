#include "memory/deferred_frees.h"

#include <algorithm>

namespace rvx::kmd::ring {
namespace {

constexpr size_t entries_per_doorbell = 64;
constexpr uint64_t flush_timeout = 5 * second;
constexpr std::chrono::microseconds flush_poll_interval{200};

bool are_done(const std::vector<DeferredFrees::Flush> &flushes) {
  return std::ranges::all_of(flushes, [](const auto &flush) { return flush.connection->has_flushed(flush.epoch); });
}

} // namespace

void DeferredFrees::release_after(std::vector<Flush> flushes, std::shared_ptr<const Allocation> allocation) {
  release_flushed();
  if (are_done(flushes))
    return;
  // The host gets its memory back now, however long the kernel runs.
  for (const Extent extent : allocation->pages().extents())
    allocation->pages().memory().aperture().discard(extent);
  std::unique_lock lock(mutex_);
  entries_.push_back({std::move(allocation), std::move(flushes)});
  const bool many_wait = entries_.size() % entries_per_doorbell == 0;
  lock.unlock();
  if (many_wait)
    ask_for_flushes();
}

bool DeferredFrees::release_flushed() {
  const std::lock_guard lock(mutex_);
  while (!entries_.empty() && are_done(entries_.front().flushes))
    entries_.pop_front();
  return entries_.empty();
}

void DeferredFrees::ask_for_flushes() {
  const std::lock_guard lock(mutex_);
  if (!entries_.empty())
    for (const Flush &flush : entries_.front().flushes)
      flush.connection->ring_doorbell();
}

void DeferredFrees::force_flushes() {
  for (const uint64_t deadline = now_ns() + flush_timeout; !release_flushed() && now_ns() < deadline;) {
    ask_for_flushes();
    std::this_thread::sleep_for(flush_poll_interval);
  }
}

} // namespace rvx::kmd::ring
