// Fusion's two threads, one of each in the process. Each is started when it is first needed.
#pragma once

#include <chrono>
#include <functional>

namespace rvx::umd {

/// For jobs that wait for the compiler. They run one at a time, in order. False if there is no thread to be had.
bool run_in_background(std::function<void()> job);

/// For short jobs. False if there is no thread to be had.
bool run_after(std::chrono::nanoseconds delay, std::function<void()> job);

} // namespace rvx::umd
