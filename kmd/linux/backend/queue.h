#pragma once

#include "context.h"

#include <unordered_map>

namespace rvx::kmd::accel {

/// The launches of a device. The driver orders only those of one file, so a launch that follows one of another context
/// waits for that one's fence. Thread-safe, and it has no thread: whoever asks looks at the results.
class Queue {
public:
  struct Completion {
    rvxStatus status = RVX_ERROR_NOT_READY;
    rvxLaunchResult result{};
  };

  explicit Queue(const Card &card) : card_(card) {}

  /// Returns 0 if there is no room.
  rvxTicket try_launch(const rvxLaunchConfig &config, const Context &context);
  bool wait_for_room(uint64_t timeout_ns);
  bool wait(rvxTicket ticket, uint64_t timeout_ns);
  Completion take_result(rvxTicket ticket);

private:
  using Lock = std::unique_lock<std::mutex>;

  struct Pending {
    rvxTicket ticket;
    const Context *context; ///< the KMD destroys no context that has pending launches
    Handle fence;           ///< null if the launch is known to be skipped, and so was not given to the driver
    uint64_t function;
    rvxHartTime *hart_times;
  };

  Pending *find_pending(rvxTicket ticket);
  const Pending *last_submitted(rvxTicket at_most) const;
  Handle submit(const rvxLaunchConfig &config, const Context &context, const Pending *must_succeed);
  bool wait_for_ticket(Lock &lock, rvxTicket ticket, uint64_t timeout_ns);
  void retire();
  Completion read_completion(const Pending &pending);

  const Card &card_;
  std::mutex mutex_;
  rvxTicket next_ticket_ = uint64_t{1} << 32; ///< far from any small number that is passed by mistake
  std::deque<Pending> pending_;               ///< with consecutive tickets
  std::unordered_map<rvxTicket, Completion> completed_;
  bool is_removed_ = false;
};

} // namespace rvx::kmd::accel
