// A kernel's probe is scalar code that logs its accesses, and puts a chosen byte in all that the kernel does not
// initialise. `rvx run --verify` runs it to explain a difference.
#pragma once

#include <cstdint>

namespace rvx::compiler {

/// A kernel that has this as its KernelInfo::attributes is built as a probe. Its variant must be scalar and unchecked.
inline constexpr const char *probe_attribute = "rvx_probe";

/// ArgumentHeader::check_table points to this, followed by room for `capacity` events.
struct ProbeLog {
  uint64_t fill = 0;        ///< the byte that stands in for all that the kernel has not initialised
  uint64_t local_bytes = 0; ///< how much local memory the launch uses
  uint64_t capacity = 0;
  uint64_t count = 0;            ///< passes `capacity` if events were lost
  uint64_t has_relaxed_math = 0; ///< set by the kernel
  uint64_t has_atomics = 0;      ///< set by an atomic write that is not part of printf, even if its event is lost
};

/// The events of one work-group are in the order in which they happened.
struct ProbeEvent {
  enum class Kind : uint16_t { Read, Write, AtomicRead, AtomicWrite, Barrier, SubGroupBarrier };

  uint64_t address;
  uint64_t group; ///< its linear id within the launch
  uint32_t bytes;
  uint16_t work_item; ///< its linear local id
  Kind kind;
};

} // namespace rvx::compiler
