// What a kernel built with Variant::check reads, and what it reports.
#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

struct CheckRange {
  uint64_t begin = 0;
  uint64_t bytes = 0;
  uint64_t writable_bytes = bytes; ///< 0 if it is read-only
};

/// ArgumentHeader::check_table points to this, followed by two arrays of CheckRange:
/// - One for each kernel argument. For a buffer or sub-buffer it is exactly that; for an SVM pointer, the whole
///   allocation; for a `local` argument, its offset in local memory and its size. All others are zero.
/// - The allocations, sorted and disjoint, that a pointer of unknown origin may reach: the context's SVM allocations
///   and the launch's buffers, image descriptors and pixels, printf buffers and program-scope variables.
struct CheckTable {
  uint64_t allocation_count = 0;
  uint64_t reserved[2]{}; ///< so that the table can be read as a CheckRange when there are no allocations
};

/// The low 16 bits of the first word of RVX_ECALL_ABORT.
enum class CheckKind : uint16_t { Read = 0x100, Write, Barrier, Race };

/// The six words of RVX_ECALL_ABORT, in order. An access that lies within its object was misaligned, or else a write
/// to a read-only object.
struct CheckFailure {
  CheckKind kind;
  uint16_t alignment_log2; ///< what the access requires
  uint32_t work_item;      ///< its linear local id
  uint64_t address;        ///< for a Barrier, the linear local id of a work-item that did not come to it
  uint64_t bytes;          ///< for a Race, a kernel::Race
  /// What the pointer was derived from, or else the nearest allocation below the address.
  uint64_t object_begin, object_bytes;
  uint64_t name; ///< where in KernelCode::elf the object's description starts; 0 for none
};
static_assert(sizeof(CheckFailure) == 6 * sizeof(uint64_t));

} // namespace rvx::compiler
