// Finds two work-items whose order matters, in the log of a probe.
#pragma once

#include "rvx/compiler/probe.h"

#include <functional>
#include <optional>
#include <span>

namespace rvx::umd {

enum class MemoryKind { Global, Local, Other };

/// Accesses by two work-items to one byte, of which at least one writes, with no barrier of theirs between them.
struct Conflict {
  compiler::ProbeEvent earlier, later;
  uint64_t address;
};

/// The first conflict in global or local memory. Atomic accesses conflict too: they are no race, but have no set order.
std::optional<Conflict> find_conflict(std::span<const compiler::ProbeEvent> events,
                                      const std::function<MemoryKind(uint64_t address)> &kind_of);

inline bool writes(const compiler::ProbeEvent &event) {
  return event.kind == compiler::ProbeEvent::Kind::Write || event.kind == compiler::ProbeEvent::Kind::AtomicWrite;
}

} // namespace rvx::umd
