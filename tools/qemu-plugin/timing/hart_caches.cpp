#include "timing/hart_caches.h"

#include <utility>

namespace rvx::counter {

unsigned first_shared_level(const MemoryModel &model) {
  unsigned level = 1;
  while (level < model.cache_levels && model.caches[level].sharing == description::Sharing::Private)
    ++level;
  return level;
}

HartCaches::HartCaches(const MemoryModel &model, unsigned first_level_sharers)
    : line_shift_(std::countr_zero(model.caches[0].line_bytes)), first_shared_(first_shared_level(model)),
      prefetches_(model.prefetch_lines != 0) {
  for (description::Cache shape : std::span(model.caches, model.cache_levels)) {
    shape.bytes /= caches_.empty() ? first_level_sharers : 1;
    caches_.emplace_back(shape);
  }
  for (Cache &cache : caches_)
    levels_.push_back(&cache);
}

void HartCaches::reset(size_t log_limit) {
  for (Cache &cache : caches_)
    cache.reset();
  pages_.reset();
  last_line_ = UINT64_MAX;
  streams_ = {};
  next_to_replace_ = shared_requests = 0;
  transfers.clear();
  traffic = {};
  log.clear();
  log_limit_ = first_shared_ < caches_.size() ? log_limit : 0;
}

[[gnu::flatten]] void HartCaches::miss(Location location, bool waits, uint32_t instruction) {
  Transfer transfer{instruction, static_cast<uint8_t>(fetch(levels_, 1, location)), false};
  if (prefetches_)
    follow_stream(location.address >> line_shift_, transfer);
  record(transfer, location.address, waits && !transfer.is_prefetched());
}

void HartCaches::dirty(Location location, uint32_t instruction) {
  record({instruction, static_cast<uint8_t>(write_back(levels_, 1, location)), true}, location.address, false);
}

/// A miss within two lines of a stream's last continues that stream, upwards or downwards. Any other starts one in the
/// next entry that has not grown since its last turn.
unsigned HartCaches::find_stream(uint64_t line) {
  constexpr uint32_t reach = 2;
  uint32_t may_be_near = 0;
  for (const uint32_t low : low_lines_)
    may_be_near |= static_cast<uint32_t>(line) - low + reach <= 2 * reach;
  for (unsigned index = 0; may_be_near && index < stream_count; ++index)
    if (Stream &stream = streams_[index];
        line - stream.line + reach <= uint64_t{2} * reach && line != stream.line && stream.length != 0) {
      stream.has_grown = true;
      return index;
    }
  for (;;)
    if (const unsigned index = next_to_replace_++ % stream_count; !std::exchange(streams_[index].has_grown, false)) {
      streams_[index].length = 0;
      return index;
    }
}

void HartCaches::follow_stream(uint64_t line, Transfer &transfer) {
  transfer.stream = find_stream(line);
  transfer.position = streams_[transfer.stream].length++;
  low_lines_[transfer.stream] = streams_[transfer.stream].line = line;
}

void HartCaches::record(const Transfer &transfer, uint64_t address, bool waits) {
  transfers.push_back(transfer);
  ++(transfer.is_write_back ? traffic.write_backs : traffic.fetches)[transfer.level];
  if (transfer.level >= first_shared_ && shared_requests++ < log_limit_)
    log.push_back({address / description::least_line_bytes, transfer.level - 1U, transfer.is_write_back, waits});
}

} // namespace rvx::counter
