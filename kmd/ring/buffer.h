#pragma once

#include "context.h"

namespace rvx::kmd::ring {

/// An allocation that is mapped in a context, and perhaps shared with others.
class Buffer {
public:
  /// `flags` are from rvxMemFlags. With paging and an `original`, kernels see the buffer at that one's address.
  Buffer(Context &context, uint64_t bytes, unsigned flags, const std::shared_ptr<const Allocation> &original = nullptr);
  Buffer(const Buffer &) = delete;
  virtual ~Buffer();

  uint64_t address() const { return allocation_->address() + padding_; }
  std::byte *host() const { return allocation_->host() + padding_; }

  void write(uint64_t offset, const void *from, uint64_t bytes) const;
  void read(void *to, uint64_t offset, uint64_t bytes) const;
  /// The ranges may overlap.
  void copy_from(uint64_t offset, const Buffer &source, uint64_t source_offset, uint64_t bytes) const;

  std::unique_ptr<Buffer> mirror_in(Context &context) const;

  virtual void share(Context &other) const { other.map(*allocation_, flags_); }
  virtual void unshare(Context &other);

protected:
  Context &context() const { return context_; }
  const Allocation &allocation() const { return *allocation_; }

  /// Moves the buffer's start up to a multiple of `alignment`. The allocation must have room for that.
  void align(uint64_t alignment) { padding_ = round_up(allocation_->address(), alignment) - allocation_->address(); }

private:
  RemoteMemory *remote() const { return context_.device().memory().remote(); }
  /// Where a range of the buffer lies in a card's memory. Only a running card can be copied to, so this restarts it.
  std::vector<Extent> on_card(uint64_t offset, uint64_t bytes) const;

  Context &context_;
  const unsigned flags_;
  std::shared_ptr<const Allocation> allocation_;
  uint64_t padding_ = 0;

  std::mutex flushes_mutex_;
  std::vector<DeferredFrees::Flush> flushes_; ///< for each device that has unmapped it, the latest
};

} // namespace rvx::kmd::ring
