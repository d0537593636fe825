#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace rvx::kmd {

struct Extent {
  uint64_t offset = 0, bytes = 0;
  uint64_t end() const { return offset + bytes; }
};

/// Keeps the free parts of a range. Each operation takes O(log n) for each extent that it handles.
class ExtentAllocator {
public:
  /// From the smallest free extent that is large enough.
  std::optional<Extent> take(uint64_t bytes);

  /// `bytes` in as few extents as can be, or none if fewer are free. If there are several, each starts at a multiple of
  /// `alignment`, and each but the last ends at one.
  std::vector<Extent> gather(uint64_t bytes, uint64_t alignment = 1);

  /// Frees an extent, or adds it to the range.
  void give(Extent extent);

  uint64_t free_bytes() const { return free_bytes_; }

private:
  void cut_out(Extent part);
  void insert(Extent extent);
  void erase(Extent extent);

  std::map<uint64_t, uint64_t> by_offset_;
  std::set<std::pair<uint64_t, uint64_t>> by_size_;
  uint64_t free_bytes_ = 0;
};

} // namespace rvx::kmd
