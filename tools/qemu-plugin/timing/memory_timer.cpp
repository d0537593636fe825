#include "timing/memory_timer.h"

#include <cmath>

namespace rvx::counter {

uint32_t latency_of(const MemoryModel &model, unsigned level) {
  return level < model.cache_levels ? model.caches[level].latency : model.latency;
}

double cycles_per_line(const MemoryModel &model, unsigned level) {
  return model.caches[level - 1].line_bytes /
         (level < model.cache_levels ? model.caches[level].bytes_per_cycle : model.bytes_per_cycle);
}

MemoryTimer::MemoryTimer(const MemoryModel &model)
    : lead_(std::min({model.prefetch_lines, model.misses_in_flight, description::most_misses_in_flight})),
      arrivals_(std::max(model.misses_in_flight, 1U)) {
  for (unsigned level = 1; level <= model.cache_levels; ++level) {
    latency_[level] = latency_of(model, level);
    line_time_[level] = std::llround(cycles_per_line(model, level) * (1 << fraction_bits));
  }
}

void MemoryTimer::reset() {
  waits = level_free_ = {};
  std::ranges::fill(arrivals_, 0);
  soonest_ = 0;
}

/// The prefetcher asked for a stream's line when the hart was `lead_` lines behind it, or when it saw the stream. Since
/// we look back like this, it never fetches a line that goes unused.
uint64_t MemoryTimer::request_cycle(const Transfer &transfer, uint64_t cycle) {
  uint64_t *const reached = reached_[transfer.stream];
  reached[transfer.position % remembered_lines] = cycle;
  if (!transfer.is_prefetched())
    return cycle;
  const uint32_t trigger = std::max(transfer.position, lead_ + 1) - lead_;
  return std::min(cycle, reached[trigger % remembered_lines]);
}

/// Returns the cycle by which the bandwidth of each level on the way has allowed it.
uint64_t MemoryTimer::move_line(unsigned last_level, uint64_t cycle) {
  uint64_t end = 0;
  for (unsigned level = 1; level <= last_level; ++level) {
    level_free_[level] = std::max(level_free_[level], cycle << fraction_bits) + line_time_[level];
    end = std::max(end, level_free_[level]);
  }
  return end >> fraction_bits;
}

/// A line from a near level may overtake those from a far one, and then makes room before them.
void MemoryTimer::replace_soonest(uint64_t arrival) {
  size_t at = soonest_;
  soonest_ = soonest_ + 1 == arrivals_.size() ? 0 : soonest_ + 1;
  for (size_t before = 0; at != soonest_; at = before) {
    before = (at == 0 ? arrivals_.size() : at) - 1;
    if (arrivals_[before] <= arrival)
      break;
    arrivals_[at] = arrivals_[before];
  }
  arrivals_[at] = arrival;
}

[[gnu::flatten]] void MemoryTimer::time(const Transfer &transfer, uint64_t cycle, bool is_load, MissDelay &delay) {
  if (transfer.is_write_back) {
    // Nothing waits for it, so it only takes bandwidth from the lines that follow.
    for (unsigned level = 1; level <= transfer.level; ++level)
      level_free_[level] += line_time_[level];
    return;
  }
  const uint64_t start = std::max(request_cycle(transfer, cycle), arrivals_[soonest_]);
  const uint64_t arrival = std::max(start + latency_[transfer.level], move_line(transfer.level, start));
  replace_soonest(arrival);

  const uint64_t waited = std::max(cycle, is_load ? delay.arrived : delay.accepted);
  waits[transfer.level] += std::max(is_load ? arrival : start, waited) - waited;
  delay = {std::max(delay.accepted, start), std::max(delay.arrived, arrival)};
}

uint64_t MemoryTimer::drained() const {
  return std::max(std::ranges::max(arrivals_), std::ranges::max(level_free_) >> fraction_bits);
}

} // namespace rvx::counter
