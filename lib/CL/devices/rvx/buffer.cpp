#include "buffer.h"

#include "svm.h"

#include <bit>

namespace rvx::umd {
namespace {

ClResult<MemoryView> make_view(cl_device_id device, cl_mem memory, const void *host_pointer) {
  Context &context = Context::of(memory->context);
  const auto address = reinterpret_cast<uint64_t>(memory->mem_host_ptr);
  if (memory->mem_host_ptr_is_svm) {
    const std::optional<SvmRange> svm = find_svm(context, address);
    if (!svm || memory->size > svm->size - (address - svm->address))
      return cl_failure(CL_INVALID_BUFFER_SIZE, "the buffer reaches past the end of its SVM allocation");
    return MemoryView{svm->buffer, address - svm->address};
  }

  const size_t index = context.index_of(Device::of(device));
  auto buffer = Buffer::create(context, index, memory->size);
  if (!buffer)
    return pass_on(buffer);
  if (memory->flags & CL_MEM_USE_HOST_PTR)
    (*buffer)->fill_on_first_use(host_pointer);
  if (memory->flags & CL_MEM_COPY_HOST_PTR) {
    auto copied = (*buffer)->acquire(index, 0, memory->size, Access::Write).and_then([&](Place place) {
      return copy_bytes(place, Place::on_host(host_pointer), memory->size);
    });
    if (!copied)
      return pass_on(copied);
  }
  return MemoryView{std::move(*buffer)};
}

void attach(cl_device_id device, cl_mem memory, MemoryView view) {
  pocl_mem_identifier &id = memory->device_ptrs[device->global_mem_id];
  id.mem_ptr = new MemoryView(std::move(view));
  // PoCL's own migration, which serves other drivers' devices in the context, finds the newest content here.
  id.version = memory->latest_version = 1;
}

} // namespace

Buffer::Buffer(Context &context, size_t size, unsigned flags)
    : context_(context.shared_from_this()), size_(size), flags_(flags), copies_(context.device_count()),
      residency_(size, ~Residency::DeviceSet{0}) {} // new memory is zero on every device

ClResult<std::shared_ptr<Buffer>> Buffer::create(Context &context, size_t device_index, size_t size, unsigned flags) {
  std::shared_ptr<Buffer> buffer(new Buffer(context, size, flags));
  buffer->home_ = device_index;
  buffer->settled_ = buffer->one_copy_ = context.device_count() == 1;
  return buffer->allocate_copy(device_index).map([&] { return buffer; });
}

ClResult<std::shared_ptr<Buffer>> Buffer::create_svm(Context &context, size_t size) {
  auto buffer = create(context, 0, size, context.device_count() > 1 ? RVX_MEM_SHAREABLE : 0);
  if (!buffer)
    return buffer;
  const Place &place = (*buffer)->copies_[0].place();
  for (size_t other = 1; other < context.device_count(); ++other) {
    auto space = context.space(other);
    if (!space)
      return pass_on(space);
    if (const rvxStatus status = rvxMemShare(place.address, place.context, (*space)->kmd().get());
        status != RVX_SUCCESS)
      return kmd_failure(status);
  }
  (*buffer)->settled_ = (*buffer)->one_copy_ = true;
  return buffer;
}

void Buffer::fill_on_first_use(const void *host) {
  first_content_ = host;
  settled_ = false;
}

ClResult<> Buffer::allocate_copy(size_t device_index) {
  if (copies_[device_index])
    return {};
  // Programs written for GPUs read a little past a buffer's end, and write to buffers that they made read-only.
  return context_->space(device_index)
      .and_then([&](AddressSpace *space) { return space->allocate(size_, flags_ | RVX_MEM_READABLE_GUARD); })
      .map([&](Allocation copy) { copies_[device_index] = std::move(copy); });
}

ClResult<Place> Buffer::place_on(size_t device_index) {
  if (one_copy_)
    return copies_[home_].place();
  const std::lock_guard lock(mutex_);
  return allocate_copy(device_index).map([&] { return copies_[device_index].place(); });
}

ClResult<Place> Buffer::acquire(size_t device_index, size_t offset, size_t size, Access access) {
  if (settled_.load(std::memory_order_acquire))
    return copies_[home_].place() + offset;
  const std::lock_guard lock(mutex_);
  if (first_content_) {
    if (auto filled = copy_bytes(copies_[home_].place(), Place::on_host(first_content_), size_); !filled)
      return pass_on(filled);
    first_content_ = nullptr;
    residency_ = Residency(size_, Residency::DeviceSet{1} << home_);
    settled_.store(one_copy_, std::memory_order_release);
  }
  return allocate_copy(device_index).and_then([&] { return migrate(device_index, offset, size, access); }).map([&] {
    return copies_[device_index].place() + offset;
  });
}

ClResult<> Buffer::migrate(size_t device_index, size_t offset, size_t size, Access access) {
  const Residency::DeviceSet here = Residency::DeviceSet{1} << device_index;
  ClResult<> outcome;
  residency_.update(offset, offset + size, [&](size_t begin, size_t end, Residency::DeviceSet holders) {
    if (outcome && !(holders & here))
      outcome = copy_bytes(copies_[device_index].place() + begin, copies_[std::countr_zero(holders)].place() + begin,
                           end - begin);
    if (!outcome)
      return holders;
    return access == Access::Write ? here : holders | here;
  });
  return outcome;
}

bool Buffer::is_mapped_at(const void *pointer) {
  const std::lock_guard lock(mutex_);
  for (const Allocation &copy : copies_)
    if (copy.place().host &&
        reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(copy.place().host) < size_)
      return true;
  return false;
}

MemoryView &MemoryView::of(cl_mem memory, cl_device_id device) {
  while (memory->device_ptrs == nullptr)
    memory = memory->parent;
  return of(&memory->device_ptrs[device->global_mem_id]);
}

cl_int create_memory_object(cl_device_id device, cl_mem memory, void *host_pointer) {
  auto view = make_view(device, memory, host_pointer);
  if (!view)
    return view.error().code;
  attach(device, memory, std::move(*view));
  return CL_SUCCESS;
}

cl_int view_buffer_as_image(cl_device_id device, cl_mem image) {
  MemoryView view = MemoryView::of(image->buffer, device);
  view.offset += image->buffer->origin;
  attach(device, image, std::move(view));
  return CL_SUCCESS;
}

void free_memory_object(cl_device_id device, cl_mem memory) {
  delete static_cast<MemoryView *>(std::exchange(memory->device_ptrs[device->global_mem_id].mem_ptr, nullptr));
}

} // namespace rvx::umd
