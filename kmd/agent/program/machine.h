// What the machine that the agent runs on is and has.
#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

namespace rvx::agent {

inline constexpr uint64_t second = 1000000000;

inline uint64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * second + time.tv_nsec;
}

inline uint64_t read_time_csr() {
  uint64_t ticks = 0;
  __asm__ volatile("rdtime %0" : "=r"(ticks));
  return ticks;
}

/// The single-letter extensions, as the `misa` register has them.
uint64_t misa();
/// In bits; 0 without a vector unit.
uint64_t vlen();
/// Those that the agent may run on.
std::vector<int> usable_cpus();
/// The rate of the `time` CSR. It takes a few milliseconds.
uint64_t measure_timer_hz();

/// The lines of a device description.
std::string describe_machine();

} // namespace rvx::agent
