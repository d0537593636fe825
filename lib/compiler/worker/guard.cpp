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
constexpr size_t handler_stack_bytes = 64 << 10;
constexpr size_t max_printed_bytes = 4096; ///< of the standard error stream, in a crash report
constexpr suseconds_t tick_microseconds = 50'000;
/// A request that waits, for the SPIR-V translator or a slow disk, uses no processor time of ours, so there is a looser
/// limit on elapsed time too.
constexpr unsigned clock_seconds_per_processor_second = 5;

// Signal handlers read these.
int client = -1;
const char *stack_top = nullptr;
struct {
  double start = 0, seconds_until_progress = 0;
  double processor_deadline = 0, clock_deadline = 0;
  uint64_t mebibytes = 0;
  std::string too_slow, too_large;
} budget;

double seconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// Sends the client `pieces`, and then what was printed to the standard error stream. Safe in a signal handler.
[[noreturn]] void report_and_exit(std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces)
    ::send(client, piece.data(), piece.size(), MSG_NOSIGNAL);
  char printed[max_printed_bytes];
  if (const ssize_t count = ::pread(STDERR_FILENO, printed, sizeof printed, 0); count > 0)
    ::send(client, printed, count, MSG_NOSIGNAL);
  // A fork of the application may hold a copy of our end, so exiting alone might not close it.
  ::shutdown(client, SHUT_RDWR);
  ::_exit(EXIT_FAILURE);
}

void on_crash(int signal, siginfo_t *info, void *) {
  const auto *address = static_cast<const char *>(info->si_addr);
  if (signal == SIGSEGV && info->si_code > 0 && address < stack_top && address > stack_top - 2 * stack_bytes)
    report_and_exit({over_limit_mark, "the program is nested too deeply for the compiler's stack\n"});
  report_and_exit({::sigdescr_np(signal), "\n"});
}

void on_tick(int) {
  const int saved_errno = errno;
  if (pollfd entry{client, POLLRDHUP, 0}; ::poll(&entry, 1, 0) > 0)
    ::_exit(EXIT_FAILURE);
  if (seconds_on(CLOCK_PROCESS_CPUTIME_ID) > budget.processor_deadline ||
      seconds_on(CLOCK_MONOTONIC) > budget.clock_deadline)
    report_and_exit({over_limit_mark, budget.too_slow});
  if (peak_mebibytes() > budget.mebibytes)
    report_and_exit({over_limit_mark, budget.too_large});
  if (seconds_on(CLOCK_PROCESS_CPUTIME_ID) > budget.start + budget.seconds_until_progress) {
    send_message(client, "");
    budget.seconds_until_progress *= 2;
  }
  errno = saved_errno;
}

[[noreturn]] void out_of_memory() { report_and_exit({over_limit_mark, "the compiler ran out of memory\n"}); }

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
  static char handler_stack[handler_stack_bytes];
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
  // The limit on file size also applies to the files in memory that the linker and the SPIR-V tools use.
  raise_limit(RLIMIT_FSIZE, RLIM_INFINITY);
  stack_top = static_cast<const char *>(__builtin_frame_address(0));
  handle_signals();
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { report_and_exit({"LLVM: ", reason, "\n"}); });
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { out_of_memory(); });
  std::set_new_handler(out_of_memory);
  std::atexit([] { report_and_exit({}); });
}

Watchdog::Watchdog(const Conditions &conditions) {
  std::ignore = ::ftruncate(STDERR_FILENO, 0);
  ::lseek(STDERR_FILENO, 0, SEEK_SET);
  const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  budget = {start,
            first_progress_seconds,
            start + conditions.seconds,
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
