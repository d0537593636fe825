#pragma once

#include "mapping.h"
#include "rvx/support/unique_fd.h"
#include "uapi/rvx_accel.h"

#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

namespace rvx::kmd::accel {

/// The node of the first card that the driver has. Throws if there is none.
std::filesystem::path find_card();

/// A handle of a buffer or a sync object, which the last owner gives back to its file.
using Handle = std::shared_ptr<const uint32_t>;

/// An open file of the kernel driver: one address space. Thread-safe. It must be owned by a shared pointer, since its
/// handles keep it open. Its functions throw, with RVX_ERROR_DEVICE_LOST once the card has been removed.
class CardFile : public std::enable_shared_from_this<CardFile> {
public:
  struct Memory {
    Handle handle;
    uint64_t mmap_offset = 0;
  };

  explicit CardFile(const std::filesystem::path &node);

  drm_rvx_info info() const;

  Memory create(uint64_t bytes);
  /// Shows the memory over addresses that the caller has reserved.
  void map(const Memory &memory, std::byte *where, uint64_t bytes) const;
  /// `binding.handle` is one of `owner`'s, which may be this file.
  void bind(drm_rvx_bind binding, const CardFile &owner);
  void unbind(uint64_t address, uint64_t bytes) const noexcept;

  /// Neither this nor giving it back needs a system call, once the file has made enough of them.
  Handle take_sync_object();
  /// A handle in this file for a sync object of another.
  Handle import_sync_object(uint32_t handle, const CardFile &owner);
  /// False if the time runs out.
  bool wait(uint32_t sync_object, uint64_t timeout_ns) const;

  void submit(drm_rvx_submit submission) const;

private:
  /// Returns errno, or 0.
  int try_call(unsigned long request, void *argument) const noexcept;
  void call(unsigned long request, void *argument, const char *action) const;
  void close_buffer(uint32_t handle) const noexcept;

  UniqueFd fd_;
  std::mutex import_mutex_; ///< two imports of one buffer would get the same handle
  std::mutex spare_mutex_;
  std::vector<uint32_t> spare_sync_objects_;
};

} // namespace rvx::kmd::accel
