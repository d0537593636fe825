#include "timing/shared_caches.h"

#include "timing/memory_timer.h"

namespace rvx::counter {

unsigned instance_of(const MemoryModel &model, unsigned level, unsigned hart, unsigned cores_per_cluster) {
  using enum description::Sharing;
  const description::Sharing sharing = level < model.cache_levels ? model.caches[level].sharing : Device;
  return sharing == Private ? hart : sharing == Cluster ? hart / cores_per_cluster : 0;
}

std::vector<Cache *> SharedCaches::levels_of(unsigned hart) {
  std::vector<Cache *> levels(model_.cache_levels);
  for (unsigned level = first_shared_; level < levels.size(); ++level)
    levels[level] =
        &caches_.try_emplace({level, instance_of(model_, level, hart, cores_per_cluster_)}, model_.caches[level])
             .first->second;
  return levels;
}

void SharedCaches::replay(SharedRequest request, double weight, std::span<Cache *const> levels,
                          SharedOutcome &outcome) {
  const uint64_t address = uint64_t{request.granule} * description::least_line_bytes;
  const Location location{address, pages_.renumbered(address)};
  const unsigned assumed = request.level + 1;
  const unsigned level = (request.is_write_back ? write_back : fetch)(levels, first_shared_, location);
  if (level == assumed)
    return;
  auto &lines = request.is_write_back ? outcome.traffic.write_backs : outcome.traffic.fetches;
  weight = std::min(weight, lines[assumed]);
  lines[assumed] -= weight;
  lines[level] += weight;
  // A line that another hart has just fetched saves bandwidth, but no time: both wait for it to arrive.
  if (request.is_waited_for && latency_of(model_, level) > latency_of(model_, assumed))
    outcome.waits[level] += weight * (latency_of(model_, level) - latency_of(model_, assumed));
}

std::vector<SharedOutcome> SharedCaches::replay(std::span<const HartCaches *const> harts) {
  std::vector<SharedOutcome> outcomes;
  size_t longest = 0;
  for (const HartCaches *hart : harts) {
    outcomes.push_back({hart->traffic});
    longest = std::max(longest, hart->log.size());
  }
  if (harts.size() == 1)
    return outcomes;

  std::vector<std::vector<Cache *>> levels;
  std::vector<double> late_weights;
  for (unsigned hart = 0; hart < harts.size(); ++hart) {
    levels.push_back(levels_of(hart));
    // The log's second half, in which the caches are warm, also stands for the requests that were not logged.
    const size_t logged = harts[hart]->log.size(), late = std::max<size_t>(logged - logged / 2, 1);
    late_weights.push_back(1 + static_cast<double>(harts[hart]->shared_requests - logged) / static_cast<double>(late));
  }
  for (size_t turn = 0; turn < longest; ++turn)
    for (unsigned hart = 0; hart < harts.size(); ++hart)
      if (const auto &log = harts[hart]->log; turn < log.size())
        replay(log[turn], turn < log.size() / 2 ? 1 : late_weights[hart], levels[hart], outcomes[hart]);
  for (auto &[place, cache] : caches_)
    cache.reset();
  pages_.reset();
  return outcomes;
}

} // namespace rvx::counter
