// Small services of the host's operating system.
#pragma once

#include "rvx/support/unique_fd.h"

#include <atomic>
#include <cstdint>
#include <ctime>
#include <functional>
#include <thread>

namespace rvx::kmd {

inline constexpr uint64_t microsecond = 1000, millisecond = 1000 * microsecond, second = 1000 * millisecond;

inline uint64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * second + time.tv_nsec;
}

// For words that the device also uses. Both are sequentially consistent, which the sleep handshakes rely on.
inline uint64_t load(const uint64_t &word) { return __atomic_load_n(&word, __ATOMIC_SEQ_CST); }
inline void store(uint64_t &word, uint64_t value) { __atomic_store_n(&word, value, __ATOMIC_SEQ_CST); }

/// A thread that takes none of the application's signals.
std::thread start_thread(const char *name, std::function<void()> body);

/// Lets this thread run wherever any thread of the process may: its creator may be bound to one core.
void unbind_thread();

/// The same file, as none of the standard streams: an application that has closed one may still write to it.
UniqueFd above_standard_streams(UniqueFd file);

/// An empty file without a name.
UniqueFd make_memory_file(const char *label);
/// Makes it a sparse file of this size.
void size_memory_file(int file, uint64_t bytes);

} // namespace rvx::kmd
