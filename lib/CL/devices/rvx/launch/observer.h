// How the tools in observe/ follow what the driver does. The driver knows them only through this interface.
#pragma once

#include "launch/staging.h"
#include "memory/transfer.h"

#include <span>

namespace rvx::umd {

/// Any thread may call these, several at once, and never with the scheduler's lock.
class Observer {
public:
  virtual ~Observer() = default;

  /// Whether the launch must hold its device's lease, which keeps out all other launches that need it, from
  /// launch_starting to launch_ended.
  virtual bool needs_lease(const Launch &) const { return false; }

  /// A source is about to be compiled under `file_name`, which the observer may change.
  virtual void compiling(std::string_view /*source*/, std::string & /*file_name*/) {}
  virtual void compiled(const compiler::Program &) {}
  virtual void kernel_loaded(const std::shared_ptr<const LoadedKernel> &) {}

  /// The launch's buffers are on the device, and its argument block is still as the application's arguments made it.
  virtual void launch_starting(StagedLaunch &, const Context &) {}
  /// The launch is complete, and goes to the device next.
  virtual void launch_staged(const StagedLaunch &, const Context &) {}
  /// Follows every launch_starting. `end` is null unless the kernel ran, to its end or to a fault.
  virtual void launch_ended(uint64_t /*queue_id*/, const StagedLaunch &, const LaunchEnd * /*end*/) {}

  virtual void transfer_ended(uint64_t /*queue_id*/, const Transfer &, uint64_t /*start_ns*/, uint64_t /*end_ns*/) {}
  /// Whether it listens to `not_fused`. Finding the reasons takes time.
  virtual bool wants_fusion_reasons() const { return false; }
  /// Two launches that follow each other in a queue stay apart.
  virtual void not_fused(const std::string & /*first*/, const std::string & /*second*/, std::string_view /*reason*/) {}
  /// A launch has failed, and the application is being told. `failure` is the same for each launch that fails in this
  /// way. Returns whether the observer has counted it as a repeat, which then needs no report on stderr.
  virtual bool kernel_failed(const std::string & /*failure*/) { return false; }
};

/// Called once, before the first device opens.
void install_observers(std::vector<std::unique_ptr<Observer>> observers);

namespace detail {
inline std::span<const std::unique_ptr<Observer>> installed_observers;
}

/// Empty unless a tool is in use. Inline, since every launch asks several times.
inline std::span<const std::unique_ptr<Observer>> observers() { return detail::installed_observers; }

} // namespace rvx::umd
