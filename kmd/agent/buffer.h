#pragma once

#include "device.h"
#include "elf_image.h"

namespace rvx::kmd::agent {

/// An allocation or a module, which the kernels of its context see as long as it exists.
class Buffer {
public:
  static std::unique_ptr<Buffer> allocate(const Context &context, uint64_t bytes, unsigned flags);
  static std::unique_ptr<Buffer> load(const Context &context, const ElfImage &image);
  /// Other memory, which that context sees at this address.
  std::unique_ptr<Buffer> mirror_in(const Context &context) const;

  Buffer(const Buffer &) = delete;
  ~Buffer();

  uint64_t address() const { return addresses_->address(); }
  uint64_t bytes() const { return memory_->bytes(); }
  /// Null if the memory is the agent's own.
  std::byte *host() const { return memory_->host(); }
  uint64_t symbol(std::string_view name) const;

  void share(const Context &other) const;
  void unshare(const Context &other) const;

  void write(uint64_t offset, wire::Bytes bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  void copy(uint64_t offset, const Buffer &from, uint64_t from_offset, uint64_t bytes) const;

private:
  /// Pages that kernels may use in one way. The offset counts from the buffer's start.
  struct Part {
    uint64_t offset, bytes, access;
  };

  Buffer(const Context &context, std::shared_ptr<const Allocation> memory);
  static std::vector<Part> parts_of(const ElfImage &image);

  const Context &context_;
  const std::shared_ptr<const Allocation> memory_;
  std::shared_ptr<const Allocation> addresses_; ///< `memory_`, but for a mirror the original's
  std::vector<Part> parts_;

  // For a module.
  std::optional<CodeOptions> code_;
  std::map<std::string, uint64_t, std::less<>> symbols_;
};

} // namespace rvx::kmd::agent
