#include "buffer.h"

namespace rvx::kmd {

Buffer::~Buffer() {
  if (handle)
    device.backend().table().free(handle);
}

rvxAddress Buffer::symbol(const char *name) const {
  rvxAddress found = 0;
  device.backend().call(&rvxBackend::get_symbol, &found, name, handle);
  return found;
}

size_t Buffer::costs(rvxInstructionCost *costs, size_t capacity) const {
  if (!device.has(RVX_BACKEND_COUNTERS))
    throw Error(RVX_ERROR_NOT_SUPPORTED, device.text(RVX_STRING_NO_COUNTERS));
  size_t count = 0;
  device.backend().call(&rvxBackend::get_costs, costs, capacity, &count, handle);
  return count;
}

size_t Buffer::cycles(rvxInstructionCycles *cycles, size_t capacity) const {
  if (!device.has(RVX_BACKEND_TIMING))
    throw Error(RVX_ERROR_NOT_SUPPORTED, device.has(RVX_BACKEND_COUNTERS) ? "the device's backend counts no cycles"
                                                                          : device.text(RVX_STRING_NO_COUNTERS));
  size_t count = 0;
  device.backend().call(&rvxBackend::get_cycles, cycles, capacity, &count, handle);
  return count;
}

void *BufferRange::host_pointer() const {
  void *start = nullptr;
  buffer->device.backend().call(&rvxBackend::map, &start, buffer->handle);
  return static_cast<std::byte *>(start) + offset;
}

void BufferRange::sync(rvxBackendSync direction) const {
  if (buffer->device.has(RVX_BACKEND_EXPLICIT_SYNC))
    buffer->device.backend().call(&rvxBackend::sync, buffer->handle, offset, bytes, direction);
}

void BufferRange::copy_from_host(const void *from) const {
  buffer->device.backend().call(&rvxBackend::copy_to_device, buffer->handle, offset, from, bytes);
  sync(RVX_BACKEND_SYNC_TO_DEVICE);
}

void BufferRange::copy_to_host(void *to) const {
  sync(RVX_BACKEND_SYNC_TO_HOST);
  buffer->device.backend().call(&rvxBackend::copy_to_host, to, buffer->handle, offset, bytes);
}

void BufferRange::copy_from(const BufferRange &from) const {
  from.sync(RVX_BACKEND_SYNC_TO_HOST);
  buffer->device.backend().call(&rvxBackend::copy_on_device, buffer->handle, offset, from.buffer->handle, from.offset,
                                bytes);
  sync(RVX_BACKEND_SYNC_TO_DEVICE);
}

} // namespace rvx::kmd
