#pragma once

#include <cstdint>
#include <map>

namespace rvx::umd {

/// For each byte of a buffer, the devices whose copy is up to date. It works by ranges because devices may write to
/// different sub-buffers at the same time.
class Residency {
public:
  using DeviceSet = uint64_t;
  static constexpr size_t max_devices = 64;

  Residency(size_t size, DeviceSet holders) : ranges_{{0, holders}, {size, 0}} {}

  /// Replaces the holders of each part of [begin, end) by `change(part_begin, part_end, holders)`.
  template <typename Change>
  void update(size_t begin, size_t end, Change change) {
    const auto first = split(begin), last = split(end);
    for (auto part = first; part != last; ++part)
      part->second = change(part->first, std::next(part)->first, part->second);
    auto part = first == ranges_.begin() ? first : std::prev(first);
    while (part->first < end) {
      const auto next = std::next(part);
      if (next->second == part->second && std::next(next) != ranges_.end())
        ranges_.erase(next);
      else
        part = next;
    }
  }

  size_t range_count() const { return ranges_.size() - 1; }

private:
  using Ranges = std::map<size_t, DeviceSet>;

  Ranges::iterator split(size_t at) {
    const auto after = ranges_.upper_bound(at);
    return ranges_.try_emplace(after, at, std::prev(after)->second);
  }

  Ranges ranges_; ///< by start; the last entry only marks the end
};

} // namespace rvx::umd
