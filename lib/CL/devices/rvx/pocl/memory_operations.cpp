// PoCL's operations on buffers, images and SVM.
#include "memory/svm.h"
#include "pocl/mapping.h"
#include "pocl/objects.h"
#include "pocl/operations.h"

namespace rvx::umd {
namespace {

ClResult<MemoryView> make_view(cl_device_id device, cl_mem memory, const void *host_pointer) {
  Context &context = context_of(memory->context);
  const auto address = reinterpret_cast<uint64_t>(memory->mem_host_ptr);
  if (memory->mem_host_ptr_is_svm) {
    const std::optional<SvmRange> svm = find_svm(context, address);
    if (!svm || memory->size > svm->size - (address - svm->address))
      return cl_failure(CL_INVALID_BUFFER_SIZE, "the buffer reaches past the end of its SVM allocation");
    return MemoryView{svm->buffer, address - svm->address};
  }

  const size_t index = context.index_of(device_of(device));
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

cl_int create_memory_object(cl_device_id device, cl_mem memory, void *host_pointer) {
  auto view = make_view(device, memory, host_pointer);
  if (!view)
    return view.error().code;
  attach(device, memory, std::move(*view));
  return CL_SUCCESS;
}

cl_int view_buffer_as_image(cl_device_id device, cl_mem image) {
  MemoryView view = view_of(image->buffer, device);
  view.offset += image->buffer->origin;
  attach(device, image, std::move(view));
  return CL_SUCCESS;
}

void free_memory_object(cl_device_id device, cl_mem memory) {
  delete static_cast<MemoryView *>(std::exchange(memory->device_ptrs[device->global_mem_id].mem_ptr, nullptr));
}

/// Only enqueued commands hold the object now. Fusion may leave out stores that none of them reads, if the content can
/// be seen in no other way: through a parent, through the application's memory, or by a command of another driver.
void note_released(cl_device_id device, cl_mem memory) {
  const bool owns_its_content = memory->type == CL_MEM_OBJECT_BUFFER && !memory->parent &&
                                !(memory->flags & CL_MEM_USE_HOST_PTR) && !memory->mem_host_ptr_is_svm;
  if (owns_its_content && context_of(memory->context).device_count() == memory->context->num_devices)
    view_of(memory, device).buffer->note_released();
}

} // namespace

void add_memory_operations(pocl_device_ops &ops) {
  ops.create_mem_obj = guarded<create_memory_object>;
  ops.alloc_mem_obj = [](cl_device_id, cl_mem, void *) -> cl_int {
    return CL_MEM_OBJECT_ALLOCATION_FAILURE; // asked only for an object that create_mem_obj did not allocate
  };
  ops.view_buffer_as_image = guarded<view_buffer_as_image>;
  ops.mem_obj_released = note_released;
  ops.free = free_memory_object;
  ops.get_mapping_ptr = guarded<begin_mapping>;
  ops.free_mapping_ptr = end_mapping;
  ops.svm_alloc_in_context = [](cl_device_id, cl_context context, cl_svm_mem_flags flags, size_t size) {
    return allocate_svm(context_of(context), size, flags & CL_MEM_READ_ONLY);
  };
  ops.svm_free = [](cl_device_id, void *pointer) { free_svm(pointer); };
}

} // namespace rvx::umd
