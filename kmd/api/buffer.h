#pragma once

#include "device.h"

#include <vector>

namespace rvx::kmd {

class Context;

/// An allocation or a module in a backend, which is freed when the last reference to it goes. A copy holds a reference,
/// so a backend never sees a buffer that another thread has freed.
struct Buffer {
  Buffer(Context &owner, const Device &device, std::shared_ptr<rvxBackendContext_st> backend_context)
      : owner(owner), device(device), backend_context(std::move(backend_context)) {}
  Buffer(const Buffer &) = delete;
  ~Buffer();

  Context &owner; ///< valid as long as any context lists the buffer
  const Device &device;
  const std::shared_ptr<rvxBackendContext_st> backend_context; ///< the owner's, which has to outlive `handle`
  rvxBackendBuffer handle = nullptr;
  rvxAddress address = 0;
  size_t bytes = 0;
  unsigned flags = 0;
  bool is_module = false;
  std::vector<Context *> borrowers; ///< the other contexts that list it

  // For modules.
  rvxAddress symbol(const char *name) const;
  size_t costs(rvxInstructionCost *costs, size_t capacity) const;
  size_t cycles(rvxInstructionCycles *cycles, size_t capacity) const;
};

/// A range that lies within its buffer.
struct BufferRange {
  std::shared_ptr<const Buffer> buffer;
  size_t offset = 0, bytes = 0;

  void *host_pointer() const;
  void copy_from_host(const void *from) const;
  void copy_to_host(void *to) const;
  /// `from` has the same size, and its buffer is listed in the same context.
  void copy_from(const BufferRange &from) const;

private:
  void sync(rvxBackendSync direction) const;
};

} // namespace rvx::kmd
