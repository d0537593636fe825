#pragma once

#include "buffer.h"

#include <map>
#include <mutex>
#include <span>

namespace rvx::kmd {

/// An address space on a device: which buffer lies at which address, and who owns it. Thread-safe.
class Context {
public:
  explicit Context(Device &device);
  Context(const Context &) = delete;
  ~Context();

  Device &device() const { return device_; }

  rvxAddress allocate(size_t bytes, unsigned flags);
  void free(rvxAddress address);
  void share(rvxAddress address, Context &other);

  Buffer &load_module(std::span<const std::byte> elf);
  void unload_module(const Buffer &module);

  /// A new context that borrows this one's modules.
  std::unique_ptr<Context> create_mirror();
  rvxAddress mirror(rvxAddress address, const Context &original);

  /// Throws unless the range lies within one buffer.
  BufferRange find(rvxAddress address, size_t bytes) const;

  /// Returns 0 if the device has no room.
  rvxTicket try_launch(const rvxLaunchConfig &config);
  bool has_pending_launches() const { return !device_.wait(last_ticket_, 0); }

private:
  using Buffers = std::map<rvxAddress, std::shared_ptr<Buffer>>;

  std::shared_ptr<Buffer> new_buffer();
  Buffer &insert(const std::shared_ptr<Buffer> &buffer, rvxBackendBuffer handle);
  void borrow(const std::shared_ptr<Buffer> &buffer);
  void give_back(Buffer &buffer);
  void remove(std::unique_lock<std::mutex> lock, Buffers::iterator position);

  Device &device_;
  std::shared_ptr<rvxBackendContext_st> handle_;
  Buffers buffers_; ///< its own and the borrowed ones
  std::atomic<rvxTicket> last_ticket_ = 0;
  std::mutex mirror_mutex_; ///< keeps two threads from mirroring the same allocation; taken before any other
};

} // namespace rvx::kmd
