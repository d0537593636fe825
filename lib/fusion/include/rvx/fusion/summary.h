// What a kernel may read and write, as the compiler finds it, for any launch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rvx::fusion {

/// An integer that the kernel computes. Operands are earlier terms. Arithmetic wraps at `bits`.
struct Term {
  enum class Kind : uint8_t {
    Unknown,
    Constant,  ///< `value`
    Parameter, ///< at the offset `value` in the argument block
    // Of the dimension `value`:
    LocalId,
    GroupId,
    LocalSize,
    GroupCount,
    GlobalOffset,
    Iteration, ///< how often the loop number `value` has gone round
    // Of `left`:
    Truncate,
    ZeroExtend,
    SignExtend,
    // Of `left` and `right`:
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    And,
    Divide,
    Minimum,
    Maximum,
    Carried, ///< `left` until the loop number `value` has gone round once, and then `right`
  };

  Kind kind = Kind::Unknown;
  uint8_t bits = 64;
  bool is_signed = false; ///< for ShiftRight, Divide, Minimum and Maximum
  uint32_t left = 0, right = 0;
  uint64_t value = 0;

  auto operator<=>(const Term &) const = default;
};

struct Condition {
  enum class Kind : uint8_t { Less, LessOrEqual, Equal, NotEqual };

  Kind kind = Kind::Less;
  bool is_signed = false;
  uint32_t left = 0, right = 0;
};

struct Loop {
  std::vector<Condition> to_repeat; ///< these hold whenever it goes round again
};

struct Access {
  uint32_t argument = 0; ///< a pointer or an image
  bool reads = false, writes = false;
  uint32_t offset = 0; ///< a term of 64 bits
  uint64_t bytes = 0;
  std::vector<Condition> guards; ///< these hold whenever it happens; the outermost is first
  uint64_t alignment = 1;        ///< it faults unless its address is a multiple of this, as an atomic does
  uint64_t variable_bytes = 0;   ///< if not 0, it is to a variable of this size, and `argument` means nothing
  std::string place;             ///< "file:line" in the user's source; may be empty
};

struct Summary {
  /// If not empty, why the kernel is never fused. Nothing else is then filled in, and it may touch anything.
  std::string obstacle;
  std::vector<Term> terms;
  std::vector<Loop> loops; ///< an outer loop before its inner ones
  std::vector<Access> accesses;
  /// To local, private and constant variables and through local pointers. No other launch sees them, but they may
  /// fault.
  std::vector<Access> own_accesses;
  std::vector<uint32_t> index_arguments; ///< the plain integers on which addresses or guards depend
  bool may_fault = false;                ///< in a way that its accesses do not show
  bool synchronizes = false;             ///< it has atomics or volatile accesses, so it might wait for the host
  bool may_skip_barriers = false;        ///< some work-items might return while others wait
  bool is_sweep = false; ///< all that it does is in its first loop, whose only test is its first to_repeat
  uint32_t sweep_counter = 0;
  uint64_t instructions = 0;
};

} // namespace rvx::fusion
