#pragma once

#include "rvx_protocol.h"

#include <algorithm>

namespace rvx::kmd {

/// Turns the device's `time` into the host's. The two drift, so each command corrects the offset: it cannot have
/// started before it was submitted, nor ended after it was seen to.
class DeviceClock {
public:
  void reset(uint64_t timer_hz, uint64_t ticks, uint64_t host_ns) {
    ns_per_tick_ = 1e9 / static_cast<double>(timer_hz);
    origin_ticks_ = ticks;
    origin_ns_ = host_ns;
  }

  rvx_time_span convert(rvx_time_span ticks, uint64_t submitted_ns, uint64_t seen_ns) {
    const uint64_t earliest = std::min(std::max(submitted_ns, last_end_ns_), seen_ns);
    origin_ns_ += submitted_ns - std::min(submitted_ns, to_host(ticks.start));
    origin_ns_ -= std::max(seen_ns, to_host(ticks.end)) - seen_ns;
    const rvx_time_span span = convert_within(ticks, {earliest, seen_ns});
    last_end_ns_ = span.end;
    return span;
  }

  rvx_time_span convert_within(rvx_time_span ticks, rvx_time_span bounds_ns) const {
    const uint64_t start = std::clamp(to_host(ticks.start), bounds_ns.start, bounds_ns.end);
    return {start, std::clamp(to_host(ticks.end), start, bounds_ns.end)};
  }

private:
  uint64_t to_host(uint64_t ticks) const {
    const double ns = static_cast<double>(ticks - std::min(ticks, origin_ticks_)) * ns_per_tick_;
    return origin_ns_ + static_cast<uint64_t>(std::min(ns, 0x1p62));
  }

  double ns_per_tick_ = 1;
  uint64_t origin_ticks_ = 0, origin_ns_ = 0, last_end_ns_ = 0;
};

} // namespace rvx::kmd
