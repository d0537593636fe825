#pragma once

#include "memory/page_table.h"
#include "rvx/description/description.h"

namespace rvx::kmd::ring {

/// What the hardware has at fixed addresses: scratchpads and register windows. Kernels see each at its physical
/// address, with paging or without, so that a vendor's code can name it. The emulator has plain memory in their place.
class FixedMemory {
public:
  /// Refuses ranges that overlap, or that `layout` has no room for.
  FixedMemory(PhysicalMemory &memory, const description::Device &device, const AddressLayout &layout);

  void map_into(PageTable &table) const;
  bool overlaps(Extent addresses) const;

  /// Empty without a scratchpad.
  std::optional<uint64_t> local_memory(unsigned hart) const;
  /// Follows Workspace::reset, and puts the scratchpads in the place of its local memories.
  void configure(rvx_configuration &configuration) const;

private:
  struct Range {
    std::string name;
    Extent addresses;
    uint64_t bits = pte_writable;
    Pages stand_in; ///< only on the emulator
    Mapping reservation;

    uint64_t physical() const { return stand_in.extents().empty() ? addresses.offset : stand_in.physical(); }
  };

  std::vector<Range> ranges_;
  std::vector<size_t> scratchpads_; ///< for each hart, an index into `ranges_`
};

} // namespace rvx::kmd::ring
