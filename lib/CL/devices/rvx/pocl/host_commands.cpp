#include "pocl/host_commands.h"

#include "pocl/images.h"
#include "pocl/mapping.h"
#include "pocl/objects.h"

#include <span>

namespace rvx::umd {
namespace {

Surface in_buffer(const pocl_mem_identifier *id, size_t offset) { return {.memory = &view_of(id), .offset = offset}; }

Surface on_host(const void *pointer) { return {.host = pointer}; }

Surface pitched(Surface surface, const size_t origin[3], size_t row_pitch, size_t slice_pitch) {
  surface.offset += origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
  surface.row_pitch = row_pitch;
  surface.slice_pitch = slice_pitch;
  return surface;
}

Region box(const size_t size[3]) { return {size[0], size[1], size[2]}; }

Surface packed_pixels(const pocl_mem_identifier *id, size_t offset, const Region &region) {
  return {&view_of(id), nullptr, offset, region.row_bytes, region.row_bytes * region.rows};
}

Surface in_image(cl_mem image, const pocl_mem_identifier *id, const size_t origin[3]) {
  return image_surface(image, view_of(id), origin);
}

std::optional<Transfer> as_buffer_transfer(const _cl_command_node &node) {
  switch (const _cl_command_t &command = node.command; node.type) {
  case CL_COMMAND_READ_BUFFER:
    return Transfer{on_host(command.read.dst_host_ptr),
                    in_buffer(command.read.src_mem_id, command.read.offset),
                    {command.read.size}};
  case CL_COMMAND_WRITE_BUFFER:
    return Transfer{in_buffer(command.write.dst_mem_id, command.write.offset),
                    on_host(command.write.src_host_ptr),
                    {command.write.size}};
  case CL_COMMAND_COPY_BUFFER:
    return Transfer{in_buffer(command.copy.dst_mem_id, command.copy.dst_offset),
                    in_buffer(command.copy.src_mem_id, command.copy.src_offset),
                    {command.copy.size}};
  case CL_COMMAND_FILL_BUFFER: {
    const auto &fill = command.memfill;
    return Transfer{in_buffer(fill.dst_mem_id, fill.offset), {}, {fill.size}, fill.pattern, fill.pattern_size};
  }
  case CL_COMMAND_SVM_MEMCPY: // between host pointers; PoCL turns the others into buffer commands
    return Transfer{on_host(command.svm_memcpy.dst), on_host(command.svm_memcpy.src), {command.svm_memcpy.size}};
  case CL_COMMAND_READ_BUFFER_RECT: {
    const auto &read = command.read_rect;
    return Transfer{
        pitched(on_host(read.dst_host_ptr), read.host_origin, read.host_row_pitch, read.host_slice_pitch),
        pitched(in_buffer(read.src_mem_id, 0), read.buffer_origin, read.buffer_row_pitch, read.buffer_slice_pitch),
        box(read.region)};
  }
  case CL_COMMAND_WRITE_BUFFER_RECT: {
    const auto &write = command.write_rect;
    return Transfer{
        pitched(in_buffer(write.dst_mem_id, 0), write.buffer_origin, write.buffer_row_pitch, write.buffer_slice_pitch),
        pitched(on_host(write.src_host_ptr), write.host_origin, write.host_row_pitch, write.host_slice_pitch),
        box(write.region)};
  }
  case CL_COMMAND_COPY_BUFFER_RECT: {
    const auto &copy = command.copy_rect;
    return Transfer{pitched(in_buffer(copy.dst_mem_id, 0), copy.dst_origin, copy.dst_row_pitch, copy.dst_slice_pitch),
                    pitched(in_buffer(copy.src_mem_id, 0), copy.src_origin, copy.src_row_pitch, copy.src_slice_pitch),
                    box(copy.region)};
  }
  default:
    return std::nullopt;
  }
}

cl_mem subject(const _cl_command_node &node) { return node.sync.event.event->mem_objs[0]; }

std::optional<Transfer> as_image_transfer(const _cl_command_node &node) {
  switch (const _cl_command_t &command = node.command; node.type) {
  case CL_COMMAND_READ_IMAGE:
  case CL_COMMAND_COPY_IMAGE_TO_BUFFER: {
    const auto &read = command.read_image;
    const Region region = image_region(read.src, read.region);
    return Transfer{read.dst_mem_id
                        ? packed_pixels(read.dst_mem_id, read.dst_offset, region)
                        : host_pixels(read.src, read.dst_host_ptr, region, read.dst_row_pitch, read.dst_slice_pitch),
                    in_image(read.src, read.src_mem_id, read.origin), region};
  }
  case CL_COMMAND_WRITE_IMAGE:
  case CL_COMMAND_COPY_BUFFER_TO_IMAGE: {
    const auto &write = command.write_image;
    const Region region = image_region(write.dst, write.region);
    return Transfer{in_image(write.dst, write.dst_mem_id, write.origin),
                    write.src_mem_id ? packed_pixels(write.src_mem_id, write.src_offset, region)
                                     : host_pixels(write.dst, write.src_host_ptr, region, write.src_row_pitch,
                                                   write.src_slice_pitch),
                    region};
  }
  case CL_COMMAND_COPY_IMAGE: {
    const auto &copy = command.copy_image;
    return Transfer{in_image(copy.dst, copy.dst_mem_id, copy.dst_origin),
                    in_image(copy.src, copy.src_mem_id, copy.src_origin), image_region(copy.src, copy.region)};
  }
  case CL_COMMAND_FILL_IMAGE: {
    const auto &fill = command.fill_image;
    return Transfer{in_image(subject(node), fill.mem_id, fill.origin),
                    {},
                    image_region(subject(node), fill.region),
                    fill.fill_pixel,
                    fill.pixel_size};
  }
  default:
    return std::nullopt;
  }
}

/// The objects that a command was given, sub-buffers as they are.
std::span<const cl_mem> named_objects(const _cl_command_node &node) {
  if (node.memobj_list)
    return {node.memobj_list, node.memobj_count};
  return {node.sync.event.event->mem_objs, node.sync.event.event->num_buffers};
}

ClResult<> migrate(size_t device_index, const _cl_command_node &node) {
  const auto &migration = node.command.migrate;
  const bool to_host = migration.type == ENQUEUE_MIGRATE_TYPE_D2H;
  // A command of PoCL's own, which moves content to and from other drivers' devices through a copy on the host.
  if (migration.mem_id) {
    const Surface host = on_host(subject(node)->mem_host_ptr), device = in_buffer(migration.mem_id, 0);
    return Transfer{to_host ? host : device, to_host ? device : host, {subject(node)->size}}.run(device_index);
  }
  for (cl_mem each : named_objects(node)) {
    const MemoryView &view = view_of(each, node.device);
    ClResult<> moved = to_host ? update_host_pointer(device_index, view, each)
                               : view.acquire(device_index, each->origin, each->size, Access::Read).map([](Place) {});
    if (!moved)
      return moved;
  }
  return {};
}

ClResult<> map(size_t device_index, const _cl_command_node &node) {
  return map_content(device_index, view_of(node.command.map.mem_id), subject(node), *node.command.map.mapping);
}

ClResult<> unmap(size_t device_index, const _cl_command_node &node) {
  return unmap_content(device_index, view_of(node.command.unmap.mem_id), subject(node), *node.command.unmap.mapping);
}

/// The application has written to the buffer's only copy.
bool unmap_copies_nothing(const _cl_command_node &node) {
  const _cl_command_unmap &command = node.command.unmap;
  return node.sync.event.event->context->num_devices == 1 &&
         view_of(command.mem_id).buffer->is_mapped_at(command.mapping->host_ptr);
}

ClResult<> free_svm_pointers(size_t, const _cl_command_node &node) {
  const _cl_command_svm_free &command = node.command.svm_free;
  if (command.pfn_free_func)
    command.pfn_free_func(command.queue, command.num_svm_pointers, command.svm_pointers, command.data);
  else
    for (void *pointer : std::span(command.svm_pointers, command.num_svm_pointers))
      POclSVMFree(command.queue->context, pointer);
  return {};
}

ClResult<> refuse(size_t, const _cl_command_node &node) {
  return cl_failure(CL_INVALID_OPERATION, "commands of type " + std::to_string(node.type) + " are not supported");
}

/// Work that one of the functions above does from the command's node.
class NodeWork final : public HostWork {
public:
  using Function = ClResult<> (*)(size_t device_index, const _cl_command_node &node);

