// The open device, with its queue and its memory.
#pragma once

#include "image.h"
#include "runtime/platform.h"
#include "rvx/offload/runtime.h"

#include <deque>
#include <map>
#include <mutex>

namespace rvx::offload {

class Session {
public:
  /// Opens device number `index` on the first call. A session is never closed, since a static object may release its
  /// memory at any point of the process's exit.
  static Session &get(size_t index = 0);
  /// Null until a device is open.
  static Session *current();

  void *allocate(size_t bytes);
  void release(void *memory) noexcept;
  bool holds(const void *address);
  char *workspace(size_t bytes);

  void fence();
  /// Takes the event of a command, for the next fence to check.
  void track(cl_event event, bool is_launch);
  uint64_t completed_launches() const { return completed_; }

  /// The platform's latest message since the last fence, if any.
  std::string last_report();

  const size_t index;
  const cl_device_id device;
  const DeviceInfo info;
  const bool runs_vector_code;
  /// Held around every use of the queue, of a kernel's arguments and of the functions above.
  std::recursive_mutex mutex;

  cl_context context() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }
  SharedState *shared() const { return shared_; }

private:
  explicit Session(size_t index);
  static void CL_CALLBACK receive_report(const char *text, const void *, size_t, void *session);
  /// Waits for the oldest commands, and notes how they ended.
  void retire(size_t count);
  std::string describe_failure(const std::vector<std::string> &reports) const;

  struct Command {
    Owned<cl_event> event;
    bool is_launch;
  };

  std::mutex report_mutex_;
  std::vector<std::string> reports_; ///< the first few, and the latest
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  std::map<const char *, size_t, std::greater<>> allocations_;
  SharedState *shared_ = nullptr;
  char *workspace_ = nullptr;
  size_t workspace_bytes_ = 0;
  std::deque<Command> commands_;
  bool has_failed_ = false;
  uint64_t completed_ = 0;
};

} // namespace rvx::offload
