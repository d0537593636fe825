// Device memory: one KMD context, and what is allocated in it.
#pragma once

#include "base/device.h"
#include "base/mutex.h"

#include <vector>

namespace rvx::umd {

/// Where some bytes are: in reach of the host, of a device, or of both.
struct Place {
  std::byte *host = nullptr;
  rvxContext context = nullptr;
  rvxAddress address = 0;

  static Place on_host(const void *pointer) { return {static_cast<std::byte *>(const_cast<void *>(pointer))}; }
  Place operator+(uint64_t offset) const { return {host ? host + offset : nullptr, context, address + offset}; }
};

ClResult<> copy_bytes(Place to, Place from, size_t size);

/// Owns a block of device memory, and keeps its KMD context alive.
class Allocation {
public:
  Allocation() = default;
  Allocation(std::shared_ptr<rvxContext_st> context, Place place, size_t size)
      : context_(std::move(context)), place_(place), size_(size) {}
  Allocation(Allocation &&) noexcept = default;
  Allocation &operator=(Allocation &&other) noexcept;
  ~Allocation();

  explicit operator bool() const { return context_ != nullptr; }
  const Place &place() const { return place_; }
  size_t size() const { return size_; }

private:
  std::shared_ptr<rvxContext_st> context_;
  Place place_;
  size_t size_ = 0;
};

/// What one OpenCL context has on one device.
class AddressSpace {
public:
  static ClResult<std::unique_ptr<AddressSpace>> create(const Device &device);

  /// An address space with the kernels that are loaded in this one, and none of its memory. A device has one mirror at
  /// a time, and it must end on the thread that made it.
  ClResult<std::unique_ptr<AddressSpace>> create_mirror() const;

  const Device &device() const { return device_; }
  const std::shared_ptr<rvxContext_st> &kmd() const { return context_; }

  /// `flags` are rvxMemFlags. If memory is short while the device has a mirror, this waits for the mirror to end.
  ClResult<Allocation> allocate(size_t size, unsigned flags);

  /// Memory for the length of one launch. Blocks that are given back are reused, which spares the harts a TLB flush.
  ClResult<Allocation> take_scratch(size_t size);
  void give_back(Allocation scratch);

  /// The device's one printf buffer, for the launch that has the device to itself. It is smaller if memory is short.
  ClResult<Allocation> take_printf_buffer();
  void give_back_printf_buffer(Allocation buffer);

private:
  AddressSpace(const Device &device, rvxContext context) : device_(device), context_(context, rvxContextDestroy) {}

  const Device &device_;
  std::unique_ptr<Lock> mirror_lock_; ///< only in a mirror; declared first, so that it is released after the memory
  std::shared_ptr<rvxContext_st> context_;
  Mutex mutex_;
  std::vector<Allocation> spare_scratch_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
