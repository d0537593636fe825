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

std::vector<Extent> ExtentAllocator::gather(uint64_t bytes, uint64_t alignment) {
  if (const std::optional<Extent> whole = take(bytes))
    return {*whole};
  std::vector<Extent> extents;
  for (auto free = by_size_.rbegin(); bytes > 0 && free != by_size_.rend(); ++free) {
    const auto [size, offset] = *free;
    const uint64_t start = (offset + alignment - 1) / alignment * alignment;
    const uint64_t end = (offset + size) / alignment * alignment;
    if (start < end)
      bytes -= extents.emplace_back(Extent{start, std::min(bytes, end - start)}).bytes;
  }
  if (bytes > 0)
    return {};
  for (const Extent extent : extents)
    cut_out(extent);
  return extents;
}

void ExtentAllocator::cut_out(Extent part) {
  const auto [offset, bytes] = *std::prev(by_offset_.upper_bound(part.offset));
  erase({offset, bytes});
  if (offset < part.offset)
    insert({offset, part.offset - offset});
  if (part.end() < offset + bytes)
    insert({part.end(), offset + bytes - part.end()});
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
