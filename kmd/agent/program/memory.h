#pragma once

#include "rvx_agent.h"

#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace rvx::agent {

/// The memory file, and what kernels see of it. Thread-safe, also from a handler that has interrupted a kernel.
///
/// All contexts use the agent's one address space in turn, and a process may have only some 65,000 mappings. So a
/// region is mapped when a kernel first touches it, and stays until another context runs or there are too many.
class Memory {
public:
  explicit Memory(const wire::Configure &configuration);

  void map(const wire::Map &region);
  void unmap(const wire::Unmap &range);

  void discard(wire::Range range) const;
  void write(uint64_t offset, wire::Bytes bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  void move(wire::Move move) const;

  /// No kernel may be running. Returns whether that is another context than before.
  bool enter(uint64_t context);

  // These concern the context that was entered last.

  /// Maps the region that holds `address`. Returns a number that no other mapping has had, or 0 if there is no region.
  uint64_t touch(uint64_t address);
  /// Whether the address is in a buffer or module that kernels cannot write.
  bool is_read_only(uint64_t address);
  /// Empty if there is no code at `pc`. A compressed instruction has zeros in the upper half.
  std::optional<uint32_t> instruction_at(uint64_t pc);

private:
  using Key = std::pair<uint64_t, uint64_t>; ///< a context and an address

  struct Mapping {
    uint64_t bytes, number;
  };

  const wire::Map *find(uint64_t address) const;
  void check(wire::Range range) const;
  void hide_all();

  const uint64_t window_start_, window_bytes_;
  const int file_; ///< open as long as the process
  std::mutex mutex_;
  uint64_t context_ = 0, mappings_made_ = 0;
  std::map<Key, wire::Map> regions_;
  std::map<uint64_t, Mapping> mappings_; ///< by address
};

/// A new file in memory, which reads as zeros.
int create_memory_file(uint64_t bytes);

/// Replaces the range by zeros of the agent's own. With `must_be_free`, nothing may be mapped there yet.
void map_zeros(uint64_t address, uint64_t bytes, int protection, bool must_be_free = false);

} // namespace rvx::agent
