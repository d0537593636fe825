#pragma once

#include <sched.h>
#include <string_view>

namespace rvx::kmd {

/// Keeps one thread of another process off a core. If the host refuses, the thread stays where it may be.
class CoreAffinity {
public:
  CoreAffinity(int process, std::string_view thread_name);

  /// Replaces the last request. A negative `core` is none.
  void avoid(int core);

private:
  int thread_ = 0, avoided_ = -1;
  cpu_set_t allowed_{};
};

} // namespace rvx::kmd
