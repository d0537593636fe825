#pragma once

#include "context.h"
#include "elf_image.h"

namespace rvx::kmd::accel {

/// An allocation or a module, which is bound in its context and perhaps in others.
class Buffer {
public:
  /// `flags` are from rvxMemFlags.
  Buffer(Context &context, uint64_t bytes, unsigned flags);
  /// Zeroed memory that kernels see at the address of `original`.
  Buffer(Context &context, const Buffer &original);
  Buffer(Context &context, const ElfImage &image);
  Buffer(const Buffer &) = delete;
  ~Buffer() { unbind(context_); }

  uint64_t address() const { return address_; }
  uint64_t bytes() const { return bytes_; }
  std::byte *host() const { return allocation_->host() + padding_; }
  uint64_t symbol(std::string_view name) const;

  void bind(Context &in) const;
  void unbind(Context &in) const { in.unbind(address_, bytes_ + (has_guard_ ? page_bytes : 0)); }

private:
  /// Pages in a row that kernels may use in the same ways.
  struct Run {
    uint64_t offset, bytes;
    uint32_t flags; ///< the driver's
  };

  Context &context_;
  const uint64_t bytes_; ///< in whole pages
  const bool has_guard_ = false;
  const std::shared_ptr<const Allocation> allocation_;
  const std::shared_ptr<const Allocation> original_; ///< of a mirror: keeps the address from being used again
  uint64_t padding_ = 0, address_ = 0;
  std::vector<Run> runs_;

  // Only for a module.
  std::optional<CodeOptions> code_;
  std::map<std::string, uint64_t, std::less<>> symbols_;
};

} // namespace rvx::kmd::accel
