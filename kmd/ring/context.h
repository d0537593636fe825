#pragma once

#include "code_options.h"
#include "device.h"

namespace rvx::kmd::ring {

/// An address space: its page table, and the launches that run in it. Thread-safe.
/// Without paging there is no table, and the functions that change it do nothing.
class Context {
public:
  struct ProfiledCode : CodeOptions {
    decltype(rvx_launch::profile) profile{};
  };

  explicit Context(Device &device);
  Context(const Context &) = delete;

  Device &device() const { return device_; }

  /// `flags` are from rvxMemFlags.
  void map(const Allocation &allocation, unsigned flags);
  /// Maps what `other` has in this range, without the permission to write.
  void map_read_only(Context &other, uint64_t address, uint64_t bytes);
  void protect(uint64_t address, uint64_t bytes, const std::function<uint64_t(uint64_t offset)> &bits_of_page);
  /// Returns the TLB flush after which no kernel can reach the range.
  DeferredFrees::Flush unmap(uint64_t address, uint64_t bytes);

  /// The address space that map() takes.
  static uint64_t mapped_bytes(const Allocation &allocation, unsigned flags) {
    return round_up(allocation.bytes(), page_bytes) + (flags & RVX_MEM_READABLE_GUARD ? page_bytes : 0);
  }

  void set_code_options(uint64_t module_base, const ProfiledCode &options);
  void forget_code_options(uint64_t module_base);

  /// Returns 0 if the ring has no room.
  rvxTicket try_launch(const rvxLaunchConfig &config);

private:
  void apply_code_options(rvx_command &command);

  Device &device_;
  const uint64_t id_;
  uint64_t satp_ = 0;

  std::mutex table_mutex_;
  std::optional<PageTable> page_table_;

  std::mutex code_mutex_;
  std::map<uint64_t, ProfiledCode> code_options_; ///< by the module's base
  std::atomic<bool> has_code_options_ = false;    ///< spares most launches the lock
};

} // namespace rvx::kmd::ring
