#include "memory/page_table.h"

#include <algorithm>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t entries_per_table = page_bytes / sizeof(uint64_t);

uint64_t make_entry(uint64_t physical, uint64_t bits) {
  return physical / page_bytes << RVX_PTE_PAGE_NUMBER_SHIFT | bits;
}

uint64_t pages_in_same_table(uint64_t address, uint64_t bytes) {
  return std::min(entries_per_table - rvx_pte_index(address, 0), bytes / page_bytes);
}

} // namespace

PageTable::PageTable(PhysicalMemory &memory, const AddressLayout &layout) : memory_(memory), layout_(layout) {
  tables_.push_back(memory.allocate_contiguous(page_bytes));
}

void PageTable::share_tables_of(const PageTable &other) {
  std::copy_n(other.root(), entries_per_table, root());
  tables_.front().publish();
}

/// A hart may be walking the table, so an entry changes in one store.
void PageTable::fill(uint64_t *entries, uint64_t count, uint64_t first, uint64_t step) {
  for (uint64_t i = 0; i < count; ++i)
    __atomic_store_n(&entries[i], first + i * step, __ATOMIC_RELEASE);
  memory_.publish(entries, count * sizeof *entries);
}

uint64_t *PageTable::find_entry(uint64_t address, bool create) {
  uint64_t *table = root();
  for (int level = rvx_satp_levels(layout_.satp_mode) - 1; level > 0; --level) {
    uint64_t &entry = table[rvx_pte_index(address, level)];
    if (entry == 0 && !create)
      return nullptr;
    if (entry == 0)
      set(entry, make_entry(tables_.emplace_back(memory_.allocate_contiguous(page_bytes)).physical(), RVX_PTE_VALID));
    table = memory_.at_physical<uint64_t>(rvx_pte_physical(entry));
  }
  return table + rvx_pte_index(address, 0);
}

void PageTable::map(uint64_t address, uint64_t physical, uint64_t bytes, uint64_t bits) {
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t pages = pages_in_same_table(address + done, bytes - done);
    fill(find_entry(address + done, true), pages, make_entry(physical + done, bits), make_entry(page_bytes, 0));
    done += pages * page_bytes;
  }
}

void PageTable::map(uint64_t address, const Pages &pages, uint64_t bits) {
  for (const Extent extent : pages.extents()) {
    map(address, pages.memory().physical(extent.offset), extent.bytes, bits);
    address += extent.bytes;
  }
}

void PageTable::map_read_only(PageTable &other, uint64_t address, uint64_t bytes) {
  for (uint64_t page = address; page < address + bytes; page += page_bytes)
    if (const uint64_t *entry = other.find_entry(page, false))
      set(*find_entry(page, true), *entry & ~uint64_t{RVX_PTE_WRITE | RVX_PTE_DIRTY});
}

void PageTable::protect(uint64_t address, uint64_t bits) {
  if (uint64_t *entry = find_entry(address, false))
    set(*entry, make_entry(rvx_pte_physical(*entry), bits));
}

void PageTable::unmap(uint64_t address, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t pages = pages_in_same_table(address + done, bytes - done);
    if (uint64_t *entries = find_entry(address + done, false))
      fill(entries, pages, 0, 0);
    done += pages * page_bytes;
  }
}

} // namespace rvx::kmd::ring
