#pragma once

#include "memory/page_table.h"
#include "rvx/description/description.h"
#include "rvx/kmd.h"

namespace rvx::kmd::ring {

/// The memory that every launch uses: stacks, local memory, arguments and the dispatch loop. With paging it has the
/// same addresses in each context.
class Workspace {
public:
  Workspace(PhysicalMemory &memory, const description::Device &device, const rvx_header &header,
            const AddressLayout &layout);

  /// About how much memory a workspace for `device` takes, and never less.
  static uint64_t bytes_needed(const description::Device &device);

  /// Puts the workspace as it was at first, and describes it for a firmware that has just started.
  void reset(rvx_configuration &configuration);

  /// Null without paging.
  const PageTable *page_table() const { return page_table_ ? &*page_table_ : nullptr; }

  rvxHartMemory hart_memory(unsigned hart) const { return {local_memories_[hart].address, stacks_[hart].address}; }

  /// The physical address of the page behind every RVX_MEM_READABLE_GUARD, which nobody can write. Only with paging.
  uint64_t zero_page() const { return zero_page_.physical(); }
  bool maps_zero_page(uint64_t pte) const { return page_table_ && rvx_pte_physical(pte) == zero_page(); }

  bool is_dispatcher(uint64_t pc) const { return pc - dispatcher_ < page_bytes; }
  bool is_stack_overflow(const rvx_trap &trap) const;

private:
  struct Region {
    Pages pages;
    uint64_t address = 0, bytes = 0;
  };

  uint64_t place(uint64_t bytes);
  Region make_region(uint64_t bytes, uint64_t bits);

  PhysicalMemory &memory_;
  std::optional<PageTable> page_table_;
  uint64_t dispatcher_ = 0;
  uint64_t gap_bytes_, next_address_, regions_placed_ = 0;
  Region dispatch_, arguments_;
  std::vector<Region> stacks_, local_memories_;
  Pages touched_pages_, zero_page_;
  bool used_ = false;
};

} // namespace rvx::kmd::ring
