// The range of addresses in which an agent's kernels see buffers and modules. A byte's distance from the start of the
// window is also its offset in the memory file.
#pragma once

#include "extent_allocator.h"
#include "rvx/description/description.h"
#include "rvx/support/unique_fd.h"

#include <memory>
#include <mutex>

namespace rvx::kmd::agent {

/// The unit of every allocation. RISC-V Linux has pages of 4 KiB, but an agent under qemu-riscv64 has the host's.
uint64_t page_bytes();
uint64_t whole_pages(uint64_t bytes);

/// Thread-safe.
class Window {
public:
  /// The agents on this host have one window, which the application maps at the same address, so all of them can share
  /// memory. An agent behind a command has its own, and its own memory file.
  static std::shared_ptr<Window> of(const description::Device &device);

  Window(uint64_t global_memory_bytes, bool is_shared);
  Window(const Window &) = delete;
  ~Window();

  uint64_t start() const { return start_; }
  uint64_t bytes() const { return bytes_; }
  bool is_shared() const { return static_cast<bool>(file_); }
  int file() const { return file_.get(); }

private:
  friend class Allocation;

  void map_file();

  uint64_t start_;
  const uint64_t bytes_;
  UniqueFd file_;
  std::mutex mutex_;
  ExtentAllocator free_;
};

/// Whole pages of a window, between unused ones. No agent may have it mapped any more when it is destroyed.
class Allocation {
public:
  /// Throws RVX_ERROR_OUT_OF_MEMORY.
  Allocation(std::shared_ptr<Window> window, uint64_t bytes, uint64_t alignment);
  Allocation(const Allocation &) = delete;
  ~Allocation();

  uint64_t offset() const { return offset_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t address() const { return window_->start() + offset_; }
  /// Null unless the window is shared.
  std::byte *host() const { return window_->is_shared() ? reinterpret_cast<std::byte *>(address()) : nullptr; }

private:
  const std::shared_ptr<Window> window_;
  Extent with_guards_;
  uint64_t offset_ = 0, bytes_ = 0;
};

} // namespace rvx::kmd::agent
