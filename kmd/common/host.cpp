#include "host.h"

#include "error.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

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

UniqueFd above_standard_streams(UniqueFd file) {
  if (file && file.get() <= STDERR_FILENO)
    file.reset(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  return file;
}

UniqueFd make_memory_file(const char *label) {
  UniqueFd file = above_standard_streams(UniqueFd(memfd_create(label, MFD_CLOEXEC)));
  if (!file)
    throw_errno("cannot create a memory file");
  return file;
}

void size_memory_file(int file, uint64_t bytes) {
  // Going past this limit would raise a signal that ends the application.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
    throw Error(RVX_ERROR_SYSTEM, "the device's memory is a sparse file of " + std::to_string(bytes >> 20) +
                                      " MiB, which ulimit -f does not allow; raise that limit");
  if (ftruncate(file, static_cast<off_t>(bytes)) != 0)
    throw_errno("cannot size the device's memory");
}

} // namespace rvx::kmd
