// What the agent backend and rvx-agent say to each other on the agent's standard input and output. All fields are
// little-endian. docs/agent.md describes how they are used.
#pragma once

#include "rvx_protocol.h"

#include <cstring>
#include <span>
#include <string_view>

namespace rvx::wire {

/// Any change to this file raises the version. Both sides must have the same.
inline constexpr unsigned version = 1;

/// The agent speaks first, in text: these words and the version, a description of its machine, and an empty line. That
/// much stays the same in every version.
inline constexpr std::string_view greeting = "# rvx-agent, wire format ", greeting_end = "\n\n";
/// With whatever a login script prints before it.
inline constexpr size_t longest_greeting = 64 << 10;

inline constexpr uint64_t most_pending_launches = 1024;
inline constexpr uint64_t most_copy_bytes = 1 << 20; ///< in one message
inline constexpr uint64_t most_message_bytes = most_copy_bytes + 4096;

/// The descriptor at which an agent on the host's own machine inherits the memory file.
inline constexpr int memory_fd = 3;

// The agent's address space, which fits Sv39. The program itself lies below all this, and far from a null pointer.
inline constexpr uint64_t hart_memory_start = uint64_t{8} << 30, hart_memory_end = uint64_t{40} << 30;
inline constexpr uint64_t hart_memory_gap = 128 << 20; ///< the least that is unmapped below each stack and local memory

struct HartLayout {
  uint64_t stack_bytes, local_memory_bytes;

  static constexpr uint64_t span(uint64_t bytes) {
    return (bytes + 2 * hart_memory_gap - 1) / hart_memory_gap * hart_memory_gap;
  }
  uint64_t start_of(uint64_t hart) const {
    return hart_memory_start + hart * (span(stack_bytes) + span(local_memory_bytes));
  }
  uint64_t stack(uint64_t hart) const { return start_of(hart) + hart_memory_gap; }
  uint64_t local_memory(uint64_t hart) const { return stack(hart) + span(stack_bytes); }
};

/// An `ecall` would be a system call, so the loader puts this in its place: a write to a CSR that no hart has.
inline constexpr uint32_t ecall = 0x00000073, trapping_ecall = 0xfff01073;

/// A message is a Header, the struct of its kind, and for some kinds more bytes. The agent acts on messages in order,
/// and answers in order. Launches run meanwhile, one at a time.
enum class Kind : uint32_t {
  // To the agent.
  Configure = 1, ///< comes first, and once. Its answer is a Ready.
  Map = 2,
  Unmap = 3,   ///< its empty answer says that no kernel can reach the memory any more
  Discard = 4, ///< a Range that is to read as zero
  Write = 5,   ///< a Range, and its bytes
  Read = 6,    ///< a Range. The answer has its bytes.
  Move = 7,
  Launch = 8, ///< followed by the arguments
  Ping = 9,   ///< has no struct, and an empty answer
  // From the agent.
  Answer = 64,
  Completion = 65, ///< followed by an rvx_time_span for each hart, if the launch asked for those
};

struct Header {
  Kind kind;
  uint32_t bytes; ///< that follow
};

enum class CycleSource : uint64_t { None = 0, Perf = 1, Csr = 2 };

struct Configure {
  uint64_t harts, cores_per_cluster;
  HartLayout layout;
  uint64_t window_start, window_bytes; ///< where buffers and modules lie; the memory file has the same size
  uint64_t inherits_memory;            ///< 0: the agent makes a memory file of its own
  CycleSource cycle_source;
  uint64_t csr_count;
  struct {
    uint64_t number, value;
    uint64_t writable; ///< the bits that a kernel may change
  } csrs[RVX_MAX_CSRS];
};

struct Ready {
  uint64_t misa, vlen, timer_hz;
  uint64_t now_ns;         ///< on the clock of completions
  char why_no_cycles[256]; ///< empty if the cycle source works
};

enum Access : uint64_t {
  Writable = 1,
  Executable = 2,
  Zeros = 4, ///< a readable guard, which is no part of the memory file
};

/// Shows a part of the memory file to the kernels of a context. All three numbers are whole pages.
struct Map {
  uint64_t context, address, bytes, offset, access;
};

/// Takes away each of the context's mappings that starts in the range.
struct Unmap {
  uint64_t context, address, bytes;
};

/// Of the memory file.
struct Range {
  uint64_t offset, bytes;
};

struct Move {
  uint64_t to, from, bytes;
};

enum LaunchFlags : uint64_t {
  Skip = 1,
  EveryHart = 2, ///< keep a chunk of groups for each hart, however late it wakes
  TimeHarts = 4,
};

struct Launch {
  uint64_t serial; ///< one more than that of the launch before
  uint64_t after;  ///< the serial of a pending launch that has to succeed first, or 0
  uint64_t context, function, flags, timeout_ns;
  uint64_t emulator; ///< as in rvx_launch
  uint64_t num_groups[3], local_size[3], global_offset[3], work_dim;
};

struct Fault {
  uint64_t cause; ///< an rvxFaultCause
  uint64_t hart, pc, return_address, address, group[3], detail[6];
};

struct Completion {
  uint64_t serial, skipped;
  rvx_time_span time;                  ///< in nanoseconds
  uint64_t cycles, hart_cycles, harts; ///< measured: the most of any hart, their sum, and how many took part
  Fault fault;
};

using Bytes = std::span<const std::byte>;

template <typename T>
Bytes bytes_of(const T &value) {
  return std::as_bytes(std::span(&value, 1));
}

/// Moves the first bytes of `message` into `value`. False if there are too few.
template <typename T>
[[nodiscard]] bool take(Bytes &message, T &value) {
  if (message.size() < sizeof value)
    return false;
  std::memcpy(&value, message.data(), sizeof value);
  message = message.subspan(sizeof value);
  return true;
}

} // namespace rvx::wire
