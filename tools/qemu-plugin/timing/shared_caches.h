// What harts do to each other in the cache levels that they share. Their logs are replayed side by side, a request of
// each in turn, so the order in which the host really ran them plays no part.
#pragma once

#include "timing/hart_caches.h"

namespace rvx::counter {

/// How many requests the logs of all harts hold together. What a hart asks beyond its part is extrapolated.
inline constexpr size_t most_logged_requests = 1 << 20;

/// The instance of a level that a hart uses. Memory has one.
unsigned instance_of(const MemoryModel &model, unsigned level, unsigned hart, unsigned cores_per_cluster);

struct SharedOutcome {
  Traffic traffic;
  std::array<double, most_levels> waits{}; ///< more cycles, for lines that other harts had pushed out, by their level
};

class SharedCaches {
public:
  SharedCaches(const MemoryModel &model, unsigned cores_per_cluster)
      : model_(model), cores_per_cluster_(cores_per_cluster) {}

  /// An outcome for each hart.
  std::vector<SharedOutcome> replay(std::span<const HartCaches *const> harts);

private:
  std::vector<Cache *> levels_of(unsigned hart);
  void replay(SharedRequest request, double weight, std::span<Cache *const> levels, SharedOutcome &outcome);

  const MemoryModel &model_;
  const unsigned cores_per_cluster_, first_shared_ = first_shared_level(model_);
  std::map<std::pair<unsigned, unsigned>, Cache> caches_; ///< by level and instance
  PageNumbers pages_;
};

} // namespace rvx::counter
