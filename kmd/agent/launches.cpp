#include "launches.h"

#include "error.h"
#include "host.h"

namespace rvx::kmd::agent {
namespace {

constexpr int ordinal_shift = 56;
constexpr uint64_t stop_timeout = 3 * second;

} // namespace

Launches::Launches(int ordinal, unsigned harts, unsigned cores_per_cluster)
    : harts_(harts), cores_per_cluster_(cores_per_cluster), oldest_serial_((ordinal + uint64_t{1}) << ordinal_shift) {}

void Launches::synchronize(uint64_t agent_ns) { clock_.reset(second, agent_ns, now_ns()); }

bool Launches::is_pending(rvxTicket ticket) const { return ticket - oldest_serial_ < pending_.size(); }

const Launches::Ending *Launches::find(rvxTicket ticket) const {
  if (is_pending(ticket))
    return nullptr;
  const auto found = endings_.find(ticket);
  if (found == endings_.end())
    throw Error(RVX_ERROR_INVALID_VALUE, "the ticket names no launch of this device, or its result has been taken");
  return &found->second;
}

wire::Launch Launches::add(const rvxLaunchConfig &config) {
  wire::Launch launch{.serial = oldest_serial_ + pending_.size(),
                      .function = config.function,
                      .timeout_ns = config.timeout_ns,
                      .work_dim = config.work_dim};
  std::ranges::copy(config.num_groups, launch.num_groups);
  std::ranges::copy(config.local_size, launch.local_size);
  std::ranges::copy(config.global_offset, launch.global_offset);
  if (const Ending *before = config.after != 0 ? find(config.after) : nullptr; !before)
    launch.after = config.after;
  else if (before->status != RVX_SUCCESS)
    launch.flags |= wire::Skip;
  if (config.hart_times) {
    launch.flags |= wire::TimeHarts;
    std::fill_n(config.hart_times, harts_, rvxHartTime{});
  }
  pending_.push_back({now_ns(), config.timeout_ns, config.hart_times});
  return launch;
}

rvxFault Launches::fault_of(const wire::Fault &sent) const {
  rvxFault fault{.cause = static_cast<rvxFaultCause>(sent.cause),
                 .cluster = static_cast<uint32_t>(sent.hart / cores_per_cluster_),
                 .core = static_cast<uint32_t>(sent.hart % cores_per_cluster_),
                 .pc = sent.pc,
                 .return_address = sent.return_address,
                 .address = sent.address};
  std::ranges::copy(sent.group, fault.group);
  std::ranges::copy(sent.detail, fault.detail);
  return fault;
}

void Launches::complete(wire::Bytes message) {
  wire::Completion completion{};
  if (!wire::take(message, completion) || pending_.empty() || completion.serial != oldest_serial_ ||
      completion.fault.cause > RVX_FAULT_TIMEOUT || completion.fault.hart >= harts_)
    throw Error(RVX_ERROR_DEVICE_LOST, "it sent a completion that fits no launch");
  const Pending &pending = pending_.front();
  last_completion_ns_ = now_ns();
  const rvx_time_span span = clock_.convert(completion.time, pending.submitted_ns, last_completion_ns_);
  rvx_time_span busy{};
  for (unsigned hart = 0; pending.hart_times && hart < harts_ && wire::take(message, busy); ++hart)
    if (busy.end != 0) {
      busy = clock_.convert_within(busy, span);
      pending.hart_times[hart] = {busy.start, busy.end};
    }

  const rvxStatus status = completion.skipped                            ? RVX_ERROR_LAUNCH_SKIPPED
                           : completion.fault.cause == RVX_FAULT_NONE    ? RVX_SUCCESS
                           : completion.fault.cause == RVX_FAULT_TIMEOUT ? RVX_ERROR_LAUNCH_TIMEOUT
                                                                         : RVX_ERROR_LAUNCH_FAULT;
  endings_[oldest_serial_] = {status,
                              {.start_ns = span.start, .end_ns = span.end, .fault = fault_of(completion.fault)},
                              completion.cycles,
                              completion.hart_cycles,
                              completion.harts};
  pending_.pop_front();
  ++oldest_serial_;
}

bool Launches::is_overdue() const {
  if (pending_.empty() || pending_.front().timeout_ns == 0)
    return false;
  const uint64_t running_ns = now_ns() - std::max(pending_.front().submitted_ns, last_completion_ns_);
  return running_ns > stop_timeout && running_ns - stop_timeout > pending_.front().timeout_ns;
}

void Launches::abandon() {
  const uint64_t now = now_ns();
  for (bool has_timed_out = is_overdue(); !pending_.empty(); pending_.pop_front(), has_timed_out = false)
    endings_[oldest_serial_++] = {
        has_timed_out ? RVX_ERROR_LAUNCH_TIMEOUT : RVX_ERROR_DEVICE_LOST,
        {.start_ns = now, .end_ns = now, .fault = {.cause = has_timed_out ? RVX_FAULT_TIMEOUT : RVX_FAULT_NONE}}};
}

} // namespace rvx::kmd::agent
