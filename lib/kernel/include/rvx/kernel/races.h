// The shadow memory with which `--check` finds races on local memory, shared by the compiler, the device library and
// the host. A work-group has a Shadow on its stack, followed by a ShadowItem for each work-item and then a ShadowCell
// for each granule of local memory: the largest power of two of bytes that none of the kernel's accesses splits.
#pragma once

#include <stdint.h>

namespace rvx::kernel {

enum class AccessKind : uint8_t {
  Read,
  VolatileRead, ///< how programs for OpenCL 1.x read a word that others change atomically
  AtomicRead,
  Write,
  AgreedWrite, ///< a plain write, after which another work-item wrote the same value
  AtomicWrite,
  CompareAndSwap,
};

struct ShadowAccess {
  uint32_t time;  ///< Shadow::now at the access; 0 if there was none
  uint32_t place; ///< the low bits of an address in the code that made it
  uint16_t item;  ///< the linear local id
  AccessKind kind;
};

inline constexpr unsigned max_granule_bytes = 4;

/// The latest accesses to a granule, and for each the latest by another work-item that is not ordered before it.
struct ShadowCell {
  ShadowAccess write, other_write, read, other_read;
  uint32_t value; ///< what the latest write left
};

/// The times of a team's latest synchronisations. Its first work-item has them.
struct ShadowItem {
  uint32_t released, acquired, sub_group_barrier;
};

struct Shadow {
  uint64_t memory; ///< the address of the group's local memory
  uint32_t bytes;  ///< how much of it has cells
  uint32_t granule_log2, items;
  uint32_t team_size; ///< that of a sub-group if the kernel uses them, else 1
  uint32_t now;       ///< rises at each synchronisation
  uint32_t barrier;   ///< the time of the latest
};

/// Two accesses that race, in one word. A check that finds none gives 0.
struct Race {
  uint32_t earlier_place;
  uint16_t earlier_item;
  AccessKind earlier_kind, kind;
};

} // namespace rvx::kernel
