#pragma once

#include "launch/connection.h"
#include "launch/ring.h"

#include <condition_variable>
#include <map>

namespace rvx::kmd::ring {

/// The ring for many threads: waiting, time limits, and a device that dies and is restarted.
class Queue {
public:
  /// `connection` is configured. `restart` brings it there again after it was closed, or throws.
  Queue(Connection &connection, unsigned harts, Ring::FaultDecoder decode_fault, std::function<void()> restart);
  ~Queue();

  /// Returns 0 if there is no room, or if the device has to be restarted first.
  rvxTicket try_launch(const rvx_command &command, const rvxLaunchConfig &config);

  /// Restarts a lost device, unless the timeout is 0. Returns false if the time ran out.
  bool wait_for_room(size_t argument_bytes, uint64_t timeout_ns);

  /// Tells the firmware of new code before any later launch. Restarts a lost device, but does not wait for room.
  void sync_code(uint64_t physical, uint64_t bytes);

  /// Restarts a lost device.
  void wait_until_up();

  /// Returns whether the launch is no longer pending.
  bool wait(rvxTicket ticket, uint64_t timeout_ns);

  /// The status is RVX_ERROR_NOT_READY while the launch is pending.
  Ring::Completion take_result(rvxTicket ticket);

  /// Returns false while the launch is pending.
  bool get_timing(rvxLaunchTiming &timing, rvxTicket ticket);

  /// Gives the device up as if it had died.
  void lose_device();

  /// Disconnects, unless the queue is in use. Like a lost device, it is restarted on demand.
  void disconnect_if_idle();

private:
  using Lock = std::unique_lock<std::mutex>;

  void start_monitor();
  bool is_up() const { return connected_ && !disconnecting_; }
  void send_code_syncs();
  bool has_room(size_t argument_bytes);
  void bring_up(Lock &lock, uint64_t timeout_ns);
  void restart(Lock &lock);
  void wake_firmware();
  void place_harts(bool spread);
  void retire();
  bool wait_for_serial(Lock &lock, uint64_t serial, uint64_t timeout_ns);
  void spin_until_completed(uint64_t number, uint64_t start_ns, uint64_t timeout_ns) const;

  // The monitor thread, which lives as long as one connection. It touches nothing after it has cleared `connected_`.
  void monitor();
  void wake_monitor() const;
  bool enforce_time_limit();

  Connection &connection_;
  const std::function<void()> restart_;
  std::mutex mutex_;
  Ring ring_;
  std::multimap<uint64_t, std::condition_variable *> waiters_; ///< by the serial that each waits for
  std::deque<rvx_command> code_syncs_;                         ///< those for which the ring has had no room yet

  bool harts_are_spread_ = false;
  uint64_t last_wake_up_ns_ = 0;
  unsigned quick_wake_ups_ = 0; ///< in a row

  UniqueFd monitor_event_;
  bool connected_ = false, disconnecting_ = false, restarting_ = false;
  std::condition_variable connection_changed_;

  /// The launch that the monitor has last seen running.
  struct Watchdog {
    bool active = false; ///< the monitor wakes regularly, because a launch with a time limit is or was just pending
    uint64_t last_limited_serial = 0;
    uint64_t serial = 0, since_ns = 0, stop_sent_ns = 0;
  } watchdog_;
};

} // namespace rvx::kmd::ring