  NodeWork(Function function, const _cl_command_node &node, bool is_brief = false)
      : function_(function), node_(node), is_brief_(is_brief) {}

  ClResult<> run(size_t device_index) override { return function_(device_index, node_); }
  bool is_brief() const override { return is_brief_; }
  bool calls_application() const override { return node_.type == CL_COMMAND_SVM_FREE; }

private:
  const Function function_;
  const _cl_command_node &node_;
  const bool is_brief_;
};

} // namespace

std::optional<Transfer> as_transfer(const _cl_command_node &node) {
  if (auto transfer = as_buffer_transfer(node))
    return transfer;
  return as_image_transfer(node);
}

Work host_work(const _cl_command_node &node) {
  if (const std::optional<Transfer> transfer = as_transfer(node))
    return std::make_unique<TransferWork>(*transfer);
  switch (node.type) {
  case CL_COMMAND_MAP_BUFFER:
  case CL_COMMAND_MAP_IMAGE:
    return std::make_unique<NodeWork>(map, node);
  case CL_COMMAND_UNMAP_MEM_OBJECT:
    return std::make_unique<NodeWork>(unmap, node, unmap_copies_nothing(node));
  case CL_COMMAND_MIGRATE_MEM_OBJECTS:
    return std::make_unique<NodeWork>(migrate, node);
  case CL_COMMAND_SVM_FREE:
    return std::make_unique<NodeWork>(free_svm_pointers, node);
  case CL_COMMAND_MARKER:
  case CL_COMMAND_BARRIER:
  case CL_COMMAND_COMMAND_BUFFER_KHR:
  // SVM is fine-grained, and has one copy that the host and all devices see.
  case CL_COMMAND_SVM_MAP:
  case CL_COMMAND_SVM_UNMAP:
  case CL_COMMAND_SVM_MIGRATE_MEM:
    return NoWork{};
  default:
    return std::make_unique<NodeWork>(refuse, node);
  }
}

} // namespace rvx::umd
