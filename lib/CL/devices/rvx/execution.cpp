// How a queue starts, collects and completes one command.
#include "error_file.h"
#include "fault_report.h"
#include "fusion_cargo.h"
#include "profile.h"
#include "queue.h"
#include "transfer.h"
#include "verify.h"

namespace rvx::umd {
namespace {

/// Leaves room in the device's ring for other queues.
constexpr size_t max_running = 64;
constexpr uint64_t polling_ns = 100'000;

/// Lets go of a lock for the rest of a block.
class Unlocked {
public:
  explicit Unlocked(GraphLock &lock) : lock_(lock) { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }

private:
  GraphLock &lock_;
};

bool runs_application_code(const Command &command) {
  if (command.host_work && command.host_work->type == CL_COMMAND_SVM_FREE)
    return true;
  return command.event && __atomic_load_n(&command.event->callback_list, __ATOMIC_RELAXED);
}

void mark_submitted(const Command &command) {
  if (!command.event)
    return;
  POCL_LOCK_OBJ(command.event);
  pocl_update_event_submitted(command.event);
  POCL_UNLOCK_OBJ(command.event);
}

void mark_running(const Command &command) {
  if (command.event && __atomic_load_n(&command.event->status, __ATOMIC_RELAXED) == CL_SUBMITTED)
    pocl_update_event_running(command.event);
}

/// The KMD polls briefly before it sleeps. A merged launch gets as much polling as its parts would have had, or the
/// wake-up would cost more than merging saved.
bool await_launch(rvxTicket ticket, uint32_t parts, uint64_t timeout_ns, rvxDevice device) {
  for (uint32_t part = 1; part < parts && timeout_ns > polling_ns; ++part)
    if (rvxLaunchAwait(ticket, polling_ns, device) != RVX_ERROR_NOT_READY)
      return true;
  return rvxLaunchAwait(ticket, timeout_ns, device) != RVX_ERROR_NOT_READY;
}

/// A Ready launch that has to wait for its turn becomes Pending again, so that it holds up no thread and no other
/// command.
bool has_to_wait_for_turn(const CommandPtr &command) {
  Launch &launch = *command->launch;
  if (!(launch.uses_printf || options().verify) || launch.turn.was_requested() || command->status != CL_COMPLETE)
    return false;
  const auto earlier_turns = std::make_shared<Command>();
  const auto begin = [earlier_turns, context = command->queue->context().shared_from_this()] {
    const GraphLock lock = context->graph().lock();
    Graph::mark_finished(*earlier_turns);
  };
  if (launch.turn.request(command->queue->device(), begin))
    return false;
  Graph::connect(command, earlier_turns, Dependency::Order);
  Graph::seal(command);
  return true;
}

cl_int event_status(rvxStatus status) {
  switch (status) {
  case RVX_SUCCESS:
    return CL_COMPLETE;
  case RVX_ERROR_LAUNCH_SKIPPED:
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  case RVX_ERROR_DEVICE_LOST:
    return CL_DEVICE_NOT_AVAILABLE;
  default:
    return CL_OUT_OF_RESOURCES;
  }
}

} // namespace

bool Queue::may_start(const Command &command, Worker worker) const {
  if (command.is_launch && running_.size() >= max_running)
    return false;
  if (worker == Worker::SubmitThread)
    return true;
  if (worker != Worker::FinalizeThread && runs_application_code(command))
    return false;
  return worker == Worker::Waiter || !command.host_work || is_brief(*command.host_work);
}

bool Queue::start_next(GraphLock &lock, Worker worker) {
  if (ready_.empty() || !may_start(*ready_.front(), worker))
    return false;
  const CommandPtr command = std::move(ready_.front());
  ready_.pop_front();
  if (!command->is_launch)
    run_host_command(lock, command);
  else if (!has_to_wait_for_turn(command))
    start_launch(lock, command);
  return true;
}

void Queue::start_launch(GraphLock &lock, const CommandPtr &command) {
  Launch &launch = *command->launch;
  ClResult<> started;
  if (command->status == CL_COMPLETE) {
    const Unlocked unlocked(lock);
    mark_submitted(*command);
    if (command->cargo)
      started = command->cargo->assemble(launch, *context_, device_index_);
    if (launch.code)
      started = launch.stage(*context_, device_index_);
  }
  // Under the lock, so that the running list is in the ring's order and the guard's result cannot be taken meanwhile.
  const rvxTicket guard = Graph::take_guard(*command);
  if (started && command->status == CL_COMPLETE && launch.code) {
    rvxLaunchConfig config = launch.config();
    config.after = guard;
    if (const rvxStatus status = rvxLaunch(&command->ticket, &config, launch.space->kmd().get()))
      started = kmd_failure(status);
  }
  if (!started) {
    command->status = started.error().code;
    const Unlocked unlocked(lock);
    if (!command->cargo) // the originals try for themselves
      context_->report("kernel `" + launch.name() + "` could not be started: " + started.error().message);
  }
  // One that failed takes its turn too, so that events end in order.
  running_.push_back(command);
  ++started_;
  Graph::mark_running(*command);
}

void Queue::run_host_command(GraphLock &lock, const CommandPtr &command) {
  if (command->status == CL_COMPLETE && (command->event || command->cargo)) {
    ClResult<> outcome;
    {
      const Unlocked unlocked(lock);
      mark_submitted(*command);
      mark_running(*command);
      if (command->host_work) {
        const TransferRecord record(id_, *command->host_work);
        outcome = run_on_host(device_index_, *command->host_work);
      }
      if (!outcome && !command->cargo)
        context_->report("a command failed: " + outcome.error().message);
    }
    command->status = outcome ? CL_COMPLETE : outcome.error().code;
  }
  complete(lock, command);
  hurried_ &= has_work();
}

bool Queue::collect_next(GraphLock &lock, Worker worker, uint64_t timeout_ns) {
  const auto off_limits = [&](const Command &command) {
    return worker != Worker::FinalizeThread && runs_application_code(command);
  };
  if (running_.empty() || off_limits(*running_.front()))
    return false;
  // An attempt counts too, or the finalize thread would never hand the work back once it has taken it.
  collected_by_callers_ += worker != Worker::FinalizeThread;
  if (collecting_)
    return false;
  const CommandPtr command = running_.front();
  collecting_ = true;
  bool ended = true;
  if (const rvxTicket ticket = command->ticket; ticket || command->status == CL_COMPLETE) {
    const Unlocked unlocked(lock);
    mark_running(*command);
    ended = !ticket || await_launch(ticket, command->launch->parts, timeout_ns, device_.kmd);
  }
  ended = ended && !off_limits(*command);
  if (ended) {
    take_result(lock, *command);
    complete(lock, command);
    running_.pop_front();
    hurried_ &= has_work();
  }
  collecting_ = false;
  return ended;
}

void Queue::take_result(GraphLock &lock, Command &command) {
  rvxLaunchResult result{};
  std::string loss;
  const bool ran = command.ticket != 0;
  if (ran) {
    const rvxStatus status = rvxLaunchWait(&result, std::exchange(command.ticket, 0), 0, device_.kmd);
    command.status = event_status(status);
    if (command.cargo && status != RVX_ERROR_LAUNCH_SKIPPED)
      command.cargo->mark_started();
    command.device_start_ns = result.start_ns;
    command.device_end_ns = result.end_ns;
    const bool unexplained = status != RVX_SUCCESS && status != RVX_ERROR_LAUNCH_SKIPPED && !result.fault.cause;
    if (unexplained && !command.cancelled) {
      loss = rvxGetLastError();
      Graph::cancel_dependants(command);
    }
  }

  const bool succeeded = command.status == CL_COMPLETE;
  const Unlocked unlocked(lock);
  const std::unique_ptr<Launch> launch = std::move(command.launch);
  launch->unstage(*context_);
  if (result.fault.cause != RVX_FAULT_NONE)
    if (const Launch *culprit = command.cargo ? command.cargo->blame(*launch, result.fault) : launch.get()) {
      mark_error();
      context_->report(describe_fault(*culprit, *context_, result.fault));
    }
  if (!loss.empty()) {
    mark_error();
    context_->report("kernel `" + launch->name() + "` failed with the commands queued behind it: " + loss);
  }
  if (ran && (succeeded || result.fault.cause != RVX_FAULT_NONE)) {
    record_launch(id_, *launch, result);
    finish_verification(*launch, result);
  }
}

void Queue::complete(GraphLock &lock, const CommandPtr &command) {
  // PoCL frees the node, and perhaps the event, while other threads can still see the command.
  command->host_work = nullptr;
  if (cl_event event = std::exchange(command->event, nullptr)) {
    const cl_int status = command->status;
    command->completer = std::this_thread::get_id();
    const Unlocked unlocked(lock);
    pocl_update_event_finished(status, nullptr, 0, event, nullptr);
  }
  if (command->cargo)
    std::exchange(command->cargo, nullptr)->settle(command->status);
  command->completer = {};
  Graph::mark_finished(*command);
  if (command->awaited)
    awaited_finished_.notify_all();
}

} // namespace rvx::umd
