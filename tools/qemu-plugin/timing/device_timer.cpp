#include "timing/device_timer.h"

#include <cmath>
#include <numeric>

namespace rvx::counter {
namespace {

template <typename Numbers>
double sum(const Numbers &numbers, size_t first = 0) {
  return std::accumulate(numbers.begin() + static_cast<ptrdiff_t>(first), numbers.end(), 0.0);
}

/// While they are counted, the harts take the chunks in turn. On the device each chunk goes to the hart that is free
/// first, so they are dealt again by their modelled times. `stretches` has a factor for each hart's chunks.
double slowest_hart(std::span<const HartTimer *const> harts, View view, std::span<const double> stretches) {
  std::vector<double> busy_until(harts.size());
  size_t rounds = 0;
  for (const HartTimer *hart : harts)
    rounds = std::max(rounds, hart->summary().chunk_ends.size());
  for (size_t round = 0; round < rounds; ++round)
    for (size_t hart = 0; hart < harts.size(); ++hart)
      if (const std::vector<Cycles> &ends = harts[hart]->summary().chunk_ends; round < ends.size())
        *std::ranges::min_element(busy_until) +=
            stretches[hart] * static_cast<double>(ends[round][view] - (round == 0 ? 0 : ends[round - 1][view]));
  return std::ranges::max(busy_until);
}

} // namespace

DeviceTimer::DeviceTimer(const TimingFile &file, unsigned harts, unsigned cores_per_cluster)
    : costs_(file.costs), reported_levels_(file.memory.cache_levels), harts_(harts),
      cores_per_cluster_(cores_per_cluster), memory_(with_a_first_level(file.memory)),
      shared_caches_(memory_, cores_per_cluster) {}

std::unique_ptr<HartTimer> DeviceTimer::make_hart_timer() const {
  const unsigned instances = instance_of(memory_, 0, harts_ - 1, cores_per_cluster_) + 1;
  return std::make_unique<HartTimer>(costs_, memory_, harts_ / instances);
}

rvxBound DeviceTimer::bound_of(unsigned level) const {
  return level < memory_.cache_levels ? static_cast<rvxBound>(RVX_BOUND_CACHE + level) : RVX_BOUND_MEMORY;
}

/// A hart's cycles once the other harts have had their part of the shared caches. Adds what they go to to `shares`.
double DeviceTimer::own_cycles(const HartTimer &hart, const SharedOutcome &outcome, Shares &shares) const {
  const HartSummary &summary = hart.summary();
  const auto alone = static_cast<double>(summary.chunk_ends.back()[Real]);
  const double compute = std::min(alone, static_cast<double>(summary.chunk_ends.back()[Perfect]));
  const double branches =
      std::min(alone - compute, static_cast<double>(summary.mispredicted_branches * costs_.mispredict_penalty));
  const double stalls = alone - compute - branches, waits = sum(summary.waits);
  shares[summary.compute_bound] += compute + (waits == 0 ? stalls : 0);
  shares[RVX_BOUND_BRANCHES] += branches;

  double latencies = 0;
  for (unsigned level = 0; level <= memory_.cache_levels; ++level) {
    shares[bound_of(level)] +=
        stalls * static_cast<double>(summary.waits[level]) / std::max(waits, 1.0) + outcome.waits[level];
    latencies += outcome.traffic.fetches[level] * latency_of(memory_, level);
  }
  // However well its misses overlap, only so many are in flight at once.
  const double waited = alone + sum(outcome.waits), cycles = std::max(waited, latencies / memory_.misses_in_flight);
  shares[RVX_BOUND_MEMORY] += cycles - waited;
  return cycles;
}

/// For how long the busiest instance of any level moves lines, and that level.
std::pair<double, unsigned> DeviceTimer::busiest_level(std::span<const SharedOutcome> outcomes) const {
  std::pair<double, unsigned> busiest;
  for (unsigned level = 1; level <= memory_.cache_levels; ++level) {
    std::vector<double> lines(outcomes.size());
    for (unsigned hart = 0; hart < outcomes.size(); ++hart)
      lines[instance_of(memory_, level, hart, cores_per_cluster_)] +=
          sum(outcomes[hart].traffic.fetches, level) + sum(outcomes[hart].traffic.write_backs, level);
    busiest = std::max(busiest, {std::ranges::max(lines) * cycles_per_line(memory_, level), level});
  }
  return busiest;
}

void DeviceTimer::count_traffic(std::span<const SharedOutcome> outcomes, rvxLaunchTiming &timing) const {
  const unsigned memory = memory_.cache_levels, line_bytes = memory_.caches[memory - 1].line_bytes;
  for (const SharedOutcome &outcome : outcomes) {
    for (unsigned level = 0; level < reported_levels_; ++level)
      timing.cache_misses[level] += std::llround(sum(outcome.traffic.fetches, level + 1));
    timing.memory_bytes_read += std::llround(outcome.traffic.fetches[memory]) * line_bytes;
    timing.memory_bytes_written += std::llround(outcome.traffic.write_backs[memory]) * line_bytes;
  }
}

rvxLaunchTiming DeviceTimer::combine(std::span<const HartTimer *const> harts) {
  std::vector<const HartCaches *> caches;
  for (const HartTimer *hart : harts)
    caches.push_back(&hart->caches());
  const std::vector<SharedOutcome> outcomes = shared_caches_.replay(caches);

  rvxLaunchTiming timing{.harts = harts.size()};
  count_traffic(outcomes, timing);
  Shares shares{};
  std::vector<double> stretches;
  for (size_t hart = 0; hart < harts.size(); ++hart) {
    const HartSummary &summary = harts[hart]->summary();
    const uint64_t alone = summary.chunk_ends.back()[Real];
    stretches.push_back(own_cycles(*harts[hart], outcomes[hart], shares) / std::max(static_cast<double>(alone), 1.0));
    timing.hart_cycles += alone;
    timing.operations += summary.operations;
    timing.float_operations += summary.float_operations;
    timing.mispredicted_branches += summary.mispredicted_branches;
  }

  const double compute = slowest_hart(harts, Perfect, std::vector<double>(harts.size(), 1));
  double cycles = std::max(compute, slowest_hart(harts, Real, stretches));
  // A level that is busy for nearly all of the launch is what bounds it, whatever the harts do meanwhile.
  constexpr double saturated = 0.9;
  if (const auto [busy, level] = busiest_level(outcomes); busy > saturated * cycles) {
    cycles = std::max(cycles, busy);
    shares = {};
    shares[bound_of(level)] = 1;
  }
  timing.compute_cycles = std::llround(compute);
  timing.cycles = std::llround(cycles);
  timing.bound = std::ranges::max_element(shares) - shares.begin();
  uint64_t left = timing.cycles;
  for (size_t bound = 0; bound < shares.size(); ++bound)
    if (bound != timing.bound)
      left -= timing.cycles_by_bound[bound] =
          static_cast<uint64_t>(cycles * shares[bound] / std::max(sum(shares), 1.0));
  timing.cycles_by_bound[timing.bound] = left;
  return timing;
}

} // namespace rvx::counter
