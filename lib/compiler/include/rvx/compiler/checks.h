// What a kernel built with Variant::check reads, and what it reports.
#pragma once

#include "rvx/compiler/types.h"

#include <span>
#include <string_view>

namespace rvx::compiler {

struct CheckRange {
  uint64_t begin = 0;
  uint64_t bytes = 0;
};

/// ArgumentHeader::check_table points to this, followed by two arrays of CheckRange:
/// - One for each kernel argument. For a buffer or sub-buffer it is exactly that; for an SVM pointer, the whole
///   allocation; for a `local` argument, its offset in local memory and its size. All others are zero.
/// - The allocations, sorted and disjoint, that a pointer of unknown origin may reach: the context's SVM allocations
///   and the launch's buffers, image descriptors and pixels, printf buffers and program-scope variables.
struct CheckTable {
  uint64_t allocation_count = 0;
  uint64_t reserved = 0;
};

/// The low half of the first word of RVX_ECALL_ABORT.
enum class CheckKind : uint32_t { Read = 0x100, Write, Barrier };

/// The six words of RVX_ECALL_ABORT, in order.
struct CheckFailure {
  CheckKind kind;
  uint32_t work_item; ///< its linear local id
  uint64_t address;   ///< for a Barrier, the linear local id of a work-item that did not come to it
  uint64_t bytes;
  CheckRange object; ///< what the pointer was derived from, or else the nearest allocation below the address
  uint64_t name;     ///< where in KernelCode::elf the object's description starts; 0 for none
};
static_assert(sizeof(CheckFailure) == 6 * sizeof(uint64_t));

namespace detail {

inline std::string describe_work_item(uint64_t linear, const Size3 &size) {
  return "work-item (" + std::to_string(linear % size[0]) + ", " + std::to_string(linear / size[0] % size[1]) + ", " +
         std::to_string(linear / size[0] / size[1]) + ")";
}

inline std::string describe_place(uint64_t address, const CheckRange &object) {
  if (address < object.begin)
    return std::to_string(object.begin - address) + " bytes before the start of ";
  if (address - object.begin < object.bytes)
    return "across the end of ";
  return std::to_string(address - object.begin - object.bytes) + " bytes past the end of ";
}

} // namespace detail

/// What a failed check says, such as "work-item (3, 0, 0) writes 4 bytes, 0 bytes past the end of argument 1, `out`,
/// 1024 bytes". The ids are local. Empty if the words do not come from a check.
inline std::string describe_check_failure(std::span<const uint64_t, 6> words, const KernelCode &code,
                                          const Size3 &local_size) {
  const CheckFailure failure{
      CheckKind(words[0]), uint32_t(words[0] >> 32), words[1], words[2], {words[3], words[4]}, words[5]};
  if (failure.kind < CheckKind::Read || failure.kind > CheckKind::Barrier)
    return {};
  std::string text = detail::describe_work_item(failure.work_item, local_size);
  if (failure.kind == CheckKind::Barrier)
    return text + " waits at a barrier that " + detail::describe_work_item(failure.address, local_size) +
           " does not reach";
  text += (failure.kind == CheckKind::Read ? " reads " : " writes ") + std::to_string(failure.bytes) + " bytes, ";
  const bool named = failure.name != 0 && failure.name < code.elf.size();
  if (!named && failure.object.bytes == 0)
    return text + "outside every allocation";
  return text + detail::describe_place(failure.address, failure.object) +
         (named ? code.elf.c_str() + failure.name : "an allocation") + ", " + std::to_string(failure.object.bytes) +
         " bytes";
}

} // namespace rvx::compiler
