// One hart's view of the caches, and its prefetcher. The hart sees a shared level as if it had it to itself, and logs
// what it asks of it, so that shared_caches.h can put the harts together afterwards in an order that is always the
// same.
#pragma once

#include "timing/caches.h"

namespace rvx::counter {

inline constexpr unsigned stream_count = 16;

/// A line on its way between the first level and a later one.
struct Transfer {
  uint32_t instruction; ///< the index, in its block, of the instruction that caused it
  uint8_t level;        ///< the last one that it involves
  bool is_write_back;
  uint8_t stream;    ///< the prefetcher's entry that the line belongs to
  uint32_t position; ///< how many lines of that stream came before it

  /// It takes two lines to see a stream.
  bool is_prefetched() const { return position >= 2; }
};

/// A transfer that reached the first shared level.
struct SharedRequest {
  uint64_t granule : 60; ///< the address, divided by the shortest line's size
  uint64_t level : 2;    ///< as the hart saw it, less one
  uint64_t is_write_back : 1;
  uint64_t is_waited_for : 1; ///< nothing hid its latency
};

/// Lines by the last level that they involved. They are fractions once the shared levels have been extrapolated.
struct Traffic {
  std::array<double, most_levels> fetches{}, write_backs{};
};

/// The first level, after the first of all, that harts share; the number of levels if there is none.
unsigned first_shared_level(const MemoryModel &model);

class HartCaches {
public:
  /// A first level that is shared is divided evenly among its `first_level_sharers`.
  HartCaches(const MemoryModel &model, unsigned first_level_sharers);
  HartCaches(const HartCaches &) = delete;

  void reset(size_t log_limit);

  /// `waits` says that the hart stands still until the line is there.
  [[gnu::always_inline]] void access(uint64_t address, bool stores, bool waits, uint32_t instruction) {
    const uint64_t line = address >> line_shift_;
    if (line == last_line_ && last_is_dirty_ >= stores)
      return;
    const Location location{address, pages_.renumbered(address)};
    const Cache::Found found = caches_.front().touch(location, stores);
    last_line_ = line;
    last_is_dirty_ = stores || found == Cache::Found::Dirty;
    if (found == Cache::Found::Nothing)
      miss(location, waits, instruction);
    if (stores && found != Cache::Found::Dirty)
      dirty(location, instruction);
  }

  void access_range(uint64_t address, uint64_t bytes, bool stores, uint32_t instruction) {
    for (uint64_t line = address >> line_shift_; bytes != 0 && line <= (address + bytes - 1) >> line_shift_; ++line)
      access(line << line_shift_, stores, false, instruction);
  }

  std::vector<Transfer> transfers; ///< those that have not been timed yet
  Traffic traffic;
  std::vector<SharedRequest> log; ///< the first of the `shared_requests`
  uint64_t shared_requests = 0;

private:
  struct Stream {
    uint64_t line = 0;
    uint32_t length = 0;
    bool has_grown = false; ///< since it was last about to be replaced
  };

  void miss(Location location, bool waits, uint32_t instruction);
  void dirty(Location location, uint32_t instruction);
  unsigned find_stream(uint64_t line);
  void follow_stream(uint64_t line, Transfer &transfer);
  void record(const Transfer &transfer, uint64_t address, bool waits);

  const unsigned line_shift_, first_shared_;
  const bool prefetches_;
  std::vector<Cache> caches_;
  std::vector<Cache *> levels_;
  PageNumbers pages_;
  uint64_t last_line_ = UINT64_MAX;
  bool last_is_dirty_ = false;
  std::array<Stream, stream_count> streams_;
  std::array<uint32_t, stream_count> low_lines_{}; ///< of the streams, for the host to compare side by side
  unsigned next_to_replace_ = 0;
  size_t log_limit_ = 0;
};

} // namespace rvx::counter
