#include "timing/caches.h"

#include <new>

namespace rvx::counter {

MemoryModel with_a_first_level(MemoryModel model) {
  if (model.cache_levels == 0) {
    model.cache_levels = 1;
    model.caches[0] = {.bytes = description::Cache{}.line_bytes, .ways = 1};
  }
  return model;
}

uint32_t PageNumbers::number_of(uint64_t page) {
  if (const auto known = numbers_.find(page); known != numbers_.end())
    return known->second;
  const auto before = numbers_.find(page - 1), after = numbers_.find(page + 1);
  const uint32_t number = before != numbers_.end()  ? before->second + 1
                          : after != numbers_.end() ? after->second - 1
                                                    : static_cast<uint32_t>(numbers_.size());
  return numbers_[page] = number;
}

void PageNumbers::reset() {
  for (const auto &[page, number] : numbers_)
    recent_[page % recent_.size()] = {};
  numbers_ = decltype(numbers_)();
}

Cache::Cache(const description::Cache &shape)
    : line_shift_(std::countr_zero(shape.line_bytes)), ways_(shape.ways),
      sets_(std::max<uint64_t>(shape.bytes / shape.line_bytes / shape.ways, 1)),
      set_mask_(std::has_single_bit(sets_) ? sets_ - 1 : 0),
      tags_(static_cast<uint64_t *>(std::calloc(sets_ * ways_, sizeof(uint64_t)))) {
  if (!tags_)
    throw std::bad_alloc();
}

Cache::Found Cache::move_to_front(uint64_t set, uint64_t tag, bool dirties) {
  uint64_t *const lines = &tags_[set * ways_];
  if (lines[0] == 0)
    used_sets_.push_back(set);
  uint64_t moved = lines[0];
  for (unsigned way = 1; way < ways_ && moved != 0 && (moved & ~dirty) != tag; ++way)
    std::swap(moved, lines[way]);
  const Found found = (moved & ~dirty) != tag ? Found::Nothing : moved & dirty ? Found::Dirty : Found::Clean;
  lines[0] = tag | (dirties || found == Found::Dirty);
  return found;
}

void Cache::reset() {
  for (const uint64_t set : used_sets_)
    std::fill_n(&tags_[set * ways_], ways_, 0);
  used_sets_.clear();
}

[[gnu::flatten]] unsigned fetch(std::span<Cache *const> levels, unsigned first, Location location) {
  while (first < levels.size() && levels[first]->touch(location, false) == Cache::Found::Nothing)
    ++first;
  return first;
}

unsigned write_back(std::span<Cache *const> levels, unsigned first, Location location) {
  while (first < levels.size() && levels[first]->touch(location, true) != Cache::Found::Dirty)
    ++first;
  return first;
}

} // namespace rvx::counter
