#pragma once

#include "device.h"
#include "module/module.h"

namespace rvx::kmd {

/// An address space on a device, with the allocations and modules in it. Thread-safe.
class Context {
public:
  explicit Context(Device &device);
  Context(const Context &) = delete;
  ~Context();

  Device &device() const { return device_; }

  uint64_t allocate(uint64_t bytes, unsigned flags);
  void free(uint64_t address);
  void share(uint64_t address, Context &other);

  // For a mirror of `original`.
  void borrow_modules(Context &original);
  uint64_t allocate_twin(uint64_t address, const Context &original);

  /// Where the host sees `bytes` at `address`. The pointer keeps the memory from being used for anything else.
  std::shared_ptr<std::byte> find(uint64_t address, uint64_t bytes) const;

  Module &load_module(std::span<const std::byte> file);
  void unload_module(const Module &module);

  /// Returns 0 if there is no room and `wait_for_room` is false.
  rvxTicket launch(const rvxLaunchConfig &config, bool wait_for_room);
  bool has_pending_launches() const { return !device_.queue().await(last_ticket_, 0); }

  // For modules, whose memory starts read-only and is no part of the device's global memory.
  std::shared_ptr<const Allocation> allocate_for_module(uint64_t bytes);
  void free_for_module(uint64_t address) { remove(address, true); }
  void protect(uint64_t address, uint64_t bytes, const std::function<uint64_t(uint64_t offset)> &bits_of_page);

private:
  struct Entry {
    std::shared_ptr<const Allocation> allocation;
    unsigned flags = 0;
    bool is_module = false;
    Context *owner = nullptr;
    std::vector<Context *> borrowers;

    uint64_t mapped_bytes() const {
      return round_up(allocation->bytes(), page_bytes) + (flags & RVX_MEM_READABLE_GUARD ? page_bytes : 0);
    }
  };

  std::shared_ptr<const Allocation> add(uint64_t bytes, unsigned flags, bool is_module,
                                        const std::shared_ptr<const Allocation> &original = nullptr);
  void remove(uint64_t address, bool is_module);
  void map(Entry entry);
  Quarantine::Flush unmap(uint64_t address);

  Device &device_;
  const uint64_t id_;
  std::optional<PageTable> page_table_;
  uint64_t satp_ = 0;
  std::map<uint64_t, Entry> entries_; ///< by address
  std::atomic<rvxTicket> last_ticket_ = 0;

  std::mutex modules_mutex_;
  std::map<uint64_t, std::unique_ptr<Module>> modules_; ///< by base address
  std::atomic<size_t> modules_affecting_launches_ = 0;
};

} // namespace rvx::kmd
