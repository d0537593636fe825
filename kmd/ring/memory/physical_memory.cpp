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
  for (const Extent extent : extents_)
    memory_->aperture().clear(extent);
}

PhysicalMemory::PhysicalMemory(const Aperture &aperture, uint64_t physical_base, uint64_t reserved_bytes)
    : aperture_(aperture), physical_base_(physical_base) {
  const Extent heap{reserved_bytes, (aperture.bytes() - reserved_bytes) / page_bytes * page_bytes};
  free_pages_are_zero_ = aperture.discard(heap);
  free_.give(heap);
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
