#include "sched/submitter.h"

#include "base/threads.h"
#include "rvx/support/log.h"

namespace rvx::umd {

bool was_lost(const LaunchEnd &end) {
  return end.was_in_ring && end.status != RVX_SUCCESS && end.status != RVX_ERROR_LAUNCH_SKIPPED && !end.faulted();
}

Submitter &Submitter::start(Device &device) {
  Submitter &submitter = *new Submitter(device);
  start_detached("rvx-submitter", [&submitter] { submitter.run_thread(); });
  device.run_and_wait = [&submitter](const rvxLaunchConfig &config, rvxContext context) {
    const JobPtr job = submitter.submit(config, context, {}, nullptr);
    submitter.await(*job, RVX_WAIT_FOREVER);
    return job->end();
  };
  return submitter;
}

Submitter::JobPtr Submitter::submit(const rvxLaunchConfig &config, rvxContext context, Earlier earlier,
                                    const Event *event) {
  auto job = std::make_shared<Job>();
  job->config_ = config;
  job->context_ = context;
  job->prerequisite_ = std::move(earlier.prerequisite);
  job->event_ = event;

  const Lock lock(mutex_);
  if (!backlog_.empty() || !try_to_launch(*job)) {
    job->predecessor_ = std::move(earlier.predecessor);
    backlog_.push_back(job);
    backlog_grew_.notify_one();
  }
  return job;
}

/// False if the ring has no room. The lock keeps the prerequisite's ticket from being used up meanwhile.
bool Submitter::try_to_launch(Job &job) {
  if (job.predecessor_ && follows_unreported_loss(job)) {
    job.is_unreported_loss_ = true;
    end_unlaunched(job, RVX_ERROR_LAUNCH_SKIPPED, "");
    return true;
  }
  const Job *before = job.prerequisite_.get();
  const bool before_has_ended = before && before->place_ == Job::Place::Ended;
  if ((before_has_ended && before->end_.status != RVX_SUCCESS) || (job.event_ && job.event_->is_cancelled())) {
    end_unlaunched(job, RVX_ERROR_LAUNCH_SKIPPED, "");
    return true;
  }
  job.config_.after = before && !before_has_ended ? before->ticket_ : 0;
  const rvxStatus status = rvxTryLaunch(&job.ticket_, &job.config_, job.context_);
  if (status == RVX_ERROR_NOT_READY)
    return false;
  if (status != RVX_SUCCESS) {
    end_unlaunched(job, status, rvxGetLastError());
    return true;
  }
  job.prerequisite_.reset();
  job.predecessor_.reset();
  job.place_.store(Job::Place::Ring, std::memory_order_release);
  return true;
}

/// A queue cancels what is behind a lost launch when it collects that launch. But the device may have been restarted by
/// then, so the backlog looks for itself.
bool Submitter::follows_unreported_loss(const Job &job) {
  Job &before = *job.predecessor_;
  if (before.place_ == Job::Place::Ring && rvxLaunchAwait(before.ticket_, 0, device_.kmd) != RVX_ERROR_NOT_READY) {
    take_result(before);
    before.is_unreported_loss_ = was_lost(before.end_);
  }
  return before.is_unreported_loss_;
}

void Submitter::take_result(Job &job) {
  LaunchEnd &end = job.end_;
  end.status = rvxLaunchWaitTimed(&end.result, &end.timing, job.ticket_, 0, device_.kmd);
  end.was_in_ring = true;
  if (end.status != RVX_SUCCESS)
    end.message = rvxGetLastError();
  job.place_.store(Job::Place::Ended, std::memory_order_release);
}

void Submitter::end_unlaunched(Job &job, rvxStatus status, std::string message) {
  job.end_ = {.status = status, .message = std::move(message)};
  job.prerequisite_.reset();
  job.predecessor_.reset();
  job.place_.store(Job::Place::Ended, std::memory_order_release);
}

bool Submitter::await(Job &job, uint64_t timeout_ns) {
  if (job.place_ == Job::Place::Backlog && !await_launch_from_backlog(job, timeout_ns))
    return false;
  if (job.place_ == Job::Place::Ring && rvxLaunchAwait(job.ticket_, timeout_ns, device_.kmd) == RVX_ERROR_NOT_READY)
    return false;

  const Lock lock(mutex_);
  // The backlog may have taken the result meanwhile.
  if (job.place_ == Job::Place::Ring)
    take_result(job);
  job.is_unreported_loss_ = false;
  return true;
}

bool Submitter::await_launch_from_backlog(const Job &job, uint64_t timeout_ns) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  Lock lock(mutex_);
  while (job.place_ == Job::Place::Backlog) {
    if (timeout_ns == RVX_WAIT_FOREVER)
      lock.wait(backlog_shrank_);
    else if (const auto deadline = start + std::chrono::nanoseconds(timeout_ns); Clock::now() < deadline)
      lock.wait_until(backlog_shrank_, deadline);
    else
      return false;
  }
  return true;
}

/// Returns how many bytes of arguments the first launch in it has.
size_t Submitter::await_backlog() {
  Lock lock(mutex_);
  while (backlog_.empty())
    lock.wait(backlog_grew_);
  return backlog_.front()->config_.argument_bytes;
}

void Submitter::run_thread() {
  for (;;) {
    const size_t argument_bytes = await_backlog();
    RVX_LOG(Debug, "`", device_.name, "` cannot take a launch just now; its submitter waits for room");
    const rvxStatus room = rvxDeviceWaitForRoom(argument_bytes, RVX_WAIT_FOREVER, device_.kmd);

    const Lock lock(mutex_);
    if (room != RVX_SUCCESS) { // the device is lost, and could not be restarted
      end_unlaunched(*backlog_.front(), room, rvxGetLastError());
      backlog_.pop_front();
    }
    while (!backlog_.empty() && try_to_launch(*backlog_.front()))
      backlog_.pop_front();
    backlog_shrank_.notify_all();
  }
}

void Submitter::request_lease(std::function<void(Lease)> grant) {
  {
    const Lock lock(mutex_);
    if (std::exchange(is_leased_, true))
      return lease_requests_.push_back(std::move(grant));
  }
  grant(Lease(this));
}

void Submitter::pass_lease_on() {
  std::function<void(Lease)> grant;
  {
    const Lock lock(mutex_);
    is_leased_ = !lease_requests_.empty();
    if (!is_leased_)
      return;
    grant = std::move(lease_requests_.front());
    lease_requests_.pop_front();
  }
  grant(Lease(this));
}

} // namespace rvx::umd
