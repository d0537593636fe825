// Which level has a line. Time plays no part here: memory_timer.h adds it.
#pragma once

#include "rvx/counter/timing_file.h"

#include <cstdlib>
#include <memory>
#include <unordered_map>
#include <vector>

namespace rvx::counter {

/// The caches are the levels from 0 on, and memory is the level after the last of them.
inline constexpr size_t most_levels = description::most_cache_levels + 1;

/// The model as the counter runs it. A device without caches keeps the one line that it fetched last.
MemoryModel with_a_first_level(MemoryModel model);

/// Where a buffer lies changes from run to run, and must not decide which lines compete for a set. So the pages get
/// numbers of our own as they are touched, and neighbours get neighbouring numbers.
class PageNumbers {
public:
  /// The address with its page's number in the place of the page.
  uint64_t renumbered(uint64_t address) {
    const uint64_t page = address >> RVX_PAGE_SHIFT;
    Recent &recent = recent_[page % recent_.size()];
    if (recent.page != page) [[unlikely]]
      recent = {page, number_of(page)};
    return recent.number << RVX_PAGE_SHIFT | address % RVX_PAGE_BYTES;
  }

  void reset();

private:
  struct Recent {
    uint64_t page = UINT64_MAX, number = 0;
  };

  uint32_t number_of(uint64_t page);

  std::array<Recent, 4096> recent_;
  std::unordered_map<uint64_t, uint32_t> numbers_;
};

struct Location {
  uint64_t address, renumbered;
};

/// A set-associative cache that replaces the line that was used least recently.
class Cache {
public:
  explicit Cache(const description::Cache &shape);

  enum class Found { Nothing, Clean, Dirty };

  /// Says how the line was, and leaves it in the cache.
  [[gnu::always_inline]] Found touch(Location location, bool dirties) {
    const uint64_t line = location.renumbered >> line_shift_, set = set_mask_ ? line & set_mask_ : line % sets_;
    const uint64_t tag = ((location.address >> line_shift_) + 1) << 1;
    uint64_t &newest = tags_[set * ways_];
    if ((newest & ~dirty) != tag)
      return move_to_front(set, tag, dirties);
    const Found found = newest & dirty ? Found::Dirty : Found::Clean;
    newest |= dirties;
    return found;
  }

  void reset();

private:
  static constexpr uint64_t dirty = 1;

  struct Free {
    void operator()(void *memory) const { std::free(memory); }
  };

  Found move_to_front(uint64_t set, uint64_t tag, bool dirties);

  unsigned line_shift_, ways_;
  uint64_t sets_, set_mask_; ///< the mask is 0 unless the sets are a power of two
  /// Each set from its newest line to its oldest; 0 for none. The host gives memory only to the sets that are used.
  std::unique_ptr<uint64_t[], Free> tags_;
  std::vector<uint32_t> used_sets_;
};

/// Fetches a line that the levels before `first` lack, and returns the level that has it.
unsigned fetch(std::span<Cache *const> levels, unsigned first, Location location);

/// A line is written back once for each time that it becomes dirty, so that is when we count it. Returns the last level
/// that gets to see the write.
unsigned write_back(std::span<Cache *const> levels, unsigned first, Location location);

} // namespace rvx::counter
