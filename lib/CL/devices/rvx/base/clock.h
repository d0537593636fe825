#pragma once

#include <cstdint>
#include <ctime>

namespace rvx::umd {

inline constexpr uint64_t second_ns = 1'000'000'000;

/// The time on the clock that the KMD's results and PoCL's events use.
inline uint64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * second_ns + time.tv_nsec;
}

} // namespace rvx::umd
