#include "queue.h"

#include "error.h"
#include "host.h"
#include "trap.h"

#include <algorithm>
#include <ranges>

namespace rvx::kmd::accel {
namespace {

uint64_t slot_of(rvxTicket ticket) { return ticket % DRM_RVX_MAX_PENDING; }

[[noreturn]] void refuse_ticket() {
  throw Error(RVX_ERROR_INVALID_VALUE, "the ticket names no launch of this device, or its result has been taken");
}

rvxFault fault_of(const drm_rvx_result &result, uint64_t function, const Card &card, const Context &context) {
  rvx_trap trap{.hart = result.hart, .mcause = result.mcause, .mtval = result.mtval, .pc = result.pc, .ra = result.ra};
  std::ranges::copy(result.group, trap.group);
  std::ranges::copy(result.a, trap.a);
  const TrapPlace place{.is_below_stack =
                            card.hart_memory(result.hart).stack - 1 - result.mtval < card.info.hart_stride / 2,
                        .is_in_buffer = result.is_bound && !context.is_guard(result.mtval),
                        .is_in_dispatcher = result.pc - DRM_RVX_DRIVER_ADDRESS < DRM_RVX_DRIVER_SIZE};
  return decode_trap(trap, result.status == DRM_RVX_STATUS_TIMEOUT, place, function, card.info.cores_per_cluster);
}

} // namespace

Queue::Pending *Queue::find_pending(rvxTicket ticket) {
  const uint64_t index = ticket - (next_ticket_ - pending_.size());
  return index < pending_.size() ? &pending_[index] : nullptr;
}

const Queue::Pending *Queue::last_submitted(rvxTicket at_most) const {
  for (const Pending &pending : pending_ | std::views::reverse)
    if (pending.ticket <= at_most && pending.fence)
      return &pending;
  return nullptr;
}

Handle Queue::submit(const rvxLaunchConfig &config, const Context &context, const Pending *must_succeed) {
  CardFile &file = context.file();
  std::vector<Handle> fences;
  std::vector<drm_rvx_wait> waits;
  const auto wait_for = [&](const Pending &earlier, uint32_t flags) {
    fences.push_back(earlier.context == &context ? earlier.fence
                                                 : file.import_sync_object(*earlier.fence, earlier.context->file()));
    waits.push_back({*fences.back(), flags});
  };
  if (must_succeed)
    wait_for(*must_succeed, DRM_RVX_WAIT_FOR_SUCCESS);
  if (const Pending *last = last_submitted(next_ticket_); last && last != must_succeed && last->context != &context)
    wait_for(*last, 0);

  Handle fence = file.take_sync_object();
  drm_rvx_submit submission = context.describe(config, slot_of(next_ticket_));
  submission.waits = reinterpret_cast<uintptr_t>(waits.data());
  submission.wait_count = waits.size();
  submission.signal_handle = *fence;
  file.submit(submission);
  return fence;
}

rvxTicket Queue::try_launch(const rvxLaunchConfig &config, const Context &context) {
  const Lock lock(mutex_);
  retire();
  const Pending *before = find_pending(config.after);
  const auto ended = completed_.find(config.after);
  if (config.after != 0 && !before && ended == completed_.end())
    refuse_ticket();
  if (is_removed_ || pending_.size() == DRM_RVX_MAX_PENDING)
    return 0;

  const bool is_skipped = before ? !before->fence : ended != completed_.end() && ended->second.status != RVX_SUCCESS;
  if (config.hart_times)
    std::fill_n(config.hart_times, card_.harts(), rvxHartTime{});
  try {
    Handle fence = is_skipped ? nullptr : submit(config, context, before);
    pending_.push_back({next_ticket_, &context, std::move(fence), config.function, config.hart_times});
    return next_ticket_++;
  } catch (const Error &error) {
    if (error.status() != RVX_ERROR_DEVICE_LOST)
      throw;
    is_removed_ = true;
    return 0;
  }
}

Queue::Completion Queue::read_completion(const Pending &pending) {
  const auto never_ran = [](rvxStatus status) {
    const uint64_t now = now_ns();
    return Completion{status, {.start_ns = now, .end_ns = now}};
  };
  if (!pending.fence)
    return never_ran(RVX_ERROR_LAUNCH_SKIPPED);
  const drm_rvx_result &shared = pending.context->result(slot_of(pending.ticket));
  const uint32_t status = __atomic_load_n(&shared.status, __ATOMIC_ACQUIRE);
  if (status == DRM_RVX_STATUS_PENDING && !is_removed_)
    return {};

  const drm_rvx_result result = shared;
  // The card may go at any moment, and its memory then reads as zero. So the status is read once more at the end.
  if (status == DRM_RVX_STATUS_PENDING || __atomic_load_n(&shared.status, __ATOMIC_ACQUIRE) == 0) {
    is_removed_ = true;
    return never_ran(RVX_ERROR_DEVICE_LOST);
  }
  Completion completion{RVX_ERROR_DEVICE_LOST, {.start_ns = result.time.start_ns, .end_ns = result.time.end_ns}};
  if (status == DRM_RVX_STATUS_SUCCESS) {
    completion.status = RVX_SUCCESS;
  } else if (status == DRM_RVX_STATUS_SKIPPED) {
    completion.status = RVX_ERROR_LAUNCH_SKIPPED;
  } else if (status == DRM_RVX_STATUS_FAULT || status == DRM_RVX_STATUS_TIMEOUT) {
    completion.status = status == DRM_RVX_STATUS_FAULT ? RVX_ERROR_LAUNCH_FAULT : RVX_ERROR_LAUNCH_TIMEOUT;
    completion.result.fault = fault_of(result, pending.function, card_, *pending.context);
  }
  const auto *spans = reinterpret_cast<const drm_rvx_span *>(&shared + 1);
  for (unsigned hart = 0; pending.hart_times && hart < card_.harts(); ++hart)
    pending.hart_times[hart] = {spans[hart].start_ns, spans[hart].end_ns};
  return completion;
}

void Queue::retire() {
  for (; !pending_.empty(); pending_.pop_front()) {
    const Completion completion = read_completion(pending_.front());
    if (completion.status == RVX_ERROR_NOT_READY)
      return;
    completed_.emplace(pending_.front().ticket, completion);
  }
}

bool Queue::wait_for_ticket(Lock &lock, rvxTicket ticket, uint64_t timeout_ns) {
  retire();
  if (!find_pending(ticket) || timeout_ns == 0)
    return !find_pending(ticket);

  // retire() has left a launch of the driver's at the front. Its handle keeps the file open while we sleep.
  const Pending &last = *last_submitted(ticket);
  const CardFile &file = last.context->file();
  const Handle fence = last.fence;
  const rvxTicket awaited = last.ticket;
  bool has_ended = true;
  lock.unlock();
  try {
    has_ended = file.wait(*fence, timeout_ns);
  } catch (const Error &error) {
    if (error.status() != RVX_ERROR_DEVICE_LOST)
      throw;
  }
  lock.lock();
  retire();
  // Only the card's removal ends a launch without a result.
  if (has_ended && find_pending(awaited)) {
    is_removed_ = true;
    retire();
  }
  return !find_pending(ticket);
}

bool Queue::wait(rvxTicket ticket, uint64_t timeout_ns) {
  Lock lock(mutex_);
  return wait_for_ticket(lock, ticket, timeout_ns);
}

bool Queue::wait_for_room(uint64_t timeout_ns) {
  Lock lock(mutex_);
  retire();
  const bool has_room =
      pending_.size() < DRM_RVX_MAX_PENDING || wait_for_ticket(lock, pending_.front().ticket, timeout_ns);
  if (is_removed_ && timeout_ns != 0)
    throw Error(RVX_ERROR_DEVICE_LOST, "the card has been removed, and its memory with it; start the program again");
  return has_room && !is_removed_;
}

Queue::Completion Queue::take_result(rvxTicket ticket) {
  const Lock lock(mutex_);
  retire();
  if (find_pending(ticket))
    return {};
  const auto taken = completed_.extract(ticket);
  if (!taken)
    refuse_ticket();
  return taken.mapped();
}

} // namespace rvx::kmd::accel
