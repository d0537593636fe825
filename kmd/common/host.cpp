#include "host.h"

#include <csignal>
#include <filesystem>
#include <sched.h>

namespace rvx::kmd {

std::thread start_thread(const char *name, std::function<void()> body) {
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const inherited_by_the_thread;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

void unbind_thread() {
  cpu_set_t all{};
  std::error_code error;
  for (std::filesystem::directory_iterator thread("/proc/self/task", error), end; thread != end;
       thread.increment(error))
    if (cpu_set_t own; sched_getaffinity(std::atoi(thread->path().filename().c_str()), sizeof own, &own) == 0)
      CPU_OR(&all, &all, &own);
  sched_setaffinity(0, sizeof all, &all);
}

} // namespace rvx::kmd
