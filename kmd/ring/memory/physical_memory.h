#pragma once

#include "memory/aperture.h"
#include "memory/remote_memory.h"

#include <mutex>
#include <utility>

namespace rvx::kmd::ring {

class PhysicalMemory;

/// Owns pages of a device's memory.
class Pages {
public:
  Pages() = default;
  Pages(PhysicalMemory &memory, std::vector<Extent> extents) : memory_(&memory), extents_(std::move(extents)) {}
  Pages(Pages &&other) noexcept : memory_(other.memory_), extents_(std::exchange(other.extents_, {})) {}
  Pages &operator=(Pages &&other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(extents_, other.extents_);
    return *this;
  }
  ~Pages();

  const std::vector<Extent> &extents() const { return extents_; }
  PhysicalMemory &memory() const { return *memory_; }

  // Of the first extent.
  uint64_t physical() const;
  std::byte *host() const;

  /// Zeroes the pages, and gives them back to the host until they are next touched.
  void clear() const;

  /// The parts of the device's memory that hold this range of the pages.
  std::vector<Extent> extents_of(Extent range) const;

  // If the aperture is only a shadow, these copy all the pages from it to the device, and back.
  void publish() const;
  void fetch() const;

private:
  PhysicalMemory *memory_ = nullptr;
  std::vector<Extent> extents_;
};

/// Hands out the zeroed pages that follow the firmware. Thread-safe.
class PhysicalMemory {
public:
  PhysicalMemory(const Aperture &aperture, uint64_t physical_base, uint64_t reserved_bytes,
                 RemoteMemory *remote = nullptr);

  Pages allocate_contiguous(uint64_t bytes);
  Pages allocate_scattered(uint64_t bytes);
  uint64_t free_bytes() const;

  const Aperture &aperture() const { return aperture_; }
  /// Null if the aperture is the device's memory itself.
  RemoteMemory *remote() const { return remote_; }
  /// Must follow each write to the aperture that the device is to see.
  void publish(const void *in_aperture, uint64_t bytes) const;

  uint64_t physical(uint64_t offset) const { return physical_base_ + offset; }

  template <typename T>
  T *at_physical(uint64_t address) const {
    return aperture_.at<T>(address - physical_base_);
  }

private:
  friend class Pages;
  Pages hand_out(std::vector<Extent> extents, uint64_t bytes);
  void release(const std::vector<Extent> &extents);

  const Aperture &aperture_;
  const uint64_t physical_base_;
  RemoteMemory *const remote_;
  bool free_pages_are_zero_;
  mutable std::mutex mutex_;
  ExtentAllocator free_;
};

} // namespace rvx::kmd::ring
