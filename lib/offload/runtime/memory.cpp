// The functions of runtime.h that are not about kernels.
#include "runtime/session.h"

#include <cstring>

namespace rvx::offload {

void open_device(size_t index) {
  if (const Session &session = Session::get(index); session.index != index)
    throw Error("rvx: device " + std::to_string(session.index) + " is open already, and a process uses only one");
}

const DeviceInfo &device_info() { return Session::get().info; }

void *allocate(size_t bytes) {
  Session &session = Session::get();
  const std::lock_guard lock(session.mutex);
  return session.allocate(bytes);
}

void release(void *memory) noexcept {
  if (Session *session = Session::current()) {
    const std::lock_guard lock(session->mutex);
    session->release(memory);
  }
}

bool is_device_memory(const void *address) {
  Session &session = Session::get();
  const std::lock_guard lock(session.mutex);
  return session.holds(address);
}

void copy(void *to, const void *from, size_t bytes) {
  if (bytes == 0 || to == from)
    return;
  Session &session = Session::get();
  const std::lock_guard lock(session.mutex);
  if (session.holds(to) && session.holds(from)) {
    cl_event event = nullptr;
    const cl_int status = api().clEnqueueSVMMemcpy(session.queue(), CL_FALSE, to, from, bytes, 0, nullptr, &event);
    if (status != CL_MEM_COPY_OVERLAP) {
      check(status, "copy on the device");
      return session.track(event, false);
    }
  }
  session.fence();
  std::memmove(to, from, bytes);
}

void zero(void *memory, size_t bytes) {
  if (bytes == 0)
    return;
  Session &session = Session::get();
  const std::lock_guard lock(session.mutex);
  if (session.holds(memory)) {
    const char pattern = 0;
    cl_event event = nullptr;
    check(api().clEnqueueSVMMemFill(session.queue(), memory, &pattern, 1, bytes, 0, nullptr, &event),
          "clear memory on the device");
    return session.track(event, false);
  }
  session.fence();
  std::memset(memory, 0, bytes);
}

void fence() {
  if (Session *session = Session::current()) {
    const std::lock_guard lock(session->mutex);
    session->fence();
  }
}

uint64_t completed_launches() {
  Session &session = Session::get();
  const std::lock_guard lock(session.mutex);
  return session.completed_launches();
}

Workspace::Workspace(size_t bytes) {
  Session &session = Session::get();
  std::unique_lock lock(session.mutex);
  data_ = session.workspace(bytes);
  lock.release();
}

Workspace::~Workspace() { Session::get().mutex.unlock(); }

} // namespace rvx::offload
