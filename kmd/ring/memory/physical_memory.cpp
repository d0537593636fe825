#include "memory/physical_memory.h"

#include "error.h"

namespace rvx::kmd::ring {

Pages::~Pages() {
  if (!extents_.empty())
    memory_->release(extents_);
}

uint64_t Pages::physical() const { return memory_->physical(extents_.front().offset); }

std::byte *Pages::host() const { return memory_->aperture().at(extents_.front().offset); }

void Pages::clear() const {
  for (const Extent extent : extents_) {
    memory_->aperture().clear(extent);
    if (memory_->remote())
      memory_->remote()->post_clear(extent);
  }
}

std::vector<Extent> Pages::extents_of(Extent range) const {
  std::vector<Extent> parts;
  uint64_t passed = 0;
  for (const Extent extent : extents_) {
    const uint64_t start = std::max(passed, range.offset), end = std::min(passed + extent.bytes, range.end());
    if (start < end)
      parts.push_back({extent.offset + start - passed, end - start});
    passed += extent.bytes;
  }
  return parts;
}

void Pages::publish() const {
  for (const Extent extent : extents_)
    memory_->publish(memory_->aperture().at(extent.offset), extent.bytes);
}

void Pages::fetch() const {
  if (RemoteMemory *remote = memory_->remote())
    for (const Extent extent : extents_)
      remote->read(memory_->aperture().at(extent.offset), extent);
}

PhysicalMemory::PhysicalMemory(const Aperture &aperture, uint64_t physical_base, uint64_t reserved_bytes,
                               RemoteMemory *remote)
    : aperture_(aperture), physical_base_(physical_base), remote_(remote) {
  const Extent heap{reserved_bytes, (aperture.bytes() - reserved_bytes) / page_bytes * page_bytes};
  free_pages_are_zero_ = !remote && aperture.discard(heap);
  free_.give(heap);
}

void PhysicalMemory::publish(const void *in_aperture, uint64_t bytes) const {
  const auto *start = static_cast<const std::byte *>(in_aperture);
  if (remote_)
    remote_->post_write({static_cast<uint64_t>(start - aperture_.at(0)), bytes}, start);
}

Pages PhysicalMemory::allocate_contiguous(uint64_t bytes) {
  std::unique_lock lock(mutex_);
  const auto extent = free_.take(round_up(bytes, page_bytes));
  lock.unlock();
  return hand_out(extent ? std::vector{*extent} : std::vector<Extent>(), bytes);
}

Pages PhysicalMemory::allocate_scattered(uint64_t bytes) {
  std::unique_lock lock(mutex_);
  auto extents = free_.gather(round_up(bytes, page_bytes), host_page_bytes()); // so that the host can map them in a row
  lock.unlock();
  return hand_out(std::move(extents), bytes);
}

uint64_t PhysicalMemory::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return free_.free_bytes();
}

Pages PhysicalMemory::hand_out(std::vector<Extent> extents, uint64_t bytes) {
  if (extents.empty())
    throw Error(RVX_ERROR_OUT_OF_MEMORY, "the device has no room for " + std::to_string(bytes) + " more bytes");
  Pages pages(*this, std::move(extents));
  if (!free_pages_are_zero_)
    pages.clear();
  return pages;
}

void PhysicalMemory::release(const std::vector<Extent> &extents) {
  if (free_pages_are_zero_)
    for (const Extent extent : extents)
      aperture_.clear(extent);
  const std::lock_guard lock(mutex_);
  for (const Extent extent : extents)
    free_.give(extent);
}

} // namespace rvx::kmd::ring
