#pragma once

#include "sched/execution.h"
#include "sched/scheduler.h"

namespace rvx::umd {

/// A command queue's ready commands and launches in flight, and the threads that serve them. See scheduler.h.
class Queue : public QueueOrder, public std::enable_shared_from_this<Queue> {
public:
  /// Starts the threads, which keep the queue alive until `stop`.
  static std::shared_ptr<Queue> start(std::shared_ptr<Scheduler> scheduler, Executor executor, bool in_order);
  void stop() EXCLUDES(scheduler_.mutex_);

  const Executor &executor() const { return executor_; }
  const Scheduler &scheduler() const { return scheduler_; }

  /// Moves the commands into the graph, with no other of this queue between them. It runs nothing, so the caller may
  /// hold a lock; the caller follows it with `make_progress` or `expedite`.
  void admit(std::span<Command> commands) EXCLUDES(scheduler_.mutex_);

  /// Does a little of the queue's work on this thread, and wakes the queue's threads for the rest.
  void make_progress() EXCLUDES(scheduler_.mutex_);
  /// Has the queue's threads start and collect commands without delay, since something else waits for them.
  void expedite() EXCLUDES(scheduler_.mutex_);
  /// Collects the launches that have ended, without waiting.
  void poll() EXCLUDES(scheduler_.mutex_);

  /// Waits for an event of this queue that has been admitted, or is about to be.
  void wait_for(const Event &event) EXCLUDES(scheduler_.mutex_);
  /// Waits for all that has been admitted so far.
  void finish() EXCLUDES(scheduler_.mutex_);

  /// An external event has ended. If it has failed, all that is queued behind it is cancelled.
  static void finish_external(Scheduler &scheduler, Event &event, cl_int status) EXCLUDES(scheduler.mutex_);

private:
  /// The thread that offers to work, which decides what it may be given.
  enum class Role {
    Enqueuer,   ///< the application's, in a call that must not block: launches and brief host work, without callbacks
    Waiter,     ///< the application's, in a blocking call: anything without callbacks
    Worker,     ///< the queue's: it starts anything
    Completion, ///< the queue's: it collects any launch, and starts what will not keep it from collecting the next
  };

  /// A ready command, on its way to the thread that starts it.
  struct Claim {
    explicit Claim(Command &&ready) : command(std::move(ready)), status(command.event()->status()) {}

    Command command;
    cl_int status; ///< not CL_COMPLETE if it fails without running
    Submitter::Earlier earlier;
    Submitter::Lease lease;
  };

  struct ReadyLaunch {
    Command command;
    Submitter::Lease lease;
  };

  struct InFlight {
    Command command;
    Result<Submitter::JobPtr, cl_int> job; ///< or the error with which it failed before it had one
    Submitter::Lease lease;
  };

  Queue(std::shared_ptr<Scheduler> scheduler, Executor executor, bool in_order);

  // Under the lock: choosing work, and keeping the lists.
  static void distribute(Graph::Ready ready, const Queue *served, Scheduler &scheduler) REQUIRES(scheduler.mutex_);
  std::optional<Claim> claim_ready(Role role) REQUIRES(scheduler_.mutex_);
  std::optional<Claim> claim_launch() REQUIRES(scheduler_.mutex_);
  InFlight *claim_oldest(Role role) REQUIRES(scheduler_.mutex_);
  void record_finished(Event &event, cl_int status) REQUIRES(scheduler_.mutex_);
  bool has_work() const REQUIRES(scheduler_.mutex_);
  void wake_threads(bool is_urgent) REQUIRES(scheduler_.mutex_);

  // Without it: doing the work. Each takes the lock at its end, to record what it has done.
  void start_command(Claim &claim) EXCLUDES(scheduler_.mutex_);
  void run_on_host(Claim &claim) EXCLUDES(scheduler_.mutex_);
  void start_launch(Claim &claim) EXCLUDES(scheduler_.mutex_);
  void wait_for_lease(Command command) EXCLUDES(scheduler_.mutex_);
  bool collect(InFlight &launch, Role role, uint64_t timeout_ns) EXCLUDES(scheduler_.mutex_);
  bool cancel_behind_lost_launch(Event &event) EXCLUDES(scheduler_.mutex_);

  // The threads. Each `await` returns nothing once the queue is stopping.
  std::optional<Claim> await_ready() EXCLUDES(scheduler_.mutex_);
  InFlight *await_oldest() EXCLUDES(scheduler_.mutex_);
  std::optional<Claim> claim_or_wake(Role role) EXCLUDES(scheduler_.mutex_);
  void run_worker_thread() EXCLUDES(scheduler_.mutex_);
  void run_completion_thread() EXCLUDES(scheduler_.mutex_);

  const std::shared_ptr<Scheduler> scheduler_owner_;
  Scheduler &scheduler_;
  const Executor executor_;

  // Two lists, so that launches that wait for a place in flight do not hold up the host's work.
  std::deque<ReadyLaunch> ready_launches_ GUARDED_BY(scheduler_.mutex_);
  std::deque<Command> ready_on_host_ GUARDED_BY(scheduler_.mutex_);
  /// In the order of their submission, which is also the order in which their events complete.
  std::deque<InFlight> in_flight_ GUARDED_BY(scheduler_.mutex_);

  /// Set while a thread has claimed the oldest launch in flight.
  struct Collection {
    bool has_callbacks;
  };
  std::optional<Collection> collection_ GUARDED_BY(scheduler_.mutex_);

  std::vector<const Event *> awaited_ GUARDED_BY(scheduler_.mutex_); ///< by threads that sleep in `wait_for`
  bool is_expedited_ GUARDED_BY(scheduler_.mutex_) = false;
  bool is_stopping_ GUARDED_BY(scheduler_.mutex_) = false;

  // What the completion thread goes by when it chooses between collecting, dozing and sleeping.
  bool has_started_since_look_ GUARDED_BY(scheduler_.mutex_) = false;
  bool application_collects_ GUARDED_BY(scheduler_.mutex_) = false;
  bool completion_thread_sleeps_ GUARDED_BY(scheduler_.mutex_) = false;

  std::condition_variable worker_wanted_, completion_wanted_, awaited_finished_;
};

} // namespace rvx::umd
