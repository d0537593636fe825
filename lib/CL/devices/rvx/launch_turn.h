// Some launches need a device to themselves from their start until the host has collected them: those that print,
// since a device has one printf buffer. They take turns, first come first served, across all queues and contexts.
#pragma once

#include "device.h"

#include <functional>

namespace rvx::umd {

/// A launch's place in its device's line.
class LaunchTurn {
public:
  LaunchTurn() = default;
  LaunchTurn(const LaunchTurn &) = delete;
  ~LaunchTurn() { end(); }

  bool was_requested() const { return device_ != nullptr; }

  /// True if the turn begins at once. If not, the thread that ends the turn before it calls `begin`. It never blocks.
  bool request(const Device &device, std::function<void()> begin);

  /// Ends a turn that has begun, if any was requested. The next launch's `begin` may take the lock of any graph.
  void end();

private:
  const Device *device_ = nullptr;
};

} // namespace rvx::umd
