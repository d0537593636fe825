// Timed launches of kernels.S, on the devices that CMakeLists.txt lists.
#pragma once

#include "harness.h"

namespace harness {

enum TimedDevice { OneHart, SixteenHarts, Changed, SpacemitX60, OutOfOrder, Unpaged, TimedDevices };

struct Work {
  const char *kernel;
  uint64_t rounds = 1, groups = 1;
  rvxAddress buffer = 0;
  uint64_t bytes = 0, bytes_between_groups = 0;
};

class TimedSession : public Session {
public:
  explicit TimedSession(TimedDevice ordinal) : Session("timing", ordinal) {}

  rvxLaunchTiming time(const Work &work) const {
    const Launch launch{
        work.kernel, {work.rounds, work.buffer, work.bytes, work.bytes_between_groups}, {work.groups, 1, 1}};
    rvxLaunchTiming timing{};
    check(rvxLaunchWaitTimed(nullptr, &timing, start(launch), patience, device));
    return timing;
  }

  /// All the words of the timing of a launch that does some of everything, on memory of its own.
  Words time_mixture() const {
    constexpr uint64_t bytes = 2 * mib;
    const rvxLaunchTiming timing = time({"mixture", 100, 300, allocate(bytes + page), bytes});
    const auto *first = reinterpret_cast<const uint64_t *>(&timing);
    return {first, first + sizeof timing / sizeof *first};
  }
};

} // namespace harness
