// What the vectoriser knows of the device, and how it lays work-items out in lanes.
#pragma once

#include "rvx/compiler/types.h"

#include <optional>

namespace llvm {
class Function;
class Type;
class Value;
} // namespace llvm

namespace rvx::compiler::lanes {

/// No device description allows more local memory than this, or a larger stack.
inline constexpr uint64_t max_variable_bytes = 1 << 30;

struct Machine {
  unsigned vlen = 256;
  unsigned integer_bits = 64; ///< of the widest vector element
  unsigned float_bits = 64;
  bool has_half = false;
  uint64_t max_buffer_bytes = UINT64_MAX;
  uint64_t stack_bytes = 0; ///< 0 if there is no limit

  static Machine of(const Target &target);

  /// Whether vector registers hold elements of this scalar type.
  bool supports(const llvm::Type *element) const;
};

/// A box of work-items, laid over the lanes with x running fastest. Lanes past the box or the group are inactive.
struct Chunk {
  Size3 local_size{1, 1, 1};
  Size3 extent{1, 1, 1};
  unsigned lanes = 1; ///< a power of two

  uint64_t items() const { return extent[0] * extent[1] * extent[2]; }
  uint64_t count_along(unsigned dimension) const {
    return (local_size[dimension] + extent[dimension] - 1) / extent[dimension];
  }
  uint64_t count() const { return count_along(0) * count_along(1) * count_along(2); }
  bool has_idle_lanes() const { return count() * lanes != local_size[0] * local_size[1] * local_size[2]; }

  /// The dimension that the lanes run along, unless they span several.
  std::optional<unsigned> dimension() const;

  /// How far a lane's work-item lies from the chunk's first.
  uint64_t offset(unsigned lane, unsigned dimension) const;
};

/// Whether only this hart can see the memory. Address space 0 does not tell: in C++ it reaches everything.
bool is_private(const llvm::Value *pointer);
bool is_private_or_local(const llvm::Value *pointer);

/// Calls that stand for what only a chunk can say. All return i64.
enum class LaneQuery { Index, Count, Active /* how many lanes are, where it is called */ };
llvm::Function *declare(LaneQuery query, llvm::Function &caller);
bool is_call_of(LaneQuery query, const llvm::Value &value);

} // namespace rvx::compiler::lanes
