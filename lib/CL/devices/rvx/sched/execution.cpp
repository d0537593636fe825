#include "sched/execution.h"

#include "base/clock.h"
#include "launch/fault_report.h"
#include "launch/observer.h"
#include "rvx/support/log.h"

#include <algorithm>

namespace rvx::umd {
namespace {

/// How long the KMD polls for a launch's end before it sleeps.
constexpr uint64_t kmd_polling_ns = 100'000;

cl_int event_status(const LaunchEnd &end) {
  switch (end.status) {
  case RVX_SUCCESS:
    return CL_COMPLETE;
  case RVX_ERROR_LAUNCH_SKIPPED:
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  case RVX_ERROR_OUT_OF_MEMORY:
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  case RVX_ERROR_DEVICE_LOST:
    return end.was_in_ring ? CL_DEVICE_NOT_AVAILABLE : CL_OUT_OF_RESOURCES;
  default:
    return CL_OUT_OF_RESOURCES;
  }
}

/// `kind` is the part of the message that is the same for each launch that fails in this way.
void report_kernel_failure(const Context &context, const std::string &kind, const std::string &message) {
  bool is_repeat = false;
  for (const auto &observer : observers())
    is_repeat |= observer->kernel_failed(kind);
  if (is_repeat)
    context.call_back(message);
  else
    context.report(message);
}

void report_not_started(const Context &context, const Command &command, const std::string &cause) {
  const std::string kind = "kernel `" + command.launch()->name() + "` could not be started";
  if (command.kind() != Command::Kind::Proxy)
    report_kernel_failure(context, kind, kind + ": " + cause);
}

} // namespace

Outcome Executor::run_on_host(const Command &command, cl_int status) const {
  const std::optional<Outcome> known = command.outcome_without_running();
  if (known && known->status != CL_COMPLETE)
    return *known;
  if (status != CL_COMPLETE)
    return {status};
  command.event()->notify_submitted();
  command.event()->notify_running();
  if (known)
    return *known;

  const bool is_observed = !observers().empty() && command.transfer();
  const uint64_t start_ns = is_observed ? now_ns() : 0;
  const ClResult<> done = command.host_work()->run(device_index);
  if (is_observed)
    for (const auto &observer : observers())
      observer->transfer_ended(queue_id, *command.transfer(), start_ns, now_ns());
  if (done && device.models_event_times && command.transfer())
    return {.modelled_ns = device.model.transfer_ns(command.transfer()->region.bytes())};
  if (done)
    return {};
  if (command.kind() != Command::Kind::Proxy)
    context->report("a command failed: " + done.error().message);
  return {done.error().code};
}

bool Executor::needs_lease(const Command &command) {
  return command.launch()->uses_printf || std::ranges::any_of(observers(), [&](const auto &observer) {
           return observer->needs_lease(*command.launch());
         });
}

Result<Submitter::JobPtr, cl_int> Executor::submit(const Command &command, Submitter::Earlier earlier) const {
  command.event()->notify_submitted();
  DeviceWork &work = *command.device_work();
  if (const ClResult<> staged = work.stage(*context, device_index); !staged) {
    report_not_started(*context, command, staged.error().message);
    return tl::make_unexpected(staged.error().code);
  }
  StagedLaunch &launch = work.launch();
  RVX_LOG(Debug, "queue ", queue_id, " submits `", launch.name(), "`: ", launch.device_grid().group_count(),
          " groups of ", launch.device_grid().items_per_group());
  return submitter.submit(launch.config(), launch.space->kmd().get(), std::move(earlier), command.event().get());
}

bool Executor::await(const Command &command, Submitter::Job &job, uint64_t timeout_ns) const {
  command.event()->notify_running();
  // A fused launch gets as much polling as its parts would have had, or waking up would cost more than fusing saved.
  for (uint32_t part = 1; part < command.launch()->parts && timeout_ns > kmd_polling_ns; ++part)
    if (submitter.await(job, kmd_polling_ns))
      return true;
  return submitter.await(job, timeout_ns);
}

Outcome Executor::conclude(const Command &command, const LaunchEnd &end, bool is_first_loss) const {
  DeviceWork &work = *command.device_work();
  StagedLaunch &launch = work.launch();
  const Outcome outcome{event_status(end), end.result.start_ns, end.result.end_ns,
                        device.models_event_times ? device.model.launch_ns(end.timing.cycles) : 0};
  const bool was_skipped = end.status == RVX_ERROR_LAUNCH_SKIPPED;
  RVX_LOG(Debug, "queue ", queue_id, " collects `", launch.name(), "`: status ", outcome.status, " after ",
          outcome.end_ns - outcome.start_ns, " ns");

  launch.unstage(*context);
  if (end.faulted()) {
    if (const std::optional<Launch> faulty = work.attribute_fault(end.result.fault))
      report_kernel_failure(*context, classify_fault(*faulty, end.result.fault),
                            describe_fault(*faulty, *context, end.result.fault));
  } else if (is_first_loss) {
    report_kernel_failure(*context, "kernel `" + launch.name() + "` lost its device",
                          "kernel `" + launch.name() + "` failed with the commands queued behind it: " + end.message);
  } else if (!end.was_in_ring && !was_skipped) {
    report_not_started(*context, command, end.message);
  }
  for (const auto &observer : observers())
    observer->launch_ended(queue_id, launch, end.status == RVX_SUCCESS || end.faulted() ? &end : nullptr);
  work.conclude(outcome, end.was_in_ring && !was_skipped);
  return outcome;
}

Outcome Executor::abandon(const Command &command, cl_int status) const {
  // Staging may have failed halfway.
  if (StagedLaunch &launch = command.device_work()->launch(); launch.space) {
    launch.unstage(*context);
    for (const auto &observer : observers())
      observer->launch_ended(queue_id, launch, nullptr);
  }
  return {status};
}

} // namespace rvx::umd
