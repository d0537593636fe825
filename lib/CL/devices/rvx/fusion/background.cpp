#include "fusion/background.h"

#include "base/mutex.h"
#include "base/threads.h"

#include <map>

namespace rvx::umd {
namespace {

using Clock = std::chrono::steady_clock;

/// A thread that runs each job when its time has come. It is never destroyed.
class JobThread {
public:
  explicit JobThread(const char *name) : name_(name) {}

  bool add(Clock::time_point time, std::function<void()> job) {
    const Lock lock(mutex_);
    try {
      if (!is_running_)
        start_detached(name_, [this] {
          for (;;)
            await_job()();
        });
    } catch (const std::system_error &) {
      return false;
    }
    is_running_ = true;
    if (const auto added = jobs_.emplace(time, std::move(job)); added == jobs_.begin())
      first_changed_.notify_one();
    return true;
  }

private:
  std::function<void()> await_job() {
    Lock lock(mutex_);
    for (;;) {
      if (jobs_.empty())
        lock.wait(first_changed_);
      else if (const Clock::time_point time = jobs_.begin()->first; Clock::now() < time)
        lock.wait_until(first_changed_, time);
      else
        return std::move(jobs_.extract(jobs_.begin()).mapped());
    }
  }

  const char *const name_;
  Mutex mutex_;
  std::multimap<Clock::time_point, std::function<void()>> jobs_ GUARDED_BY(mutex_);
  bool is_running_ GUARDED_BY(mutex_) = false;
  std::condition_variable first_changed_;
};

} // namespace

bool run_in_background(std::function<void()> job) {
  static JobThread &thread = *new JobThread("rvx-fusion");
  return thread.add(Clock::now(), std::move(job));
}

bool run_after(std::chrono::nanoseconds delay, std::function<void()> job) {
  static JobThread &thread = *new JobThread("rvx-timer");
  return thread.add(Clock::now() + delay, std::move(job));
}

} // namespace rvx::umd
