#include "sched/queue.h"

#include "base/threads.h"

#include <algorithm>

namespace rvx::umd {
namespace {

using namespace std::chrono_literals;

/// For each queue, so that one queue cannot keep the others from the device for long.
constexpr size_t max_in_flight = 64;
/// An enqueuing thread collects ended launches once this many are in flight.
constexpr size_t collect_threshold = 16;
/// How many commands an enqueuing call starts and collects at most. More than one, so that a backlog shrinks; but few,
/// or the call could take as long as the queue is.
constexpr int enqueuer_rounds = 2;
/// While launches keep coming, the completion thread looks in this often instead of being woken for each one.
constexpr auto doze_time = 500us;
/// On an out-of-order queue the oldest launch may not be the one that is waited for, so a waiter gives up on it.
constexpr uint64_t out_of_order_patience_ns = 1'000'000;

bool calls_application(const Command &command) {
  return command.event()->has_callbacks() || (command.host_work() && command.host_work()->calls_application());
}

bool is_brief(const Command &command) {
  if (command.outcome_without_running())
    return true;
  // Setting up a program's variables waits for the device, which may be busy for as long as it likes. A fused
  // launch has no kernel until it is staged.
  if (const Launch *launch = command.launch())
    return !launch->kernel || !launch->kernel->program.has_uninitialized_globals();
  return !command.host_work() || command.host_work()->is_brief();
}

} // namespace

Queue::Queue(std::shared_ptr<Scheduler> scheduler, Executor executor, bool in_order)
    : QueueOrder(in_order), scheduler_owner_(std::move(scheduler)), scheduler_(*scheduler_owner_),
      executor_(std::move(executor)) {}

std::shared_ptr<Queue> Queue::start(std::shared_ptr<Scheduler> scheduler, Executor executor, bool in_order) {
  const std::shared_ptr<Queue> queue(new Queue(std::move(scheduler), std::move(executor), in_order));
  try {
    // Detached, because the last reference to a queue often goes on one of its own threads.
    start_detached("rvx-worker", [queue] { queue->run_worker_thread(); });
    start_detached("rvx-completion", [queue] { queue->run_completion_thread(); });
  } catch (const std::system_error &) {
    queue->stop();
    throw;
  }
  return queue;
}

void Queue::stop() {
  const Lock lock(scheduler_.mutex_);
  is_stopping_ = true;
  worker_wanted_.notify_one();
  completion_wanted_.notify_one();
}

// The lists. These functions run under the lock.

/// Gives each ready command to its queue. The calling thread goes on to serve `served`, so that one needs no waking.
void Queue::distribute(Graph::Ready ready, const Queue *served, Scheduler &) {
  for (Command &command : ready) {
    Queue &queue = static_cast<Queue &>(*command.event()->queue());
    queue.scheduler_.mutex_.assume_held(); // all queues of one graph have one scheduler
    if (command.device_work() && !command.outcome_without_running())
      queue.ready_launches_.emplace_back(std::move(command));
    else
      queue.ready_on_host_.push_back(std::move(command));
    if (&queue != served)
      queue.worker_wanted_.notify_one();
  }
}

std::optional<Queue::Claim> Queue::claim_ready(Role role) {
  const auto may_take = [role](const Command &command) {
    const bool is_application_thread = role == Role::Enqueuer || role == Role::Waiter;
    const bool has_time = role == Role::Worker || role == Role::Waiter;
    return !(is_application_thread && calls_application(command)) && (has_time || is_brief(command));
  };
  if (!ready_launches_.empty() && in_flight_.size() < max_in_flight && may_take(ready_launches_.front().command))
    return claim_launch();
  if (ready_on_host_.empty() || !may_take(ready_on_host_.front()))
    return std::nullopt;
  std::optional<Claim> claim(std::in_place, std::move(ready_on_host_.front()));
  ready_on_host_.pop_front();
  return claim;
}

std::optional<Queue::Claim> Queue::claim_launch() {
  std::optional<Claim> claim(std::in_place, std::move(ready_launches_.front().command));
  claim->lease = std::move(ready_launches_.front().lease);
  ready_launches_.pop_front();
  if (in_order() && !in_flight_.empty() && in_flight_.back().job)
    claim->earlier.predecessor = *in_flight_.back().job;
  if (const Event *awaited = claim->status == CL_COMPLETE ? Graph::unfinished_wait(claim->command) : nullptr) {
    const InFlight &before = *std::find_if(in_flight_.rbegin(), in_flight_.rend(),
                                           [&](const InFlight &each) { return each.command.event().get() == awaited; });
    if (before.job)
      claim->earlier.prerequisite = *before.job;
    else
      claim->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  return claim;
}

/// The caller passes the result to `collect`.
Queue::InFlight *Queue::claim_oldest(Role role) {
  if (in_flight_.empty())
    return nullptr;
  const bool has_callbacks =
      collection_ ? collection_->has_callbacks : in_flight_.front().command.event()->has_callbacks();
  if (role != Role::Completion) {
    if (has_callbacks)
      return nullptr;
    // An attempt counts too, or the completion thread would never hand the work back once it has taken it.
    application_collects_ = true;
  }
  if (collection_)
    return nullptr;
  collection_ = {has_callbacks};
  return &in_flight_.front();
}

void Queue::record_finished(Event &event, cl_int status) {
  distribute(scheduler_.graph_.finish(event, status), this, scheduler_);
  if (std::ranges::count(awaited_, &event) != 0)
    awaited_finished_.notify_all();
}

bool Queue::has_work() const { return !in_flight_.empty() || !ready_launches_.empty() || !ready_on_host_.empty(); }

/// Every thread calls this when it stops serving the queue.
void Queue::wake_threads(bool is_urgent) {
  // With many launches ahead of it, one that is ready is started by whichever thread collects those.
  if (!ready_on_host_.empty() || (!ready_launches_.empty() && in_flight_.size() < collect_threshold))
    worker_wanted_.notify_one();
  if (!in_flight_.empty() && !collection_ && (is_urgent || completion_thread_sleeps_)) {
    completion_thread_sleeps_ = false;
    completion_wanted_.notify_one();
  }
}

// The work. These functions run without the lock, and take it to record what they have done.

void Queue::start_command(Claim &claim) {
  if (!claim.command.device_work() || claim.command.outcome_without_running())
    run_on_host(claim);
  else if (claim.status == CL_COMPLETE && !claim.lease && Executor::needs_lease(claim.command))
    wait_for_lease(std::move(claim.command));
  else
    start_launch(claim);
}

void Queue::run_on_host(Claim &claim) {
  const Outcome outcome = executor_.run_on_host(claim.command, claim.status);
  claim.command.release_work();
  claim.command.event()->notify_completed(outcome);

  const Lock lock(scheduler_.mutex_);
  record_finished(*claim.command.event(), outcome.status);
  is_expedited_ &= has_work();
}

/// The launch comes back to the ready list with its lease. Until then it holds up no thread and no other command.
void Queue::wait_for_lease(Command command) {
  executor_.submitter.request_lease(
      [this, owner = shared_from_this(), waiting = std::make_shared<Command>(std::move(command))](auto lease) {
        const Lock lock(scheduler_.mutex_);
        ready_launches_.push_front({std::move(*waiting), std::move(lease)});
        worker_wanted_.notify_one();
      });
}

void Queue::start_launch(Claim &claim) {
  Result<Submitter::JobPtr, cl_int> job = tl::make_unexpected(claim.status);
  if (claim.status == CL_COMPLETE)
    job = executor_.submit(claim.command, std::move(claim.earlier));

  // One that has failed joins the list too, so that events complete in order.
  const Lock lock(scheduler_.mutex_);
  Event &event = *claim.command.event();
  in_flight_.emplace_back(std::move(claim.command), std::move(job), std::move(claim.lease));
  has_started_since_look_ = true;
  distribute(scheduler_.graph_.mark_submitted(event), this, scheduler_);
}

/// False if the launch has not ended in time, or has been given a callback that this thread must not run.
bool Queue::collect(InFlight &launch, Role role, uint64_t timeout_ns) {
  Event &event = *launch.command.event();
  const bool has_ended = !launch.job || executor_.await(launch.command, **launch.job, timeout_ns);
  if (!has_ended || (role != Role::Completion && event.has_callbacks())) {
    const Lock lock(scheduler_.mutex_);
    collection_.reset();
    return false;
  }

  const LaunchEnd *end = launch.job ? &(*launch.job)->end() : nullptr;
  const Outcome outcome =
      end ? executor_.conclude(launch.command, *end, was_lost(*end) && cancel_behind_lost_launch(event))
          : executor_.abandon(launch.command, launch.job.error());
  launch.command.release_work();
  launch.lease.reset();
  event.notify_completed(outcome);

  const Lock lock(scheduler_.mutex_);
  record_finished(event, outcome.status);
  in_flight_.pop_front();
  collection_.reset();
  is_expedited_ &= has_work();
  return true;
}

/// False if an earlier launch has done so.
bool Queue::cancel_behind_lost_launch(Event &event) {
  const Lock lock(scheduler_.mutex_);
  if (event.is_cancelled())
    return false;
  scheduler_.graph_.cancel_dependants(event);
  return true;
}

// The application's threads.

void Queue::admit(std::span<Command> commands) {
  const Lock lock(scheduler_.mutex_);
  for (Command &command : commands)
    distribute(scheduler_.graph_.admit(std::move(command)), this, scheduler_);
}

void Queue::finish_external(Scheduler &scheduler, Event &event, cl_int status) {
  const Lock lock(scheduler.mutex_);
  if (status < 0)
    scheduler.graph_.cancel_dependants(event);
  distribute(scheduler.graph_.finish(event, status), nullptr, scheduler);
}

void Queue::make_progress() {
  for (int round = 0;; ++round) {
    InFlight *oldest = nullptr;
    std::optional<Claim> claim = [&] {
      const Lock lock(scheduler_.mutex_);
      const bool has_time = round < enqueuer_rounds;
      oldest = has_time && in_flight_.size() >= collect_threshold ? claim_oldest(Role::Enqueuer) : nullptr;
      std::optional<Claim> ready = has_time ? claim_ready(Role::Enqueuer) : std::nullopt;
      if (!oldest && !ready)
        wake_threads(is_expedited_);
      return ready;
    }();
    const bool has_collected = oldest && collect(*oldest, Role::Enqueuer, 0);
    if (claim)
      start_command(*claim);
    else if (!oldest)
      return;
    // If the oldest launch is still running, there is no point in asking again.
    if (oldest && !has_collected)
      round = enqueuer_rounds;
  }
}

void Queue::expedite() {
  const Lock lock(scheduler_.mutex_);
  is_expedited_ = true;
  wake_threads(true);
}

void Queue::poll() {
  const auto claim = [&] {
    const Lock lock(scheduler_.mutex_);
    return claim_oldest(Role::Enqueuer);
  };
  for (InFlight *oldest = claim(); oldest && collect(*oldest, Role::Enqueuer, 0);)
    oldest = claim();
  make_progress();
}

void Queue::wait_for(const Event &event) {
  if (event.was_completed_by_this_thread())
    return;
  for (bool may_collect = true;;) {
    InFlight *oldest = nullptr;
    std::optional<Claim> claim;
    {
      Lock lock(scheduler_.mutex_);
      if (event.is_finished())
        return wake_threads(is_expedited_);
      claim = claim_ready(Role::Waiter);
      oldest = !claim && may_collect ? claim_oldest(Role::Waiter) : nullptr;
      if (!claim && !oldest) {
        // There is nothing that this thread may do, so the rest is left to the queue's.
        is_expedited_ = true;
        wake_threads(true);
        awaited_.push_back(&event);
        lock.wait(awaited_finished_);
        awaited_.erase(std::ranges::find(awaited_, &event));
      }
    }
    if (claim)
      start_command(*claim);
    may_collect = !oldest || collect(*oldest, Role::Waiter, in_order() ? RVX_WAIT_FOREVER : out_of_order_patience_ns);
  }
}

void Queue::finish() {
  EventPtr last;
  if (in_order()) {
    const Lock lock(scheduler_.mutex_);
    last = Graph::last_of(*this);
  } else {
    last = std::make_shared<Event>(this, scheduler_.cancellations());
    Command marker(last, {}, NoWork{}, Command::Kind::Marker);
    admit({&marker, 1});
  }
  if (last)
    wait_for(*last);
}

// The queue's own threads.

std::optional<Queue::Claim> Queue::await_ready() {
  Lock lock(scheduler_.mutex_);
  while (!is_stopping_) {
    if (std::optional<Claim> claim = claim_ready(Role::Worker))
      return claim;
    lock.wait(worker_wanted_);
  }
  return std::nullopt;
}

void Queue::run_worker_thread() {
  while (std::optional<Claim> claim = await_ready()) {
    start_command(*claim);
    const Lock lock(scheduler_.mutex_);
    wake_threads(true);
  }
}

Queue::InFlight *Queue::await_oldest() {
  Lock lock(scheduler_.mutex_);
  while (!is_stopping_) {
    // While the application's threads collect launches themselves, this one would only compete with them for a core.
    const bool is_redundant = std::exchange(application_collects_, false);
    if (InFlight *oldest = is_expedited_ || !is_redundant ? claim_oldest(Role::Completion) : nullptr)
      return oldest;
    if (std::exchange(has_started_since_look_, false) || is_redundant) {
      lock.wait_until(completion_wanted_, std::chrono::steady_clock::now() + doze_time);
    } else {
      completion_thread_sleeps_ = true;
      lock.wait(completion_wanted_);
      completion_thread_sleeps_ = false;
    }
  }
  return nullptr;
}

std::optional<Queue::Claim> Queue::claim_or_wake(Role role) {
  const Lock lock(scheduler_.mutex_);
  std::optional<Claim> claim = claim_ready(role);
  if (!claim)
    wake_threads(false);
  return claim;
}

void Queue::run_completion_thread() {
  while (InFlight *oldest = await_oldest()) {
    collect(*oldest, Role::Completion, RVX_WAIT_FOREVER);
    while (std::optional<Claim> claim = claim_or_wake(Role::Completion))
      start_command(*claim);
  }
}

} // namespace rvx::umd
