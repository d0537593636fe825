#pragma once

#include "device_clock.h"
#include "host.h"
#include "rvx/kmd.h"

#include <array>
#include <deque>
#include <memory>
#include <optional>

namespace rvx::kmd::ring {

/// The host's side of the command ring. Not thread-safe.
/// When a launch has finished, it is retired: its result moves out of the ring into a record, and stays there until the
/// ticket is taken. Each command has a serial number, which only grows. The firmware numbers commands too, but from 1
/// again after each restart; firmware_number() converts.
class Ring {
public:
  using FaultDecoder = std::function<rvxFault(const rvx_completion &completion, uint64_t function)>;

  struct Completion {
    rvxStatus status = RVX_ERROR_NOT_READY;
    rvxLaunchResult result{};
  };

  struct Running {
    uint64_t serial, timeout_ns;
  };

  /// `timings` has an entry for each slot, or is null.
  Ring(rvx_control &control, rvx_rings &rings, unsigned harts, FaultDecoder decode_fault,
       rvxLaunchTiming *timings = nullptr);

  /// Lines the serial numbers up with a firmware that has just been configured. Nothing may be pending.
  void synchronize();

  bool has_room(size_t argument_bytes) const;
  uint64_t submitted() const { return submitted_; }
  uint64_t retired() const { return retired_; }
  uint64_t firmware_number(uint64_t serial) const { return serial + firmware_offset_; }

  /// Both need has_room().
  rvxTicket push_launch(const rvx_command &command, const rvxLaunchConfig &config);
  void push_other(const rvx_command &command);

  /// Moves out the results of all that the firmware has completed.
  void retire();

  /// Ends all pending launches as lost, but for the one with the serial `timed_out`. `panic` says why, if the
  /// firmware had one.
  void abandon(uint64_t timed_out, const rvxFault &panic = {});

  /// The first pending launch.
  std::optional<Running> running() const;

  /// 0 unless the ticket's launch is pending.
  uint64_t pending_serial(rvxTicket ticket) const;

  /// Of a launch that has ended; zeros if it was not timed. Throws if there is no such ticket.
  rvxLaunchTiming timing(rvxTicket ticket) const;

  /// Uses up the ticket of a launch that has ended. Throws if there is no such ticket.
  Completion take(rvxTicket ticket);

private:
  static constexpr uint32_t no_record = UINT32_MAX;

  struct Record {
    uint32_t generation = 0; ///< odd while a ticket names the record
    uint32_t next_free = no_record;
    uint64_t serial = 0;
    Completion completion;
    std::unique_ptr<rvxLaunchTiming> timing; ///< only on a device that times launches
  };

  struct Pending {
    uint32_t record = no_record;
    uint64_t function = 0, timeout_ns = 0, submitted_ns = 0;
    uint64_t arguments_end = 0; ///< in bytes since the argument ring was last empty
    rvxHartTime *hart_times = nullptr;
  };

  const Record *find(rvxTicket ticket) const;
  uint32_t new_record();
  uint64_t arguments_start(size_t bytes) const;
  size_t slot(uint64_t serial) const { return firmware_number(serial) % RVX_RING_SLOTS; }
  void read_completion(const Pending &pending, size_t slot, uint64_t seen_ns);

  rvx_control &control_;
  rvx_rings &rings_;
  const unsigned harts_;
  const FaultDecoder decode_fault_;
  rvxLaunchTiming *const timings_;
  DeviceClock clock_;
  uint64_t submitted_ = 0, retired_ = 0, firmware_offset_ = 0;
  uint64_t arguments_head_ = 0, arguments_tail_ = 0;
  std::array<Pending, RVX_RING_SLOTS> pending_;
  std::deque<Record> records_;
  uint32_t first_free_ = no_record;
};

} // namespace rvx::kmd::ring
