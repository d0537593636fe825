#pragma once

#include "sched/command.h"

#include <atomic>
#include <thread>

namespace rvx::umd {

class QueueOrder;

/// What becomes of a command: a node of the graph. Only the Graph changes its state, and anyone may read it.
/// The driver's own commands have a plain Event; pocl/ has the subclass that tells the application.
class Event {
public:
  enum class State : uint8_t {
    New,       ///< not yet admitted, though others may already wait for it
    Pending,   ///< the graph keeps its command until its dependencies allow it to run
    Ready,     ///< its queue has the command
    Submitted, ///< its launch is with the device's submitter. Other commands skip this state
    Finished,  ///< the application has been told, and its callbacks have returned
  };

  /// `queue` is null for an external event: a user event, or one of another driver. `cancellations` is the graph's
  /// count at the time of the enqueuing call.
  Event(QueueOrder *queue, uint64_t cancellations) : queue_(queue), cancellations_before_(cancellations) {}
  virtual ~Event() = default;

  /// The queue may be gone once the event has finished.
  QueueOrder *queue() const { return queue_; }
  uint64_t cancellations_before() const { return cancellations_before_; }

  State state() const { return state_.load(std::memory_order_acquire); }
  /// Negative once the command is known to fail, which may be before it is ready.
  cl_int status() const { return status_.load(std::memory_order_relaxed); }
  bool is_finished() const { return state() == State::Finished; }
  bool has_succeeded() const { return is_finished() && status() == CL_COMPLETE; }
  bool has_failed() const { return is_finished() && status() < 0; }
  bool is_cancelled() const { return cancelled_by_.load(std::memory_order_relaxed) != 0; }

  // What the application sees. The queue calls these, and all but the first without its lock, since they run callbacks.

  /// Not to be asked once `notify_completed` has begun.
  virtual bool has_callbacks() const { return false; }
  virtual void notify_submitted() {}
  /// May be called more than once.
  virtual void notify_running() {}
  void notify_completed(const Outcome &outcome) {
    completing_thread_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    on_completed(outcome);
  }
  /// True inside the event's own callbacks, where it is complete although it has not finished.
  bool was_completed_by_this_thread() const {
    return completing_thread_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

private:
  friend class Graph;

  enum class Dependency : uint8_t {
    Order,    ///< from the queue: it only delays
    WaitList, ///< from the application: it also passes failure on
  };

  struct Edge {
    EventPtr waiter;
    Dependency kind;
    bool is_satisfied = false; ///< an Order edge that pipelining has let the waiter pass
  };

  virtual void on_completed(const Outcome &) {}

  QueueOrder *const queue_;
  const uint64_t cancellations_before_;
  std::atomic<State> state_ = State::New;
  std::atomic<cl_int> status_ = CL_COMPLETE;
  std::atomic<uint64_t> cancelled_by_ = 0; ///< the number of the cancellation that reached it, counted from 1
  std::atomic<std::thread::id> completing_thread_;

  std::optional<Command> pending_command_;
  bool may_pipeline_ = false;
  unsigned unsatisfied_orders_ = 0, unfinished_waits_ = 0;
  std::vector<Edge> dependants_;
};

} // namespace rvx::umd
