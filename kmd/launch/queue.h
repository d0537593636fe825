#pragma once

#include "launch/link.h"
#include "launch/ring.h"

#include <condition_variable>
#include <map>

namespace rvx::kmd {

/// The ring for many threads: waiting, time limits, and a device that dies and is restarted.
class Queue {
public:
  /// `link` is configured. `restart` brings it there again after it was closed, or throws.
  Queue(Link &link, unsigned harts, Ring::FaultDecoder decode_fault, std::function<void()> restart);
  ~Queue();

  /// Returns 0 if there is no room and `wait_for_room` is false.
  rvxTicket launch(const rvx_command &command, const rvxLaunchConfig &config, bool wait_for_room);
  bool wait_for_room(size_t argument_bytes, uint64_t timeout_ns);
  void sync_code(uint64_t physical, uint64_t bytes);

  /// Whether the launch is no longer pending.
  bool await(rvxTicket ticket, uint64_t timeout_ns);

  /// The status is RVX_ERROR_NOT_READY if the time ran out.
  Ring::Ending wait(rvxTicket ticket, uint64_t timeout_ns);

  /// Gives the device up as if it had died.
  void lose_device();

  /// Disconnects, unless the queue is in use. Like a lost device, it is restarted on demand.
  void disconnect_if_idle();

private:
  using Lock = std::unique_lock<std::mutex>;

  void start_monitor();
  bool make_room(Lock &lock, size_t argument_bytes, uint64_t timeout_ns);
  void restart(Lock &lock);
  void wake_firmware();
  void place_harts(bool spread);
  void retire();
  bool wait_for_ticket(Lock &lock, rvxTicket ticket, uint64_t timeout_ns);
  bool wait_for_serial(Lock &lock, uint64_t serial, uint64_t timeout_ns);
  void spin_until_completed(uint64_t number, uint64_t start_ns, uint64_t timeout_ns) const;

  // The monitor thread, which lives as long as one connection. Clearing `connected_` is the last that it does.
  void monitor();
  void wake_monitor() const;
  bool enforce_time_limit();

  Link &link_;
  const std::function<void()> restart_;
  std::mutex mutex_;
  Ring ring_;
  std::multimap<uint64_t, std::condition_variable *> sleepers_; ///< by the serial that each waits for

  bool harts_are_spread_ = false;
  uint64_t last_ring_ns_ = 0;
  unsigned quick_rings_ = 0; ///< in a row

  UniqueFd monitor_event_;
  bool connected_ = false, giving_up_ = false, restarting_ = false;
  std::condition_variable connection_changed_;

  /// The launch that the monitor has last seen running.
  struct Watch {
    bool active = false; ///< the monitor looks regularly, since launches with time limits are about
    uint64_t last_limited_serial = 0;
    uint64_t serial = 0, since_ns = 0, stop_sent_ns = 0;
  } watch_;
};

} // namespace rvx::kmd
