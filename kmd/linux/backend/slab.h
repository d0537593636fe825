// The card's memory as the host sees it. Kernels see an allocation at the host's address for it.
#pragma once

#include "card_file.h"
#include "shared_addresses.h"

#include <deque>
#include <map>
#include <optional>

namespace rvx::kmd::accel {

/// A buffer of the kernel driver, divided into equal slots that lie between unmapped addresses. A process may have only
/// some 65,000 mappings, so slots do not each have their own. Instead the buffer is mapped a few times, and slots that
/// are neighbours in memory get their addresses from different views. Thread-safe.
class Slab {
public:
  Slab(std::shared_ptr<CardFile> file, uint64_t slot_bytes, uint64_t slots);

  const CardFile &file() const { return *file_; }
  uint32_t handle() const { return *memory_.handle; }
  uint64_t offset(uint64_t slot) const { return slot * slot_bytes_; }
  std::byte *host(uint64_t slot) const { return first_view_ + slot % views_ * view_stride_ + offset(slot); }

  /// A zeroed slot, if one is free.
  std::optional<uint64_t> take();
  void give(uint64_t slot);

private:
  const std::shared_ptr<CardFile> file_;
  const uint64_t slot_bytes_, slots_, views_;
  const CardFile::Memory memory_;
  SharedAddresses addresses_;
  std::byte *first_view_ = nullptr;
  uint64_t view_stride_ = 0;

  std::mutex mutex_;
  uint64_t never_used_ = 0;    ///< the slots from here on
  std::deque<uint64_t> freed_; ///< oldest first, which keeps a freed address unused for a while
};

/// Owns one slot.
class Allocation {
public:
  Allocation(std::shared_ptr<Slab> slab, uint64_t slot) : slab_(std::move(slab)), slot_(slot) {}
  Allocation(const Allocation &) = delete;
  ~Allocation() { slab_->give(slot_); }

  std::byte *host() const { return slab_->host(slot_); }

  /// Lets the kernels of `file` see `bytes` from `offset` on. `flags` are the driver's.
  void bind(CardFile &file, uint64_t address, uint64_t offset, uint64_t bytes, uint32_t flags) const {
    file.bind({slab_->handle(), flags, slab_->offset(slot_) + offset, bytes, address}, slab_->file());
  }

private:
  const std::shared_ptr<Slab> slab_;
  const uint64_t slot_;
};

/// Gives a large allocation a slab of its own, and lets small ones of one size share. Thread-safe.
class Allocator {
public:
  explicit Allocator(std::shared_ptr<CardFile> file) : file_(std::move(file)) {}

  /// `bytes` are whole pages.
  std::shared_ptr<const Allocation> allocate(uint64_t bytes);

private:
  struct SizeClass {
    std::shared_ptr<Slab> current;           ///< kept though it be empty
    std::vector<std::weak_ptr<Slab>> others; ///< each goes with its last allocation
  };

  const std::shared_ptr<CardFile> file_;
  std::mutex mutex_;
  std::map<uint64_t, SizeClass> classes_; ///< by bytes
};

} // namespace rvx::kmd::accel
