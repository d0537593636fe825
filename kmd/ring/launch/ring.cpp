#include "launch/ring.h"

#include "error.h"
#include "memory/aperture.h"

#include <cstring>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t argument_alignment = 64;

// A ticket has its record's index in the low half, and the record's generation in the high half.
constexpr int generation_shift = 32;

rvxStatus status_of(uint64_t outcome) {
  switch (outcome) {
  case RVX_OUTCOME_SUCCESS:
    return RVX_SUCCESS;
  case RVX_OUTCOME_STOPPED:
    return RVX_ERROR_LAUNCH_TIMEOUT;
  case RVX_OUTCOME_SKIPPED:
    return RVX_ERROR_LAUNCH_SKIPPED;
  default:
    return RVX_ERROR_LAUNCH_FAULT;
  }
}

[[noreturn]] void refuse_ticket() {
  throw Error(RVX_ERROR_INVALID_VALUE, "the ticket names no launch of this device, or its result has been taken");
}

} // namespace

Ring::Ring(rvx_control &control, rvx_rings &rings, unsigned harts, FaultDecoder decode_fault, rvxLaunchTiming *timings)
    : control_(control), rings_(rings), harts_(harts), decode_fault_(std::move(decode_fault)), timings_(timings) {}

void Ring::synchronize() {
  firmware_offset_ = load(control_.completed) - retired_;
  clock_.reset(control_.identity.timer_hz, rings_.completions[slot(retired_)].time.end, now_ns());
}

/// A block never wraps around the ring's end.
uint64_t Ring::arguments_start(size_t bytes) const {
  const bool wraps = arguments_head_ % RVX_ARGUMENT_RING_BYTES + bytes > RVX_ARGUMENT_RING_BYTES;
  return wraps ? round_up(arguments_head_, RVX_ARGUMENT_RING_BYTES) : arguments_head_;
}

bool Ring::has_room(size_t argument_bytes) const {
  const uint64_t bytes = round_up(argument_bytes, argument_alignment);
  return submitted_ - retired_ < RVX_RING_SLOTS &&
         arguments_start(bytes) + bytes - arguments_tail_ <= RVX_ARGUMENT_RING_BYTES;
}

const Ring::Record *Ring::find(rvxTicket ticket) const {
  const uint32_t index = ticket & UINT32_MAX, generation = ticket >> generation_shift;
  return index < records_.size() && generation % 2 == 1 && records_[index].generation == generation ? &records_[index]
                                                                                                    : nullptr;
}

uint32_t Ring::new_record() {
  if (first_free_ == no_record) {
    records_.emplace_back();
    return records_.size() - 1;
  }
  return std::exchange(first_free_, records_[first_free_].next_free);
}

rvxTicket Ring::push_launch(const rvx_command &command, const rvxLaunchConfig &config) {
  const Record *before = find(config.after);
  if (config.after != 0 && !before)
    refuse_ticket();
  auto timing = timings_ ? std::make_unique<rvxLaunchTiming>() : nullptr;
  const uint32_t index = new_record();
  const uint64_t serial = submitted_ + 1;
  Record &record = records_[index];
  ++record.generation;
  record.serial = serial;
  record.completion = {};
  record.timing = std::move(timing);

  const uint64_t block_bytes = round_up(config.argument_bytes, argument_alignment);
  const uint64_t start = arguments_start(block_bytes), offset = start % RVX_ARGUMENT_RING_BYTES;
  arguments_head_ = start + block_bytes;
  if (config.argument_bytes != 0) {
    // The firmware copies whole words, and the last must not bring along another context's bytes.
    rings_.arguments[(offset + config.argument_bytes - 1) / sizeof(uint64_t)] = 0;
    std::memcpy(&rings_.arguments[offset / sizeof(uint64_t)], config.arguments, config.argument_bytes);
  }

  rvx_command &sent = rings_.commands[slot(serial)] = command;
  sent.launch.argument_offset = offset;
  sent.launch.argument_bytes = round_up(config.argument_bytes, sizeof(uint64_t));
  if (before && before->serial > retired_)
    sent.launch.after = firmware_number(before->serial);
  else if (before && before->completion.status != RVX_SUCCESS)
    sent.flags |= RVX_LAUNCH_SKIP;
  if (config.hart_times) {
    sent.flags |= RVX_LAUNCH_TIME_HARTS;
    std::fill_n(rings_.hart_times[slot(serial)], harts_, rvx_time_span{});
    std::fill_n(config.hart_times, harts_, rvxHartTime{});
  }
  rings_.completions[slot(serial)].counters = {};
  if (timings_)
    timings_[slot(serial)] = {};

  pending_[slot(serial)] = {index,    command.launch.function, config.timeout_ns,
                            now_ns(), arguments_head_,         config.hart_times};
  store(control_.submitted, firmware_number(++submitted_));
  return uint64_t{record.generation} << generation_shift | index;
}

