#include "memory.h"

#include "state.h"

static uint64_t touched_count;

/// In a valid address, all bits above those that the page table translates equal the highest of them.
static bool is_canonical(uint64_t address, int levels) {
  const int unused_bits = 64 - RVX_PAGE_SHIFT - levels * RVX_PTE_INDEX_BITS;
  return (uint64_t)((int64_t)(address << unused_bits) >> unused_bits) == address;
}

uint64_t *find_pte(uint64_t address) {
  if (!control.configuration.paging)
    return 0;
  const uint64_t root = CSR_READ(satp);
  if (!is_canonical(address, rvx_satp_levels(root)))
    return 0;
  uint64_t *table = (uint64_t *)((root & SATP_PAGE_NUMBER_MASK) << RVX_PAGE_SHIFT);
  for (int level = rvx_satp_levels(root) - 1; level > 0; --level) {
    const uint64_t entry = LOAD(table[rvx_pte_index(address, level)]);
    if (!(entry & RVX_PTE_VALID))
      return 0;
    table = (uint64_t *)rvx_pte_physical(entry);
  }
  return &table[rvx_pte_index(address, 0)];
}

bool map_on_demand(uint64_t address) {
  uint64_t *entry = find_pte(address);
  if (!entry || !(*entry & RVX_PTE_ON_DEMAND))
    return false;
  uint64_t **touched = (uint64_t **)control.configuration.touched_pages;
  if (__atomic_fetch_or(entry, RVX_PTE_VALID, __ATOMIC_ACQ_REL) & RVX_PTE_VALID)
    flush_tlb(); // this hart had kept the invalid entry
  else
    touched[__atomic_fetch_add(&touched_count, 1, __ATOMIC_RELAXED)] = entry;
  return true;
}

void forget_touched_pages(void) { touched_count = 0; }

void clear(uint64_t physical, uint64_t bytes) {
  volatile uint64_t *words = (uint64_t *)physical;
#pragma GCC unroll 8
  for (uint64_t i = 0; i < bytes / 8; ++i)
    words[i] = 0;
}

void wipe_shared_memory(void) {
  uint64_t **touched = (uint64_t **)control.configuration.touched_pages;
  for (uint64_t i = 0; i < touched_count; ++i) {
    clear(rvx_pte_physical(*touched[i]), RVX_PAGE_BYTES);
    *touched[i] &= ~(uint64_t)RVX_PTE_VALID;
  }
  forget_touched_pages();
  clear(control.configuration.arguments.physical, RVX_MAX_ARGUMENT_BYTES);
  clear(control.configuration.dispatch.physical,
        (sizeof(struct rvx_dispatch_area) + RVX_PAGE_BYTES - 1) / RVX_PAGE_BYTES * RVX_PAGE_BYTES);
}

void wipe_scratchpad(unsigned index) {
  clear(control.configuration.scratchpads[index], control.configuration.scratchpad_bytes);
}

void refresh_mappings(unsigned index) {
  const uint64_t epoch = LOAD(control.mapping_epoch);
  fence_acquire();
  if (control.configuration.paging)
    flush_tlb();
  flush_instructions();
  harts[index].mapping_epoch = epoch;
  STORE(control.tlb[index].epoch, epoch);
}
