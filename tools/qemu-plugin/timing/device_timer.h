// The whole device's time for a launch, from what each hart did.
#pragma once

#include "timing/hart_timer.h"
#include "timing/shared_caches.h"

namespace rvx::counter {

class DeviceTimer {
public:
  /// `file` must outlive the timer, and the timer those that it makes.
  DeviceTimer(const TimingFile &file, unsigned harts, unsigned cores_per_cluster);

  std::unique_ptr<HartTimer> make_hart_timer() const;

  /// `harts` are those that took part, from hart 0 on. Each has ended the launch.
  rvxLaunchTiming combine(std::span<const HartTimer *const> harts);

private:
  using Shares = std::array<double, RVX_BOUND_COUNT>;

  rvxBound bound_of(unsigned level) const;
  double own_cycles(const HartTimer &hart, const SharedOutcome &outcome, Shares &shares) const;
  std::pair<double, unsigned> busiest_level(std::span<const SharedOutcome> outcomes) const;
  void count_traffic(std::span<const SharedOutcome> outcomes, rvxLaunchTiming &timing) const;

  const description::CostTable &costs_;
  const unsigned reported_levels_, harts_, cores_per_cluster_;
  const MemoryModel memory_;
  SharedCaches shared_caches_;
};

} // namespace rvx::counter
