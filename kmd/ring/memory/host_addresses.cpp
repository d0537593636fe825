#include "memory/host_addresses.h"

#include <algorithm>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t mapping_guard_bytes = 2 * mib;
constexpr uint64_t view_rotation = 32;

// A TLB that is direct-mapped by page number thrashes on arrays whose distance is a multiple of its size. Steps of
// the golden ratio keep any run of allocations spread out, for each power of two up to this many entries.
constexpr uint64_t stagger_pages = 1024, stagger_step = 633;

} // namespace

HostAddresses::Range::Range(HostAddresses &addresses, const Pages &pages) : addresses_(addresses) {
  const std::vector<Extent> &extents = pages.extents();
  if (extents.size() == 1 && extents[0].bytes <= largest_small_pages * page_bytes)
    addresses.place_in_view(extents[0], *this);
  else
    start_ = addresses.map_between_guards(extents, own_mapping_);
}

HostAddresses::Range::~Range() {
  const std::lock_guard lock(addresses_.mutex_);
  for (uint64_t page = first_page_; page < first_page_ + pages_; ++page)
    view_->used.reset(page);
}

std::byte *HostAddresses::map_between_guards(const std::vector<Extent> &extents, SharedAddresses &mapping) {
  uint64_t bytes = 0;
  for (const Extent extent : extents)
    bytes += extent.bytes;
  mapping = reserve_shared_addresses(layout_,
                                     bytes + 2 * mapping_guard_bytes + stagger_pages * page_bytes + host_page_bytes());
  std::byte *start = mapping.get() + mapping_guard_bytes;
  const uint64_t page = reinterpret_cast<uintptr_t>(start) / page_bytes;
  start += (++mappings_made_ * stagger_step - page) % stagger_pages * page_bytes;
  start += (extents[0].offset - reinterpret_cast<uintptr_t>(start)) % host_page_bytes();

  std::byte *next = start;
  for (const Extent extent : extents) {
    aperture_.map(extent, next);
    next += extent.bytes;
  }
  return start;
}

void HostAddresses::place_in_view(Extent extent, Range &range) {
  const uint64_t segment = extent.offset / page_bytes / segment_pages;
  const uint64_t first = extent.offset / page_bytes % segment_pages, pages = extent.bytes / page_bytes;
  const auto has_room = [&](const View &view) {
    constexpr uint64_t guard = least_guard_bytes / page_bytes;
    for (uint64_t page = first - std::min(first, guard); page < std::min(first + pages + guard, view.used.size());
         ++page)
      if (view.used[page])
        return false;
    return true;
  };

  const std::lock_guard lock(mutex_);
  std::deque<View> &views = views_[segment];
  // Going round the views gives the first allocations a view each, and keeps a freed address unused for a while.
  const uint64_t next = next_view_++ % view_rotation;
  auto view = views.end();
  if (next < views.size())
    view = has_room(views[next]) ? views.begin() + static_cast<ptrdiff_t>(next) : std::ranges::find_if(views, has_room);
  if (view == views.end()) {
    View fresh;
    const uint64_t offset = segment * segment_pages * page_bytes;
    fresh.start = map_between_guards({{offset, std::min(fresh.used.size() * page_bytes, aperture_.bytes() - offset)}},
                                     fresh.mapping);
    views.push_back(std::move(fresh));
    view = views.end() - 1;
  }
  for (uint64_t page = first; page < first + pages; ++page)
    view->used.set(page);
  range.start_ = view->start + first * page_bytes;
  range.view_ = &*view;
  range.first_page_ = first;
  range.pages_ = pages;
}

} // namespace rvx::kmd::ring
