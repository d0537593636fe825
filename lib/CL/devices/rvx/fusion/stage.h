// Kernel fusion, as a stage that commands pass on their way into a queue: commands go in, and commands come out.
//
//   enqueue --> held in the window? --no------------------------------------------> Queue::admit
//                      | yes                                                            ^
//                      +--> flush, timer, or a command that cannot be held --> Rewriter +
//
// The scheduler does not know of this stage. Whoever is about to wait for a queue's commands flushes its stage first.
#pragma once

#include "fusion/rewriter.h"
#include "sched/queue.h"

namespace rvx::umd {

/// A command of a command buffer. It has neither a launch nor a transfer if it is of a kind that is never fused.
struct RecordedCommand {
  std::optional<Launch> launch;
  std::optional<Transfer> transfer;
  std::vector<uint32_t> waits; ///< the positions of earlier commands in the buffer
};

class FusionStage : public std::enable_shared_from_this<FusionStage> {
public:
  /// `is_timed`: the application reads the times of the queue's events, so their commands must run in order.
  FusionStage(std::shared_ptr<Queue> queue, bool is_timed);

  /// Takes the commands of one enqueuing call, and admits them now or later. Like Queue::admit, it runs nothing.
  void enqueue(std::span<Command> commands) EXCLUDES(mutex_);

  /// Admits all that is held. `reason` says why the next launch is not fused with the last. False if nothing was held.
  bool flush(std::string_view reason) EXCLUDES(mutex_);

  bool may_fuse() const { return why_never_.empty(); }
  /// Plans a command buffer and compiles its fused kernels, so that its first run is fused. Only if `may_fuse`.
  void prepare(std::span<const RecordedCommand> commands) EXCLUDES(mutex_);

private:
  /// The queue's latest launch, whether it was held back or not.
  struct Neighbour {
    std::shared_ptr<KernelRecord> record;
    Grid grid;
    bool is_counted = false; ///< it has met the launch before it
  };

  std::string_view why_not_held(const Command &command) const;
  void count_meeting(const std::shared_ptr<KernelRecord> &record, const Grid &grid) REQUIRES(mutex_);
  void hold(Command command) REQUIRES(mutex_);
  bool admit_window(std::string_view reason) REQUIRES(mutex_);
  void cut_window(std::string_view reason) REQUIRES(mutex_);
  bool start_timer() REQUIRES(mutex_);
  void on_timer() EXCLUDES(mutex_);
  void prepare(Sequence sequence) EXCLUDES(mutex_);

  const std::shared_ptr<Queue> queue_;
  const std::string_view why_never_; ///< why this queue fuses nothing, if so
  const bool fuses_always_, may_reorder_, is_explained_;

  /// From a window's first command until the window has been admitted. It lets most flushes do without the lock.
  std::atomic<bool> is_holding_ = false;
  /// Since `neighbour_`, there has been no flush, nor a command that ends a window.
  std::atomic<bool> has_neighbour_ = false;

  Mutex mutex_;
  Neighbour neighbour_ GUARDED_BY(mutex_);
  std::chrono::steady_clock::time_point patient_until_ GUARDED_BY(mutex_); ///< the timer ends no window before
  std::vector<Command> window_ GUARDED_BY(mutex_);
  Explainer explainer_ GUARDED_BY(mutex_);
  Rewriter rewriter_ GUARDED_BY(mutex_);
  bool timer_runs_ GUARDED_BY(mutex_) = false;
  bool has_held_since_timer_ GUARDED_BY(mutex_) = false;
};

} // namespace rvx::umd
