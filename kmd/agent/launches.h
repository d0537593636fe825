#pragma once

#include "device_clock.h"
#include "rvx/kmd.h"
#include "rvx_agent.h"

#include <deque>
#include <unordered_map>

namespace rvx::kmd::agent {

/// The launches that an agent has yet to complete, and the results that nobody has taken. Not thread-safe.
/// A ticket is its launch's serial number, which only grows, and has the device's ordinal in its highest bits.
class Launches {
public:
  struct Ending {
    rvxStatus status;
    rvxLaunchResult result;
    rvxLaunchTiming timing() const { return {.cycles = cycles, .hart_cycles = hart_cycles, .harts = harts}; }
    uint64_t cycles, hart_cycles, harts;
  };

  Launches(int ordinal, unsigned harts, unsigned cores_per_cluster);

  /// For a new agent, whose clock has just shown this.
  void synchronize(uint64_t agent_ns);

  bool is_idle() const { return pending_.empty(); }
  bool has_room() const { return pending_.size() < wire::most_pending_launches; }
  bool is_pending(rvxTicket ticket) const;

  /// Needs has_room(). The caller fills in the rest of the message, and sends it. Its serial is the ticket.
  wire::Launch add(const rvxLaunchConfig &config);

  /// Throws unless the message completes the oldest pending launch.
  void complete(wire::Bytes message);

  /// Whether the running launch is so far past its time limit that the agent must have stopped working.
  bool is_overdue() const;

  /// Ends all pending launches as lost, but an overdue one as timed out.
  void abandon();

  /// Null while the launch is pending. Throws if there is no such ticket.
  const Ending *find(rvxTicket ticket) const;
  void forget(rvxTicket ticket) { endings_.erase(ticket); }

private:
  struct Pending {
    uint64_t submitted_ns, timeout_ns;
    rvxHartTime *hart_times;
  };

  rvxFault fault_of(const wire::Fault &fault) const;

  const unsigned harts_, cores_per_cluster_;
  DeviceClock clock_;
  uint64_t oldest_serial_;          ///< that of the first in `pending_`
  uint64_t last_completion_ns_ = 0; ///< when we saw it
  std::deque<Pending> pending_;
  std::unordered_map<rvxTicket, Ending> endings_;
};

} // namespace rvx::kmd::agent
