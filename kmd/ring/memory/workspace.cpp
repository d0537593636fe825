#include "memory/workspace.h"

namespace rvx::kmd::ring {
namespace {

// Each region has a slot of address space to itself and lies in its middle, so no stack frame can reach past the
// unmapped pages around it.
constexpr uint64_t upper_half = 0xffff800000000000, slot_bytes = uint64_t{1} << 38;
enum Slot : uint64_t { DispatcherSlot, DispatchSlot, ArgumentSlot, FirstHartSlot };

constexpr uint64_t pte_on_demand = (pte_writable & ~uint64_t{RVX_PTE_VALID}) | RVX_PTE_ON_DEMAND;

uint64_t slot_address(uint64_t slot) {
  // Each region is shifted a little further, so that their first pages fall into different entries of a direct-mapped
  // TLB.
  constexpr uint64_t stagger_pages = 11;
  return upper_half + slot * slot_bytes + slot_bytes / 2 + stagger_pages * slot * page_bytes;
}

uint64_t bytes_of_all_harts(const description::Device &device) {
  return uint64_t{device.clusters} * device.cores *
         (round_up(device.stack_bytes, page_bytes) + round_up(device.local_memory_bytes, page_bytes));
}

} // namespace

uint64_t Workspace::bytes_needed(const description::Device &device) {
  const uint64_t bytes = bytes_of_all_harts(device);
  // Page tables and the list of touched pages grow with those bytes. The upper tables and the small regions do not.
  constexpr uint64_t bytes_per_table_byte = 128, fixed_pages = 32, fixed_pages_per_hart = 8;
  return round_up(bytes + bytes / bytes_per_table_byte, page_bytes) +
         (fixed_pages + fixed_pages_per_hart * device.clusters * device.cores) * page_bytes;
}

Workspace::Workspace(PhysicalMemory &memory, const description::Device &device, const rvx_header &header)
    : memory_(memory), dispatcher_(memory.physical(header.dispatcher_offset)) {
  if (device.paging) {
    page_table_.emplace(memory);
    page_table_->map(slot_address(DispatcherSlot), dispatcher_, page_bytes, pte_executable);
    dispatcher_ = slot_address(DispatcherSlot);
    touched_pages_ = memory.allocate_contiguous(bytes_of_all_harts(device) / page_bytes * sizeof(uint64_t));
    zero_page_ = memory.allocate_contiguous(page_bytes);
  }
  for (unsigned hart = 0; hart < device.clusters * device.cores; ++hart) {
    stacks_.push_back(make_region(device.stack_bytes, FirstHartSlot + 2 * hart, pte_on_demand));
    local_memories_.push_back(make_region(device.local_memory_bytes, FirstHartSlot + 2 * hart + 1, pte_on_demand));
  }
  dispatch_ = make_region(sizeof(rvx_dispatch_area), DispatchSlot, pte_writable);
  arguments_ = make_region(RVX_MAX_ARGUMENT_BYTES, ArgumentSlot, pte_readable);
}

Workspace::Region Workspace::make_region(uint64_t bytes, uint64_t slot, uint64_t bits) {
  Region region{memory_.allocate_contiguous(bytes), slot_address(slot), round_up(bytes, page_bytes)};
  if (page_table_)
    page_table_->map(region.address, region.pages, bits);
  else
    region.address = region.pages.physical();
  return region;
}

void Workspace::reset(rvx_configuration &configuration) {
  // A new firmware does not know which pages the last one's kernels touched.
  if (page_table_ && std::exchange(used_, true))
    for (const auto *regions : {&stacks_, &local_memories_})
      for (const Region &region : *regions) {
        region.pages.clear();
        page_table_->map(region.address, region.pages, pte_on_demand);
      }

  configuration.paging = page_table_.has_value();
  configuration.dispatcher = dispatcher_;
  configuration.dispatch = {dispatch_.pages.physical(), dispatch_.address};
  configuration.arguments = {arguments_.pages.physical(), arguments_.address};
  configuration.touched_pages = page_table_ ? touched_pages_.physical() : 0;
  for (size_t hart = 0; hart < stacks_.size(); ++hart)
    configuration.hart[hart] = {stacks_[hart].address + stacks_[hart].bytes, local_memories_[hart].address};
}

bool Workspace::is_below_stack(uint64_t address, unsigned hart) const {
  return page_table_ && hart < stacks_.size() && stacks_[hart].address - 1 - address < slot_bytes / 2;
}

} // namespace rvx::kmd::ring
