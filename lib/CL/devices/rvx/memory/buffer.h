// The storage of buffers, images and SVM allocations.
#pragma once

#include "memory/context.h"
#include "memory/residency.h"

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

  /// A command of the queue with this id, which is not 0, names the buffer.
  void note_use_by(uint64_t queue_id);
  /// The application can no longer reach the buffer: only commands that are already enqueued will use it.
  void note_released() { is_released_.store(true, std::memory_order_release); }
  /// Whether nothing can see the content any more but the commands that this queue already has.
  bool is_left_to(uint64_t queue_id) const;

private:
  Buffer(Context &context, size_t size, unsigned flags);
  ClResult<> allocate_copy(size_t device_index) REQUIRES(mutex_);
  ClResult<> migrate(size_t device_index, size_t offset, size_t size, Access access) REQUIRES(mutex_);

  static constexpr uint64_t no_queue = 0, several_queues = UINT64_MAX;

  const std::shared_ptr<Context> context_;
  const size_t size_;
  const unsigned flags_;

  // Set when the buffer is made.
  size_t home_index_ = 0; ///< the device of the first copy
  Place home_;            ///< where that copy is
  bool has_one_copy_ = false;

  /// It has one copy for good, and that is filled, so there is nothing to lock or track.
  std::atomic<bool> is_always_current_ = false;
  std::atomic<bool> is_released_ = false;
  std::atomic<uint64_t> user_queue_ = no_queue;

  Mutex mutex_;
  std::vector<Allocation> copies_ GUARDED_BY(mutex_);
  Residency residency_ GUARDED_BY(mutex_);
  const void *first_content_ GUARDED_BY(mutex_) = nullptr;
};

/// The storage of one buffer or image. The offset is not 0 where it lies inside other memory, such as SVM.
struct MemoryView {
  std::shared_ptr<Buffer> buffer;
  size_t offset = 0;

  ClResult<Place> acquire(size_t device_index, size_t start, size_t size, Access access) const {
    return buffer->acquire(device_index, offset + start, size, access);
  }
};

} // namespace rvx::umd
