// The scheduler's events behind the application's.
#pragma once

#include "pocl/pocl_core.h"

#include "sched/scheduler.h"

#include <unordered_map>

namespace rvx::umd {

/// The event of a command in one of this driver's queues. It lives at least as long as PoCL's.
class CommandEvent final : public Event {
public:
  CommandEvent(cl_event handle, QueueOrder &queue, uint64_t cancellations)
      : Event(&queue, cancellations), handle_(handle) {}

  /// Made when it is first needed, which may be before its command is submitted.
  static const std::shared_ptr<CommandEvent> &of(cl_event handle);

  // PoCL passes a command's wait list entry by entry, and then submits the command, all on one thread.
  void add_wait(EventPtr awaited) { wait_list_.push_back(std::move(awaited)); }
  WaitList take_wait_list() { return std::move(wait_list_); }

  /// For an event whose command is the last of several launches: counts one of the others in its modelled time.
  void add_earlier_part(const Outcome &outcome) { earlier_parts_ns_ += outcome.modelled_ns; }

  // PoCL's operations.
  static void update(cl_device_id, cl_event handle);
  static void free(cl_event handle);

  bool has_callbacks() const override;
  void notify_submitted() override;
  void notify_running() override;

private:
  void on_completed(const Outcome &outcome) override;

  const cl_event handle_;              ///< PoCL may free it once it has completed
  std::shared_ptr<CommandEvent> self_; ///< the reference that the handle holds
  WaitList wait_list_;
  Outcome outcome_;
  uint64_t earlier_parts_ns_ = 0;
};

/// The event of each launch of a non-uniform range but the last, which has the application's.
class PartEvent final : public Event {
public:
  explicit PartEvent(std::shared_ptr<CommandEvent> whole)
      : Event(whole->queue(), whole->cancellations_before()), whole_(std::move(whole)) {}

private:
  void on_completed(const Outcome &outcome) override { whole_->add_earlier_part(outcome); }

  const std::shared_ptr<CommandEvent> whole_;
};

/// The devices' time while events get theirs from the timing model. Only a command that completes in a queue with
/// profiling moves it on.
uint64_t modelled_now_ns();

/// The unfinished events of a context that commands wait for, and that no queue of this driver completes: user events,
/// and those of other drivers.
class ExternalEvents {
public:
  explicit ExternalEvents(Scheduler &scheduler) : scheduler_(scheduler) {}

  /// The scheduler's event, which finishes when the handle does.
  EventPtr watch(cl_event handle) EXCLUDES(mutex_);

private:
  static void CL_CALLBACK on_completed(cl_event handle, cl_int status, void *self);
  EventPtr take(cl_event handle) EXCLUDES(mutex_);

  Scheduler &scheduler_;
  Mutex mutex_;
  std::unordered_map<cl_event, EventPtr> events_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
