#pragma once

#include "base/mutex.h"
#include "sched/event.h"

#include <deque>

namespace rvx::umd {

/// Whether the launch went down with the device, through no fault of its own.
bool was_lost(const LaunchEnd &end);

/// The only writer of one device's ring, for all queues of all contexts. Launches reach the device in the order in
/// which they were submitted. One that finds no room, or a lost device, joins a backlog and its caller goes on; the
/// submitter's own thread then waits for room, or for the restart, without a lock.
class Submitter {
public:
  /// One launch, from its submission until its result has been read. The submitter's lock guards its changes.
  class Job {
  public:
    /// Once `await` has returned true.
    const LaunchEnd &end() const { return end_; }

  private:
    friend Submitter;
    enum class Place : uint8_t { Backlog, Ring, Ended };

    rvxLaunchConfig config_;
    rvxContext context_;
    std::shared_ptr<const Job> prerequisite_;
    std::shared_ptr<Job> predecessor_;
    bool is_unreported_loss_ =
        false; ///< it was lost with the device, or behind such a job, and its queue has yet to learn
    const Event *event_;
    std::atomic<Place> place_ = Place::Backlog;
    rvxTicket ticket_ = 0;
    LaunchEnd end_;
  };
  using JobPtr = std::shared_ptr<Job>;

  struct EndLease {
    void operator()(Submitter *submitter) const { submitter->pass_lease_on(); }
  };
  /// The right to be the device's one exclusive launch, until it is destroyed. A launch that prints needs it, since a
  /// device has one printf buffer. So does one that is verified: its extra runs must not queue behind another kernel,
  /// which might wait for the host.
  using Lease = std::unique_ptr<Submitter, EndLease>;

  /// Starts the thread, and gives the device its `run_and_wait`. A submitter lives as long as the process.
  static Submitter &start(Device &device);

  /// The earlier jobs on which a launch depends. Either may be null.
  struct Earlier {
    JobPtr prerequisite; ///< the launch is skipped if this one does not succeed
    JobPtr predecessor; ///< the one before it in an in-order queue; the launch is skipped if the device is lost with it
  };

  /// Never blocks. What `config` points to, and `event`, must last until the job has ended. The launch is skipped if
  /// `event`, which may be null, is cancelled before there is room.
  JobPtr submit(const rvxLaunchConfig &config, rvxContext context, Earlier earlier, const Event *event)
      EXCLUDES(mutex_);

  /// Whether the job has ended within this time. One thread at a time may wait for a job.
  bool await(Job &job, uint64_t timeout_ns) EXCLUDES(mutex_);

  /// Leases are granted in the order of these calls: at once, or by the thread that ends the one before.
  void request_lease(std::function<void(Lease)> grant) EXCLUDES(mutex_);

private:
  explicit Submitter(const Device &device) : device_(device) {}

  bool try_to_launch(Job &job) REQUIRES(mutex_);
  bool follows_unreported_loss(const Job &job) REQUIRES(mutex_);
  void take_result(Job &job) REQUIRES(mutex_);
  void end_unlaunched(Job &job, rvxStatus status, std::string message) REQUIRES(mutex_);
  bool await_launch_from_backlog(const Job &job, uint64_t timeout_ns) EXCLUDES(mutex_);
  size_t await_backlog() EXCLUDES(mutex_);
  [[noreturn]] void run_thread() EXCLUDES(mutex_);
  void pass_lease_on() EXCLUDES(mutex_);

  const Device &device_;

  Mutex mutex_;
  std::deque<JobPtr> backlog_ GUARDED_BY(mutex_);
  std::condition_variable backlog_grew_, backlog_shrank_;
  bool is_leased_ GUARDED_BY(mutex_) = false;
  std::deque<std::function<void(Lease)>> lease_requests_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
