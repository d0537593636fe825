// Where allocations lie in the host's address space, which with paging is where kernels see them too.
#pragma once

#include "memory/physical_memory.h"
#include "shared_addresses.h"

#include <atomic>
#include <bitset>
#include <deque>

namespace rvx::kmd::ring {

/// A process may have only some 65,000 mappings, so small allocations cannot each have their own. Instead each segment
/// of the device's memory is mapped many times, and neighbours in memory get their addresses from different views.
class HostAddresses {
  static constexpr uint64_t segment_pages = 1024, largest_small_pages = 64;

  struct View {
    SharedAddresses mapping;
    std::byte *start = nullptr;
    std::bitset<segment_pages + largest_small_pages> used;
  };

public:
  /// The fewest unused bytes on either side of an allocation.
  static constexpr uint64_t least_guard_bytes = 16 * page_bytes;

  /// Owns the addresses of one allocation.
  class Range {
  public:
    Range(HostAddresses &addresses, const Pages &pages);
    Range(const Range &) = delete;
    ~Range();

    std::byte *start() const { return start_; }

  private:
    friend class HostAddresses;
    HostAddresses &addresses_;
    std::byte *start_ = nullptr;
    SharedAddresses own_mapping_;
    View *view_ = nullptr;
    uint64_t first_page_ = 0, pages_ = 0; ///< in the view
  };

  HostAddresses(const Aperture &aperture, const AddressLayout &layout) : aperture_(aperture), layout_(layout) {}

private:
  std::byte *map_between_guards(const std::vector<Extent> &extents, SharedAddresses &mapping);
  void place_in_view(Extent extent, Range &range);

  const Aperture &aperture_;
  const AddressLayout layout_;
  std::atomic<uint64_t> mappings_made_ = 0;
  std::mutex mutex_;
  uint64_t next_view_ = 0;
  std::map<uint64_t, std::deque<View>> views_; ///< by segment
};

} // namespace rvx::kmd::ring
