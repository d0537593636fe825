#include "pocl/events.h"

#include "base/clock.h"
#include "pocl/objects.h"

#include <algorithm>

namespace rvx::umd {
namespace {

/// A map that failed has fetched nothing, so its unmap must write nothing back.
void forget_failed_map(const _cl_command_node &node) {
  if (node.type == CL_COMMAND_MAP_BUFFER || node.type == CL_COMMAND_MAP_IMAGE)
    node.command.map.mapping->map_flags = CL_MAP_READ;
}

/// One for all devices, so that a command never seems to start before one that it waited for has ended. It does not
/// start at 0, which applications take for a missing time.
std::atomic<uint64_t> modelled_clock_ns = second_ns;

/// The modelled host takes no time, so a command is queued, submitted and started when the one before it has ended.
void set_modelled_times(cl_event handle, uint64_t duration_ns) {
  duration_ns = std::max<uint64_t>(duration_ns, 1); // applications divide by it
  handle->time_queue = handle->time_submit = handle->time_start = modelled_clock_ns.fetch_add(duration_ns);
  handle->time_end = handle->time_start + duration_ns;
}

} // namespace

uint64_t modelled_now_ns() { return modelled_clock_ns; }

const std::shared_ptr<CommandEvent> &CommandEvent::of(cl_event handle) {
  // PoCL's migrations can make another thread's command wait for this event before this one has been submitted.
  const std::atomic_ref<void *> data(handle->data);
  void *known = data.load(std::memory_order_acquire);
  if (known)
    return static_cast<CommandEvent *>(known)->self_;
  Queue &queue = *QueueData::of(handle->queue).queue;
  auto made = std::make_shared<CommandEvent>(handle, queue, queue.scheduler().cancellations());
  CommandEvent &event = *made;
  event.self_ = std::move(made);
  if (data.compare_exchange_strong(known, &event))
    return event.self_;
  made = std::move(event.self_);
  return static_cast<CommandEvent *>(known)->self_;
}

void CommandEvent::free(cl_event handle) {
  if (auto *event = static_cast<CommandEvent *>(std::exchange(handle->data, nullptr)))
    std::exchange(event->self_, nullptr);
}

void CommandEvent::update(cl_device_id device, cl_event handle) {
  if (handle->status < 0)
    forget_failed_map(*handle->command);
  if (handle->status != CL_COMPLETE || !handle->profiling_available)
    return;
  if (device_of(device).models_event_times)
    return set_modelled_times(handle, of(handle)->earlier_parts_ns_ + of(handle)->outcome_.modelled_ns);
  // A launch's times are the device's own, kept within those that the host saw. One that was fused ran before PoCL was
  // told of its submission.
  if (const Outcome &outcome = of(handle)->outcome_; outcome.end_ns != 0) {
    handle->time_start = std::clamp<cl_ulong>(outcome.start_ns, handle->time_queue, handle->time_end);
    handle->time_end = std::clamp<cl_ulong>(outcome.end_ns, handle->time_start, handle->time_end);
    handle->time_submit = std::min(handle->time_submit, handle->time_start);
  }
}

bool CommandEvent::has_callbacks() const { return __atomic_load_n(&handle_->callback_list, __ATOMIC_RELAXED); }

void CommandEvent::notify_submitted() {
  POCL_LOCK_OBJ(handle_);
  pocl_update_event_submitted(handle_);
  POCL_UNLOCK_OBJ(handle_);
}

void CommandEvent::notify_running() {
  if (__atomic_load_n(&handle_->status, __ATOMIC_RELAXED) == CL_SUBMITTED)
    pocl_update_event_running(handle_);
}

void CommandEvent::on_completed(const Outcome &outcome) {
  outcome_ = outcome;
  pocl_update_event_finished(outcome.status, nullptr, 0, handle_, nullptr);
}

EventPtr ExternalEvents::watch(cl_event handle) {
  EventPtr event;
  {
    const Lock lock(mutex_);
    if (const auto known = events_.find(handle); known != events_.end())
      return known->second;
    event = events_[handle] = std::make_shared<Event>(nullptr, scheduler_.cancellations());
  }
  // The reference also keeps the context, and so this object, until the callback has run.
  POclRetainEvent(handle);
  if (const cl_int error = POclSetEventCallback(handle, CL_COMPLETE, on_completed, this))
    on_completed(handle, error, this);
  return event;
}

EventPtr ExternalEvents::take(cl_event handle) {
  const Lock lock(mutex_);
  return std::move(events_.extract(handle).mapped());
}

void ExternalEvents::on_completed(cl_event handle, cl_int status, void *self) {
  auto &events = *static_cast<ExternalEvents *>(self);
  Queue::finish_external(events.scheduler_, *events.take(handle), status);
  POclReleaseEvent(handle);
}

} // namespace rvx::umd
