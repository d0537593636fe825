#pragma once

#include "memory/allocation.h"
#include "module/elf_image.h"
#include "rvx/kmd.h"

namespace rvx::kmd {

class Context;

/// A shared object in a context's memory.
class Module {
public:
  Module(Context &context, std::span<const std::byte> file);
  Module(const Module &) = delete;
  ~Module();

  Context &context() const { return context_; }
  uint64_t base() const { return base_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t symbol(std::string_view name) const;
  std::vector<rvxInstructionCost> costs() const;

  /// Whether a launch of one of its functions needs describe_in().
  bool affects_launches() const { return reads_hart_id_ || slots_.has_value(); }
  void describe_in(rvx_command &command) const;

private:
  void install(const ElfImage &image, const Allocation &memory);
  void sync_code(const Allocation &memory);

  Context &context_;
  uint64_t allocation_ = 0, base_ = 0, bytes_ = 0;
  Extent code_; ///< all that is executable, from base_
  bool reads_hart_id_ = false;
  std::optional<Pages> slots_; ///< for the cost counter
  std::map<std::string, uint64_t, std::less<>> symbols_;
};

} // namespace rvx::kmd
