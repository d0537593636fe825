// The layout of a printf buffer, shared by the compiler, the device library and the host.
//
// A PrintfBuffer is followed by records, one for each call. A PrintfRecord is followed by items: the format, then the
// arguments. A PrintfItem is followed by its data. Each of these starts at a multiple of printf_alignment.
#pragma once

#include <stdint.h>

namespace rvx::kernel {

inline constexpr uint64_t printf_alignment = 8;

constexpr uint64_t printf_padded(uint64_t bytes) { return (bytes + printf_alignment - 1) & ~(printf_alignment - 1); }

struct PrintfBuffer {
  uint64_t capacity; ///< bytes for records
  uint64_t used;     ///< the cursor, which harts advance atomically
  uint64_t dropped;  ///< nonzero once a record did not fit
};

struct PrintfRecord {
  uint32_t bytes; ///< this header included
  uint32_t items; ///< written last: 0 if the launch ended before the record was complete
};

enum class PrintfKind : uint16_t { Integer, Float, String };

struct PrintfItem {
  PrintfKind kind;
  uint16_t element_bytes;
  uint32_t elements; ///< of a vector, or of a string without its terminator; 1 for a scalar or a pointer
};

} // namespace rvx::kernel
