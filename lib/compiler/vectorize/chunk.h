// What the vectoriser knows of the device, and how it lays work-items out in lanes.
#pragma once

#include "ir/volume.h"
#include "rvx/compiler/types.h"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace llvm {
class Constant;
class DataLayout;
class Function;
class Instruction;
class LLVMContext;
class MDNode;
class Type;
class Value;
} // namespace llvm

namespace rvx::description {
struct CostTable;
}

namespace rvx::compiler::lanes {

/// No device description allows more local memory than this, or a larger stack.
inline constexpr uint64_t max_variable_bytes = 1 << 30;

/// The least that a device maps at a time, so a load cannot fault if another from the same page does not.
inline constexpr uint64_t page_bytes = 4096;

inline constexpr unsigned vector_registers = 32;
/// The most registers that one instruction works on: RVV's largest LMUL.
inline constexpr unsigned max_register_group = 8;

inline constexpr unsigned min_lanes = 2;
inline constexpr unsigned max_lanes = 256; // so that a lane's number fits a byte
/// The most neighbours that merge-rows makes one work-item.
inline constexpr unsigned max_rows = 8;
/// The most that unmask-full-chunks copies of a kernel.
inline constexpr unsigned max_unmasked_instructions = 1000;

struct Device {
  unsigned vlen = 256;
  unsigned integer_bits = 64; ///< of the widest vector element
  unsigned float_bits = 64;
  bool has_half = false;
  uint64_t max_buffer_bytes = UINT64_MAX;
  uint64_t stack_bytes = 0; ///< 0 if there is no limit
  unsigned pointer_bits = 64;
  uint64_t local_memory_bytes = 0;
  const description::CostTable *costs = nullptr;

  static Device of(const Target &target, const llvm::DataLayout &layout);

  bool has_vectors() const { return vlen != 0 && integer_bits != 0; }

  /// Whether so few 32-bit elements fill at most two registers, so that a chunk's overheads weigh heavily.
  bool is_short_row(uint64_t items) const { return items * 32 <= 2 * vlen; }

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
  bool has_idle_lanes() const { return count() * lanes != volume(local_size); }

  /// The dimension that the lanes run along, unless they span several.
  std::optional<unsigned> dimension() const;

  /// How far a lane's work-item lies from the chunk's first.
  uint64_t offset(unsigned lane, unsigned dimension) const;
};

/// Whether only this hart can see the memory. Address space 0 is no proof of that, as C++ kernels use it for all
/// memory.
bool is_private(const llvm::Value *pointer);
bool is_private_or_local(const llvm::Value *pointer);

/// For a branch to a fast path, which is its first successor, and to a fallback.
llvm::MDNode *likely_branch_weights(llvm::LLVMContext &context);

/// Adds `llvm.loop` metadata to the loop that this branch closes. `value` is null for a hint that has none.
void add_loop_hint(llvm::Instruction &back_edge, llvm::StringRef name, llvm::Constant *value);
/// Keeps LLVM's loop vectoriser from that loop, which may still be unrolled.
void forbid_vectorizing(llvm::Instruction &back_edge);

/// Placeholder calls for what is known only once the chunk is chosen. The numbers are as wide as an index.
enum class LaneQuery {
  Index,  ///< the number of the caller's lane
  Count,  ///< how many lanes the chunk has
  Active, ///< how many of them are active at the call
  All,    ///< takes a condition, and is true if its scalar test proves it for all of those
};
llvm::Function *declare(LaneQuery query, llvm::Function &caller);
bool is_call_of(LaneQuery query, const llvm::Value &value);
bool is_lane_query(const llvm::Value &value);

} // namespace rvx::compiler::lanes
