#include "timing/hart_caches.h"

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
  misses_ = shared_requests = 0;
  transfers.clear();
  traffic = {};
  log.clear();
  log_limit_ = first_shared_ < caches_.size() ? log_limit : 0;
}

void HartCaches::miss(Location location, bool waits, uint32_t instruction) {
  Transfer transfer{instruction, static_cast<uint8_t>(fetch(levels_, 1, location)), false};
  if (prefetches_)
    follow_stream(location.address >> line_shift_, transfer);
  record(transfer, location.address, waits && !transfer.is_prefetched());
}

/// A miss within two lines of a stream's last continues that stream, upwards or downwards. Any other replaces the
/// stream that has been idle longest.
void HartCaches::follow_stream(uint64_t line, Transfer &transfer) {
  constexpr uint64_t reach = 2;
  Stream *stream = std::ranges::find_if(streams_, [&](const Stream &each) {
    return line - each.line + reach <= 2 * reach && line != each.line && each.length != 0;
  });
  if (stream == streams_.end())
    *(stream = std::ranges::min_element(streams_, {}, &Stream::last_use)) = {};
  transfer.stream = stream - streams_.begin();
  transfer.position = stream->length;
  *stream = {line, ++misses_, stream->length + 1};
}

void HartCaches::record(const Transfer &transfer, uint64_t address, bool waits) {
  transfers.push_back(transfer);
  ++(transfer.is_write_back ? traffic.write_backs : traffic.fetches)[transfer.level];
  if (transfer.level >= first_shared_ && shared_requests++ < log_limit_)
    log.push_back({address / description::least_line_bytes, transfer.level - 1U, transfer.is_write_back, waits});
}

} // namespace rvx::counter
