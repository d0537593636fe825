#include "extent_allocator.h"

#include <algorithm>

namespace rvx::kmd {

std::optional<Extent> ExtentAllocator::take(uint64_t bytes) {
  const auto fit = by_size_.lower_bound({bytes, 0});
  if (fit == by_size_.end())
    return {};
  const Extent found{fit->second, fit->first};
  erase(found);
  if (found.bytes > bytes)
    insert({found.offset + bytes, found.bytes - bytes});
  return Extent{found.offset, bytes};
}

std::vector<Extent> ExtentAllocator::gather(uint64_t bytes) {
  std::vector<Extent> extents;
  if (bytes > free_bytes_)
    return extents;
  for (; bytes > 0; bytes -= extents.back().bytes)
    extents.push_back(*take(std::min(bytes, by_size_.rbegin()->first)));
  return extents;
}

void ExtentAllocator::give(Extent extent) {
  if (const auto next = by_offset_.find(extent.end()); next != by_offset_.end()) {
    extent.bytes += next->second;
    erase({next->first, next->second});
  }
  if (auto previous = by_offset_.lower_bound(extent.offset); previous != by_offset_.begin()) {
    --previous;
    if (const Extent before{previous->first, previous->second}; before.end() == extent.offset) {
      erase(before);
      extent = {before.offset, before.bytes + extent.bytes};
    }
  }
  insert(extent);
}

void ExtentAllocator::insert(Extent extent) {
  by_offset_.emplace(extent.offset, extent.bytes);
  by_size_.emplace(extent.bytes, extent.offset);
  free_bytes_ += extent.bytes;
}

void ExtentAllocator::erase(Extent extent) {
  by_offset_.erase(extent.offset);
  by_size_.erase({extent.bytes, extent.offset});
  free_bytes_ -= extent.bytes;
}

} // namespace rvx::kmd
