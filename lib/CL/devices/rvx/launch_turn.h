// Some launches need a device to themselves from their start until the host has collected them: those that print,
// since a device has one printf buffer, and those that are verified, whose extra runs must not queue behind a kernel
// that waits for the host. They take turns, first come first served, across all queues and contexts.
#pragma once

#include "device.h"

#include <functional>

namespace rvx::umd {

/// A launch's place in its device's line.
class LaunchTurn {
public:
  LaunchTurn() = default;
  LaunchTurn(const LaunchTurn &) = delete;
  /// Ends the turn, which must have begun if it was requested. The next one's `begin` may take the lock of any graph.
  ~LaunchTurn();

  bool was_requested() const { return device_ != nullptr; }

  /// True if the turn begins at once. If not, the thread that ends the turn before it calls `begin`. It never blocks.
  bool request(const Device &device, std::function<void()> begin);

private:
  const Device *device_ = nullptr;
};

} // namespace rvx::umd
