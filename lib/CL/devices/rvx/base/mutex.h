// Locks that Clang's thread-safety analysis understands. The driver is built with -Wthread-safety -Werror, so it does
// not compile if a GUARDED_BY member is used without its lock.
//
// The lock order. A thread that holds one of these may take only those further down:
//
//    1. FusionStage::mutex_         a queue's window; held while the window is planned and admitted
//    2. Scheduler::mutex_           a context's graph and the lists of its queues
//    3. Kernel::mutex_, FusedKernel::mutex_    held while one kernel is compiled and loaded
//    4. Program's two locks         held while the program's variables are allocated, and while they are initialised
//    5. Buffer::mutex_              which copies of a buffer are up to date
//    6. the device's mirror lock    held while `--verify` has copies in device memory
//    7. AddressSpace::mutex_        spare scratch memory
//    8. all others, such as Submitter::mutex_; under these no other lock of the driver is taken
//
// Under 2, no other lock is taken, nothing is waited for and nothing is called back. Only 3, 4 and 6 are held while a
// thread waits for the device or the compiler. The driver holds none of them when it calls PoCL or the application.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#define GUARDED_BY(mutex) __attribute__((guarded_by(mutex)))
/// The caller holds the lock.
#define REQUIRES(mutex) __attribute__((requires_capability(mutex)))
/// The caller does not hold the lock, since the function takes it or must run without it.
#define EXCLUDES(mutex) __attribute__((locks_excluded(mutex)))

namespace rvx::umd {

class __attribute__((capability("mutex"))) Mutex {
public:
  /// For a lock that is held under another name, where the analysis cannot see that the two are one.
  void assume_held() const __attribute__((assert_capability(this))) {}

private:
  friend class Lock;
  std::mutex mutex_;
};

/// Holds a Mutex to the end of its scope. It cannot be released early, so a critical section is always one block.
class __attribute__((scoped_lockable)) Lock {
public:
  explicit Lock(Mutex &mutex) __attribute__((acquire_capability(mutex))) : lock_(mutex.mutex_) {}
  ~Lock() __attribute__((release_capability())) {}

  // These release the mutex while they sleep, and may wake for no reason.
  void wait(std::condition_variable &condition) { condition.wait(lock_); }
  void wait_until(std::condition_variable &condition, std::chrono::steady_clock::time_point deadline) {
    condition.wait_until(lock_, deadline);
  }

private:
  std::unique_lock<std::mutex> lock_;
};

} // namespace rvx::umd
