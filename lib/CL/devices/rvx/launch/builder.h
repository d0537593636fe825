// From a kernel's arguments to the block of bytes that the kernel reads, and the limits that a launch must keep.
#pragma once

#include "launch/launch.h"

namespace rvx::umd {

/// Lays out a work-group's local memory: the kernel's own variables, then each `local` argument.
class LocalMemoryLayout {
public:
  explicit LocalMemoryLayout(const compiler::KernelInfo &kernel) : used_(kernel.static_local_bytes) {}

  /// Returns the argument's offset.
  uint64_t add(uint64_t size);
  uint64_t bytes() const { return used_; }

private:
  uint64_t used_;
};

/// Whether the kernel's device can run it in groups of this grid's size. The enqueuing or recording call asks this, and
/// nothing later does.
ClResult<> check_limits(const Kernel &kernel, const Grid &grid, const LocalMemoryLayout &local_memory);

/// Fills in a launch's arguments. Each argument is given once, in order.
class LaunchBuilder {
public:
  /// `launch` has its kernel.
  LaunchBuilder(Launch &launch, Context &context);

  void set_value(uint32_t index, const void *value, size_t size);
  void set_sampler(uint32_t index, uint64_t sampler_word) { set_word(index, sampler_word); }
  void set_local(uint32_t index, size_t size);
  /// An SVM pointer, or any other address; it may be 0.
  ClResult<> set_pointer(uint32_t index, uint64_t address);
  /// `offset` and `size` are those of a sub-buffer, or of the whole buffer.
  ClResult<> set_buffer(uint32_t index, const MemoryView &view, size_t offset, size_t size, bool is_read_only);
  /// `descriptor` is complete but for the address.
  ClResult<> set_image(uint32_t index, const MemoryView &view, size_t size, bool is_read_only, rvx_image descriptor);

private:
  const compiler::ArgumentInfo &declared(uint32_t index) const { return launch_.kernel->info.arguments[index]; }
  void set_word(uint32_t index, uint64_t word);
  /// Returns the memory's address on the device.
  ClResult<uint64_t> add_memory(MemoryArgument argument);
  Access access_through(uint32_t index, bool is_read_only) const;

  Launch &launch_;
  Context &context_;
  const size_t device_index_;
  LocalMemoryLayout local_memory_;
};

} // namespace rvx::umd
