#include "memory/buffer.h"

#include <bit>
#include <span>

namespace rvx::umd {

Buffer::Buffer(Context &context, size_t size, unsigned flags)
    : context_(context.shared_from_this()), size_(size), flags_(flags), copies_(context.device_count()),
      residency_(size, ~Residency::DeviceSet{0}) {} // new memory is zero on every device

ClResult<std::shared_ptr<Buffer>> Buffer::create(Context &context, size_t device_index, size_t size, unsigned flags) {
  std::shared_ptr<Buffer> buffer(new Buffer(context, size, flags));
  auto home = buffer->place_on(device_index);
  if (!home)
    return pass_on(home);
  buffer->home_index_ = device_index;
  buffer->home_ = *home;
  buffer->is_always_current_ = buffer->has_one_copy_ = context.device_count() == 1;
  return buffer;
}

ClResult<std::shared_ptr<Buffer>> Buffer::create_svm(Context &context, size_t size) {
  auto buffer = create(context, 0, size, context.device_count() > 1 ? RVX_MEM_SHAREABLE : 0);
  if (!buffer)
    return buffer;
  const Place &place = (*buffer)->home_;
  for (size_t other = 1; other < context.device_count(); ++other) {
    auto space = context.space(other);
    if (!space)
      return pass_on(space);
    if (const rvxStatus status = rvxMemShare(place.address, place.context, (*space)->kmd().get());
        status != RVX_SUCCESS)
      return kmd_failure(status);
  }
  (*buffer)->is_always_current_ = (*buffer)->has_one_copy_ = true;
  return buffer;
}

void Buffer::fill_on_first_use(const void *host) {
  const Lock lock(mutex_);
  first_content_ = host;
  is_always_current_ = false;
}

ClResult<> Buffer::allocate_copy(size_t device_index) {
  if (copies_[device_index])
    return {};
  // Programs written for GPUs read a little past a buffer's end, and write to buffers that they made read-only.
  auto copy = context_->space(device_index).and_then([&](AddressSpace *space) {
    return space->allocate(size_, flags_ | RVX_MEM_READABLE_GUARD);
  });
  if (!copy)
    return pass_on(copy);
  copies_[device_index] = std::move(*copy);
  return {};
}

ClResult<Place> Buffer::place_on(size_t device_index) {
  if (has_one_copy_)
    return home_;
  const Lock lock(mutex_);
  if (auto allocated = allocate_copy(device_index); !allocated)
    return pass_on(allocated);
  return copies_[device_index].place();
}

ClResult<Place> Buffer::acquire(size_t device_index, size_t offset, size_t size, Access access) {
  if (is_always_current_.load(std::memory_order_acquire))
    return home_ + offset;
  const Lock lock(mutex_);
  if (first_content_) {
    if (auto filled = copy_bytes(home_, Place::on_host(first_content_), size_); !filled)
      return pass_on(filled);
    first_content_ = nullptr;
    residency_ = Residency(size_, Residency::DeviceSet{1} << home_index_);
    is_always_current_.store(has_one_copy_, std::memory_order_release);
  }
  if (auto allocated = allocate_copy(device_index); !allocated)
    return pass_on(allocated);
  if (auto migrated = migrate(device_index, offset, size, access); !migrated)
    return pass_on(migrated);
  return copies_[device_index].place() + offset;
}

ClResult<> Buffer::migrate(size_t device_index, size_t offset, size_t size, Access access) {
  const Residency::DeviceSet here = Residency::DeviceSet{1} << device_index;
  const std::span<const Allocation> copies = copies_;
  ClResult<> outcome;
  residency_.update(offset, offset + size, [&](size_t begin, size_t end, Residency::DeviceSet holders) {
    if (outcome && !(holders & here))
      outcome = copy_bytes(copies[device_index].place() + begin, copies[std::countr_zero(holders)].place() + begin,
                           end - begin);
    if (!outcome)
      return holders;
    return access == Access::Write ? here : holders | here;
  });
  return outcome;
}

bool Buffer::is_mapped_at(const void *pointer) {
  const Lock lock(mutex_);
  for (const Allocation &copy : copies_)
    if (copy.place().host &&
        reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(copy.place().host) < size_)
      return true;
  return false;
}

void Buffer::note_use_by(uint64_t queue_id) {
  uint64_t user = user_queue_.load(std::memory_order_relaxed);
  if (user == no_queue && user_queue_.compare_exchange_strong(user, queue_id))
    return;
  if (user != queue_id && user != several_queues)
    user_queue_ = several_queues;
}

bool Buffer::is_left_to(uint64_t queue_id) const {
  return is_released_.load(std::memory_order_acquire) && user_queue_ == queue_id;
}

} // namespace rvx::umd
