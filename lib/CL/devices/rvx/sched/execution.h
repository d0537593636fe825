// Carrying out one command: running its work, reporting its errors and telling the observers. Nothing here knows of
// other commands or of threads, and all of it is called without the scheduler's lock.
#pragma once

#include "sched/submitter.h"

namespace rvx::umd {

/// Where one queue's commands run.
struct Executor {
  const std::shared_ptr<Context> context;
  const Device &device;
  const size_t device_index; ///< in the context
  Submitter &submitter;
  const uint64_t queue_id;

  /// For a ready command that does not need the device. `status` is its event's, and may already be a failure.
  Outcome run_on_host(const Command &command, cl_int status) const;

  static bool needs_lease(const Command &command);

  /// Stages a launch and gives it to the submitter. Returns the event's error code if that cannot be done.
  Result<Submitter::JobPtr, cl_int> submit(const Command &command, Submitter::Earlier earlier) const;

  /// Whether the launch has ended within this time.
  bool await(const Command &command, Submitter::Job &job, uint64_t timeout_ns) const;

  /// For a launch that has ended. `is_first_loss`: it is the one that reports the loss of the device to its queue.
  Outcome conclude(const Command &command, const LaunchEnd &end, bool is_first_loss) const;
  /// For a launch that never reached the submitter.
  Outcome abandon(const Command &command, cl_int status) const;
};

} // namespace rvx::umd