void Ring::push_other(const rvx_command &command) {
  rings_.commands[slot(submitted_ + 1)] = command;
  pending_[slot(submitted_ + 1)] = {.arguments_end = arguments_head_};
  store(control_.submitted, firmware_number(++submitted_));
}

void Ring::read_completion(const Pending &pending, size_t slot, uint64_t seen_ns) {
  const rvx_completion &completion = rings_.completions[slot];
  auto &[status, result] = records_[pending.record].completion;
  status = status_of(completion.outcome);
  const rvx_time_span span = clock_.convert(completion.time, pending.submitted_ns, seen_ns);
  result.start_ns = span.start;
  result.end_ns = span.end;
  const rvx_counters &counters = completion.counters;
  result.counters = {counters.instructions, counters.slots, counters.bytes_loaded, counters.bytes_stored};
  if (timings_)
    *records_[pending.record].timing = timings_[slot];
  if (status == RVX_ERROR_LAUNCH_FAULT || status == RVX_ERROR_LAUNCH_TIMEOUT)
    result.fault = decode_fault_(completion, pending.function);
  for (unsigned hart = 0; pending.hart_times && hart < harts_; ++hart)
    if (const rvx_time_span ticks = rings_.hart_times[slot][hart]; ticks.end != 0) {
      const rvx_time_span busy = clock_.convert_within(ticks, span);
      pending.hart_times[hart] = {busy.start, busy.end};
    }
}

void Ring::retire() {
  if (retired_ == submitted_)
    return;
  const uint64_t count = load(control_.completed) - firmware_number(retired_);
  // More than was submitted: the firmware has been reset, or a kernel without paging has run over it.
  if (count == 0 || count > submitted_ - retired_)
    return;
  const uint64_t seen_ns = now_ns();
  for (uint64_t i = 0; i < count; ++i) {
    const Pending &pending = pending_[slot(++retired_)];
    if (pending.record != no_record)
      read_completion(pending, slot(retired_), seen_ns);
    arguments_tail_ = pending.arguments_end;
  }
  if (retired_ == submitted_)
    arguments_head_ = arguments_tail_ = 0;
}

void Ring::abandon(uint64_t timed_out, const rvxFault &panic) {
  const uint64_t now = now_ns();
  while (retired_ < submitted_) {
    const Pending &pending = pending_[slot(++retired_)];
    if (pending.record == no_record)
      continue;
    Completion &completion =
        records_[pending.record].completion = {RVX_ERROR_DEVICE_LOST, {.start_ns = now, .end_ns = now, .fault = panic}};
    if (retired_ == timed_out) {
      completion.status = RVX_ERROR_LAUNCH_TIMEOUT;
      completion.result.fault = {.cause = RVX_FAULT_TIMEOUT};
    }
  }
  arguments_head_ = arguments_tail_ = 0;
}

std::optional<Ring::Running> Ring::running() const {
  for (uint64_t serial = retired_ + 1; serial <= submitted_; ++serial)
    if (const Pending &pending = pending_[slot(serial)]; pending.record != no_record)
      return Running{serial, pending.timeout_ns};
  return {};
}

uint64_t Ring::pending_serial(rvxTicket ticket) const {
  const Record *record = find(ticket);
  return record && record->serial > retired_ ? record->serial : 0;
}

rvxLaunchTiming Ring::timing(rvxTicket ticket) const {
  const Record *record = find(ticket);
  if (!record)
    refuse_ticket();
  return record->timing ? *record->timing : rvxLaunchTiming{};
}

Ring::Completion Ring::take(rvxTicket ticket) {
  if (!find(ticket))
    refuse_ticket();
  const uint32_t index = ticket & UINT32_MAX;
  Record &record = records_[index];
  ++record.generation;
  record.next_free = std::exchange(first_free_, index);
  return record.completion;
}

} // namespace rvx::kmd::ring
