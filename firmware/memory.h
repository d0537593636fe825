// Page tables as the firmware uses them, and the memory that all contexts share: stacks, local memory and arguments.
#ifndef RVX_FIRMWARE_MEMORY_H
#define RVX_FIRMWARE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/// The entry for `address` in this hart's page table, or null.
uint64_t *find_pte(uint64_t address);

/// Makes a page of stack or local memory valid, and notes it as touched. Returns false for any other address.
bool map_on_demand(uint64_t address);
void forget_touched_pages(void);

/// Zeroes whole words.
void clear(uint64_t physical, uint64_t bytes);

/// Zeroes all that the last context may have left for the next to see.
void wipe_shared_memory(void);

/// Each hart wipes its own, since it may be the only one that can reach it.
void wipe_scratchpad(unsigned index);

/// Brings this hart's TLB and instruction cache up to the host's mapping epoch.
void refresh_mappings(unsigned index);

#endif
