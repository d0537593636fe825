#include "worker/guard.h"

#include "wire/channel.h"

#include <csignal>
#include <cstring>
#include <llvm/Support/ErrorHandling.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

namespace rvx::compiler {
namespace {

constexpr rlim_t stack_bytes = 64 << 20;
constexpr suseconds_t tick_microseconds = 50'000;
/// A request that waits, for the SPIR-V translator or a slow disk, uses no processor time of ours.
constexpr unsigned clock_seconds_per_processor_second = 5;

// Signal handlers read these.
int client = -1;
const char *stack_top = nullptr;
struct {
  double processor_deadline = 0, clock_deadline = 0;
  uint64_t mebibytes = 0;
  std::string too_slow, too_large;
} allowance;

double seconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// Safe in a signal handler.
[[noreturn]] void die(std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words)
    ::send(client, word.data(), word.size(), MSG_NOSIGNAL);
  char printed[4096];
  if (const ssize_t count = ::pread(STDERR_FILENO, printed, sizeof printed, 0); count > 0)
    ::send(client, printed, count, MSG_NOSIGNAL);
  // A fork of the application may hold a copy of our end, so exiting alone might not close it.
  ::shutdown(client, SHUT_RDWR);
  ::_exit(EXIT_FAILURE);
}

void on_crash(int signal, siginfo_t *info, void *) {
  const auto *address = static_cast<const char *>(info->si_addr);
  if (signal == SIGSEGV && info->si_code > 0 && address < stack_top && address > stack_top - 2 * stack_bytes)
    die({over_limit_mark, "the program is nested too deeply for the compiler's stack\n"});
  die({::sigdescr_np(signal), "\n"});
}

void on_tick(int) {
  const int saved_errno = errno;
  if (pollfd entry{client, POLLRDHUP, 0}; ::poll(&entry, 1, 0) > 0)
    ::_exit(EXIT_FAILURE);
  if (seconds_on(CLOCK_PROCESS_CPUTIME_ID) > allowance.processor_deadline ||
      seconds_on(CLOCK_MONOTONIC) > allowance.clock_deadline)
    die({over_limit_mark, allowance.too_slow});
  if (peak_mebibytes() > allowance.mebibytes)
    die({over_limit_mark, allowance.too_large});
  errno = saved_errno;
}

[[noreturn]] void out_of_memory() { die({over_limit_mark, "the compiler ran out of memory\n"}); }

void set_ticks(suseconds_t microseconds) {
  const itimerval timer{{0, microseconds}, {0, microseconds}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

void raise_limit(int resource, rlim_t wanted) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  ::setrlimit(resource, &limit);
}

void handle_signals() {
  static char handler_stack[64 << 10];
  const stack_t stack{handler_stack, 0, sizeof handler_stack};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  sigfillset(&action.sa_mask);
  action.sa_flags = SA_ONSTACK | SA_SIGINFO;
  action.sa_sigaction = on_crash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGXFSZ})
    ::sigaction(signal, &action, nullptr);
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  action.sa_handler = on_tick;
  ::sigaction(SIGALRM, &action, nullptr);
}

} // namespace

void guard_process(int socket) {
  client = socket;
  const int printed = ::memfd_create("printed", 0);
  ::dup2(printed < 0 ? STDOUT_FILENO : printed, STDERR_FILENO);
  ::close(printed);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  raise_limit(RLIMIT_STACK, stack_bytes);
  // It counts for the files in memory that the linker and the SPIR-V tools use.
  raise_limit(RLIMIT_FSIZE, RLIM_INFINITY);
  stack_top = static_cast<const char *>(__builtin_frame_address(0));
  handle_signals();
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) { die({"LLVM: ", reason, "\n"}); });
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { out_of_memory(); });
  std::set_new_handler(out_of_memory);
  std::atexit([] { die({}); });
}

Watchdog::Watchdog(const Conditions &conditions) {
  std::ignore = ::ftruncate(STDERR_FILENO, 0);
  ::lseek(STDERR_FILENO, 0, SEEK_SET);
  allowance = {seconds_on(CLOCK_PROCESS_CPUTIME_ID) + conditions.seconds,
               seconds_on(CLOCK_MONOTONIC) + conditions.seconds * clock_seconds_per_processor_second,
               conditions.mebibytes,
               "compiling takes more than " + std::to_string(conditions.seconds) + " s (see RVX_COMPILE_TIMEOUT)\n",
               "compiling takes more than " + std::to_string(conditions.mebibytes) +
                   " MiB of memory (see RVX_COMPILE_MEMORY)\n"};
  set_ticks(tick_microseconds);
}

Watchdog::~Watchdog() { set_ticks(0); }

uint64_t peak_mebibytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

} // namespace rvx::compiler
