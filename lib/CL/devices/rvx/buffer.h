// The storage of buffers, images and SVM allocations.
#pragma once

#include "context.h"
#include "residency.h"

#include <atomic>

namespace rvx::umd {

enum class Access { Read, Write };

/// Memory with a copy on each device that has used it. Content moves between copies when a command runs, not when it
/// is enqueued, so any order of execution is right. An SVM allocation has one copy that all devices see.
class Buffer {
public:
  /// `flags` are rvxMemFlags. The first copy is made on the given device.
  static ClResult<std::shared_ptr<Buffer>> create(Context &context, size_t device_index, size_t size,
                                                  unsigned flags = 0);
  static ClResult<std::shared_ptr<Buffer>> create_svm(Context &context, size_t size);

  size_t size() const { return size_; }

  /// Takes the content from `host` when it is first needed, as late as a device that shares the host's memory would.
  void fill_on_first_use(const void *host);

  /// Where a device's copy is, up to date or not.
  ClResult<Place> place_on(size_t device_index);

  /// Brings a range of a device's copy up to date, and returns its start. Writing outdates the other copies.
  ClResult<Place> acquire(size_t device_index, size_t offset, size_t size, Access access);

  /// Whether the host sees one of the copies at `pointer`.
  bool is_mapped_at(const void *pointer);

private:
  Buffer(Context &context, size_t size, unsigned flags);
  ClResult<> allocate_copy(size_t device_index);
  ClResult<> migrate(size_t device_index, size_t offset, size_t size, Access access);

  const std::shared_ptr<Context> context_;
  const size_t size_;
  const unsigned flags_;
  /// There will only ever be one copy, `home_`, and it is filled, so there is nothing to lock or track.
  std::atomic<bool> settled_ = false;
  bool one_copy_ = false;
  size_t home_ = 0;

  std::mutex mutex_;
  std::vector<Allocation> copies_;
  Residency residency_;
  const void *first_content_ = nullptr;
};

/// What a cl_mem's device pointer points at. The offset is not 0 where it lies inside other memory, such as SVM.
struct MemoryView {
  std::shared_ptr<Buffer> buffer;
  size_t offset = 0;

  static MemoryView &of(const pocl_mem_identifier *id) { return *static_cast<MemoryView *>(id->mem_ptr); }
  /// For a sub-buffer, that of its parent.
  static MemoryView &of(cl_mem memory, cl_device_id device);

  ClResult<Place> acquire(size_t device_index, size_t start, size_t size, Access access) const {
    return buffer->acquire(device_index, offset + start, size, access);
  }
};

/// PoCL's operations on memory objects.
cl_int create_memory_object(cl_device_id device, cl_mem memory, void *host_pointer);
cl_int view_buffer_as_image(cl_device_id device, cl_mem image);
void free_memory_object(cl_device_id device, cl_mem memory);

} // namespace rvx::umd
