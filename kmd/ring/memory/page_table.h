#pragma once

#include "address_layout.h"
#include "memory/physical_memory.h"

namespace rvx::kmd::ring {

// The host sets the accessed and dirty bits, since a hart need not be able to.
inline constexpr uint64_t pte_readable = RVX_PTE_VALID | RVX_PTE_READ | RVX_PTE_USER | RVX_PTE_ACCESSED;
inline constexpr uint64_t pte_writable = pte_readable | RVX_PTE_WRITE | RVX_PTE_DIRTY;
inline constexpr uint64_t pte_executable = pte_readable | RVX_PTE_EXECUTE;

/// An address space. Its tables stay until it is destroyed.
class PageTable {
public:
  PageTable(PhysicalMemory &memory, const AddressLayout &layout);

  const AddressLayout &layout() const { return layout_; }
  uint64_t satp() const { return layout_.satp_mode | tables_.front().physical() / page_bytes; }

  /// Makes this table, which is still empty, use the lower tables that the root of `other` has now.
  void share_tables_of(const PageTable &other);

  void map(uint64_t address, uint64_t physical, uint64_t bytes, uint64_t bits);
  void map(uint64_t address, const Pages &pages, uint64_t bits);
  /// Maps the pages that `other` maps in this range, without the permission to write.
  void map_read_only(PageTable &other, uint64_t address, uint64_t bytes);
  void protect(uint64_t address, uint64_t bits);
  void unmap(uint64_t address, uint64_t bytes);

private:
  uint64_t *root() const { return reinterpret_cast<uint64_t *>(tables_.front().host()); }
  uint64_t *find_entry(uint64_t address, bool create);
  void fill(uint64_t *entries, uint64_t count, uint64_t first, uint64_t step);
  void set(uint64_t &entry, uint64_t value) { fill(&entry, 1, value, 0); }

  PhysicalMemory &memory_;
  const AddressLayout &layout_;
  std::vector<Pages> tables_;
};

} // namespace rvx::kmd::ring
