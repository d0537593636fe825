// How long one hart's misses take: each level's latency and bandwidth, the misses in flight, and the prefetcher's lead.
#pragma once

#include "timing/hart_caches.h"
#include "timing/pipeline.h"

namespace rvx::counter {

/// From a load to its use, if this level has the line.
uint32_t latency_of(const MemoryModel &model, unsigned level);

/// For how many cycles a line on its way to the level before keeps this level busy.
double cycles_per_line(const MemoryModel &model, unsigned level);

class MemoryTimer {
public:
  explicit MemoryTimer(const MemoryModel &model);

  void reset();

  /// Times a transfer of an instruction that issues in `cycle`, and adds what it does to that instruction to `delay`.
  void time(const Transfer &transfer, uint64_t cycle, bool is_load, MissDelay &delay);

  /// The cycle in which the last line has been moved.
  uint64_t drained() const;

  /// How long instructions would have waited for each level if they had not overlapped.
  std::array<uint64_t, most_levels> waits{};

private:
  /// A line may take a level less than a cycle, so these times are in fractions of one.
  static constexpr unsigned fraction_bits = 10;
  static constexpr size_t remembered_lines = 2 * description::most_misses_in_flight;

  uint64_t request_cycle(const Transfer &transfer, uint64_t cycle);
  void replace_soonest(uint64_t arrival);
  uint64_t move_line(unsigned last_level, uint64_t cycle);

  const uint32_t lead_; ///< in lines
  std::array<uint64_t, most_levels> latency_{}, line_time_{}, level_free_{};
  std::vector<uint64_t> arrivals_; ///< of the misses in flight, as a sorted ring
  size_t soonest_ = 0;
  uint64_t reached_[stream_count][remembered_lines]{}; ///< when the hart came to each stream's latest lines
};

} // namespace rvx::counter
