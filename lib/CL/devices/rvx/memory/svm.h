// The process's SVM allocations. An address is unique in the process, since the host uses it too.
#pragma once

#include "memory/buffer.h"

#include <optional>

namespace rvx::umd {

struct SvmRange {
  uint64_t address = 0, size = 0;
  std::shared_ptr<Buffer> buffer;
  bool is_read_only = false; ///< only checked kernels are stopped from writing to it
};

/// Null if there is no room.
void *allocate_svm(Context &owner, size_t size, bool is_read_only);

/// Commands and buffers that name the allocation keep it until they end.
void free_svm(void *pointer);

/// The allocation of this context that holds `address`.
std::optional<SvmRange> find_svm(const Context &context, uint64_t address);

/// All of a context's allocations, by address.
std::vector<SvmRange> all_svm(const Context &context);

} // namespace rvx::umd
