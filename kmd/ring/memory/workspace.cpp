#include "memory/workspace.h"

#include <algorithm>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t pte_on_demand = (pte_writable & ~uint64_t{RVX_PTE_VALID}) | RVX_PTE_ON_DEMAND;

// Each region is shifted a little further from such a multiple, so that their first pages fall into different entries
// of a direct-mapped TLB.
constexpr uint64_t region_alignment = 8 * mib, stagger_pages = 11;

uint64_t bytes_of_all_harts(const description::Device &device) {
  return uint64_t{device.clusters} * device.cores *
         (round_up(device.stack_bytes, page_bytes) + round_up(device.local_memory_bytes, page_bytes));
}

/// The regions are spread evenly, so that a stack frame or a wrong index has to be huge to reach another one.
uint64_t gap_between_regions(const description::Device &device, const AddressLayout &layout) {
  constexpr uint64_t regions_of_no_hart = 3;
  const uint64_t gaps = 2 * device.clusters * device.cores + regions_of_no_hart + 1;
  return (layout.workspace.bytes - bytes_of_all_harts(device)) / gaps - 2 * region_alignment;
}

} // namespace

uint64_t Workspace::bytes_needed(const description::Device &device) {
  const uint64_t bytes = bytes_of_all_harts(device);
  // Page tables and the list of touched pages grow with those bytes. The upper tables and the small regions do not.
  constexpr uint64_t bytes_per_table_byte = 128, fixed_pages = 32, fixed_pages_per_hart = 8;
  return round_up(bytes + bytes / bytes_per_table_byte, page_bytes) +
         (fixed_pages + fixed_pages_per_hart * device.clusters * device.cores) * page_bytes;
}

Workspace::Workspace(PhysicalMemory &memory, const description::Device &device, const rvx_header &header,
                     const AddressLayout &layout)
    : memory_(memory), dispatcher_(memory.physical(header.dispatcher_offset)),
      gap_bytes_(gap_between_regions(device, layout)), next_address_(layout.workspace.offset) {
  if (device.paging) {
    page_table_.emplace(memory, layout);
    const uint64_t physical = std::exchange(dispatcher_, place(page_bytes));
    page_table_->map(dispatcher_, physical, page_bytes, pte_executable);
    touched_pages_ = memory.allocate_contiguous(bytes_of_all_harts(device) / page_bytes * sizeof(uint64_t));
    zero_page_ = memory.allocate_contiguous(page_bytes);
  }
  for (unsigned hart = 0; hart < device.clusters * device.cores; ++hart) {
    stacks_.push_back(make_region(device.stack_bytes, pte_on_demand));
    local_memories_.push_back(make_region(device.local_memory_bytes, pte_on_demand));
  }
  dispatch_ = make_region(sizeof(rvx_dispatch_area), pte_writable);
  arguments_ = make_region(RVX_MAX_ARGUMENT_BYTES, pte_readable);
}

uint64_t Workspace::place(uint64_t bytes) {
  const uint64_t address =
      round_up(next_address_ + gap_bytes_, region_alignment) + regions_placed_++ * stagger_pages * page_bytes;
  next_address_ = address + bytes;
  return address;
}

Workspace::Region Workspace::make_region(uint64_t bytes, uint64_t bits) {
  Region region{memory_.allocate_contiguous(bytes), place(bytes), round_up(bytes, page_bytes)};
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

/// The address is just below the stack, or anywhere from there down to a stack pointer that has left it.
bool Workspace::is_stack_overflow(const rvx_trap &trap) const {
  if (!page_table_ || trap.hart >= stacks_.size())
    return false;
  const auto depth = [&](uint64_t address) { return static_cast<int64_t>(stacks_[trap.hart].address - address); };
  return depth(trap.mtval) > 0 && depth(trap.mtval) <= std::max(depth(trap.sp), static_cast<int64_t>(gap_bytes_ / 2));
}

} // namespace rvx::kmd::ring
