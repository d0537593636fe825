#include "observe/verify_races.h"

#include "rvx/compiler/types.h"

#include <unordered_map>

namespace rvx::umd {
namespace {

using compiler::ProbeEvent;

class ConflictFinder {
public:
  explicit ConflictFinder(std::span<const ProbeEvent> events) : events_(events), clocks_(events.size()) {
    std::unordered_map<uint64_t, std::vector<Clock>> by_group;
    for (size_t index = 0; index < events.size(); ++index) {
      const ProbeEvent &event = events[index];
      std::vector<Clock> &items = by_group[event.group];
      items.resize(std::max<size_t>(items.size(), event.work_item + 1));
      Clock &clock = items[event.work_item];
      if (event.kind == ProbeEvent::Kind::Barrier)
        clock = {clock.barriers + 1, 0};
      clock.sub_group_barriers += event.kind == ProbeEvent::Kind::SubGroupBarrier;
      clocks_[index] = clock;
    }
  }

  /// Records that the event touches this byte.
  std::optional<Conflict> touch(uint32_t index, uint64_t address, MemoryKind kind) {
    const ProbeEvent &event = events_[index];
    History &history = blocks_[address / block_bytes][address % block_bytes];
    // The groups on one hart use its local memory one after another.
    if (const uint32_t last = history.read != none ? history.read : history.write;
        kind == MemoryKind::Local && last != none && events_[last].group != event.group)
      history = {};
    for (const uint32_t earlier : {history.write, history.read, history.other_read})
      if (earlier != none && (writes(event) || writes(events_[earlier])) && !are_ordered(earlier, index))
        return Conflict{events_[earlier], event, address};

    if (writes(event)) {
      history = {.write = index};
      return std::nullopt;
    }
    // A read by another group conflicts with any later write, so one by this group does not replace it.
    const auto is_of_other_group = [&](uint32_t read) { return read != none && events_[read].group != event.group; };
    if (is_of_other_group(history.read) ||
        (history.read != none && events_[history.read].work_item != event.work_item &&
         !is_of_other_group(history.other_read)))
      history.other_read = history.read;
    history.read = index;
    return std::nullopt;
  }

private:
  static constexpr uint32_t none = UINT32_MAX;
  static constexpr size_t block_bytes = 16;

  /// How many barriers a work-item has passed, and how many of its sub-group's since the last.
  struct Clock {
    uint32_t barriers = 0, sub_group_barriers = 0;
  };

  /// The events that touched a byte: the last write, and the last reads since then by two different work-items.
  struct History {
    uint32_t write = none, read = none, other_read = none;
  };

  bool are_ordered(uint32_t first, uint32_t second) const {
    const ProbeEvent &a = events_[first], &b = events_[second];
    const bool share_sub_group = a.work_item / compiler::sub_group_size == b.work_item / compiler::sub_group_size;
    return a.group == b.group &&
           (a.work_item == b.work_item || clocks_[first].barriers != clocks_[second].barriers ||
            (share_sub_group && clocks_[first].sub_group_barriers != clocks_[second].sub_group_barriers));
  }

  std::span<const ProbeEvent> events_;
  std::vector<Clock> clocks_; ///< of each event's work-item, when it happened
  std::unordered_map<uint64_t, std::array<History, block_bytes>> blocks_;
};

} // namespace

std::optional<Conflict> find_conflict(std::span<const ProbeEvent> events,
                                      const std::function<MemoryKind(uint64_t address)> &kind_of) {
  // This bounds the time and memory that a kernel with very large copies can cost.
  constexpr uint32_t max_bytes_of_an_access = 256;
  ConflictFinder finder(events);
  for (uint32_t index = 0; index < events.size(); ++index) {
    const ProbeEvent &event = events[index];
    const MemoryKind kind = kind_of(event.address);
    for (uint32_t byte = 0; kind != MemoryKind::Other && byte < std::min(event.bytes, max_bytes_of_an_access); ++byte)
      if (const auto conflict = finder.touch(index, event.address + byte, kind))
        return conflict;
  }
  return std::nullopt;
}

} // namespace rvx::umd
