#include "hidden_process.h"

#include "error.h"
#include "host.h"
#include "rvx/support/programs.h"

#include <csignal>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// glibc's other name for clone(), which the sanitizers leave alone: they take every clone() for a fork.
extern "C" int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

// The supervisor runs in our memory without a thread's state, so it makes bare system calls and nothing else.
#ifdef __clang__
#define BARE __attribute__((disable_sanitizer_instrumentation, no_sanitize("undefined")))
#else
#define BARE
#endif

namespace rvx::kmd {

struct HiddenProcess::Shared {
  static constexpr size_t most_descriptors = 8, stack_bytes = 64 << 10;

  static void *operator new(size_t bytes) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : throw std::bad_alloc();
  }
  static void operator delete(void *memory) { munmap(memory, sizeof(Shared)); }

  // Owns nothing, since a leak checker does not look for pointers here.
  const char *const *arguments = nullptr, *const *environment = nullptr;
  const char *file_to_remove = nullptr;
  int descriptors[most_descriptors] = {};
  int descriptor_count = 0;
  long application = 0;

  // Written by the supervisor and the program.
  int supervisor = 0, program = 0, error = 0;
  int started = 0; ///< a futex

  alignas(16) char supervisor_stack[stack_bytes];
  alignas(16) char program_stack[stack_bytes];
};

namespace {

using Shared = HiddenProcess::Shared;
constexpr long signal_set_bytes = 8;
constexpr int highest_signal = 64;
constexpr uint64_t no_signals = 0, default_action[4] = {};
constexpr uint64_t supervisor_signals = uint64_t{1} << (SIGCHLD - 1) | uint64_t{1} << (SIGTERM - 1);

BARE void close_from(int first) {
  if (syscall(SYS_close_range, first, ~0U, 0) == 0)
    return;
  rlimit limit;
  syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
  for (rlim_t fd = first; fd < limit.rlim_cur; ++fd)
    syscall(SYS_close, fd);
}

BARE void announce_start(Shared &shared) {
  __atomic_store_n(&shared.started, 1, __ATOMIC_SEQ_CST);
  syscall(SYS_futex, &shared.started, FUTEX_WAKE, 1);
}

BARE int run_program(void *argument) {
  Shared &shared = *static_cast<Shared *>(argument);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (syscall(SYS_getppid) != shared.supervisor)
    return 1;
  // Move the descriptors to higher numbers first, since one may have the number that another is to get.
  long moved[Shared::most_descriptors];
  for (int i = 0; i < shared.descriptor_count; ++i)
    moved[i] = syscall(SYS_fcntl, shared.descriptors[i], F_DUPFD, shared.descriptor_count);
  for (int i = 0; i < shared.descriptor_count; ++i)
    syscall(SYS_dup3, moved[i], i, 0);
  close_from(shared.descriptor_count);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, nullptr, signal_set_bytes);
  syscall(SYS_execve, shared.arguments[0], shared.arguments, shared.environment);
  shared.error = errno;
  return 1;
}

BARE int run_supervisor(void *argument) {
  Shared &shared = *static_cast<Shared *>(argument);
  shared.supervisor = static_cast<int>(syscall(SYS_getpid));
  syscall(SYS_prctl, PR_SET_NAME, "rvx-supervisor");
  syscall(SYS_setpgid, 0, 0);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGTERM);
  if (syscall(SYS_getppid) != shared.application)
    return 1;
  for (int signal = 1; signal <= highest_signal; ++signal)
    syscall(SYS_rt_sigaction, signal, default_action, nullptr, signal_set_bytes);

  const int program =
      __clone(run_program, shared.program_stack + Shared::stack_bytes, CLONE_VM | CLONE_VFORK | SIGCHLD, &shared);
  if (program < 0)
    shared.error = errno;
  shared.program = program;
  close_from(0);
  announce_start(shared);

  while (program > 0 && syscall(SYS_wait4, program, nullptr, WNOHANG, nullptr) == 0)
    if (syscall(SYS_rt_sigtimedwait, &supervisor_signals, nullptr, nullptr, signal_set_bytes) == SIGTERM)
      syscall(SYS_kill, program, SIGKILL);
  if (shared.file_to_remove)
    syscall(SYS_unlinkat, AT_FDCWD, shared.file_to_remove, 0);
  return 0;
}

int supervisor_flags() {
  // Valgrind lets only threads share memory, so there the supervisor gets a copy of all but the Shared structure.
  const bool under_valgrind = options::ld_preload().find("vgpreload_core") != std::string::npos;
  // A debugger would take the supervisor for a thread of the application, unless it is untraced.
  return under_valgrind ? 0 : CLONE_VM | CLONE_UNTRACED;
}

const char *const *point_to(const std::vector<std::string> &strings, std::vector<const char *> &pointers) {
  for (const std::string &string : strings)
    pointers.push_back(string.c_str());
  pointers.push_back(nullptr);
  return pointers.data();
}

} // namespace

HiddenProcess::HiddenProcess(Options options)
    : options_(std::move(options)), variables_(child_environment()), shared_(new Shared) {
  Shared &shared = *shared_;
  shared.arguments = point_to(options_.arguments, argument_pointers_);
  shared.environment = point_to(variables_, variable_pointers_);
  if (!options_.file_to_remove.empty())
    shared.file_to_remove = options_.file_to_remove.c_str();
  for (const int fd : options_.descriptors)
    shared.descriptors[shared.descriptor_count++] = fd;
  shared.application = getpid();

  parent_ = start_thread("rvx-parent", [this, &shared] {
    unbind_thread();
    char *const stack = shared.supervisor_stack + Shared::stack_bytes;
    int supervisor = __clone(run_supervisor, stack, supervisor_flags(), &shared);
    // QEMU's emulation of a Linux process knows only threads and plain children, so there the application can notice
    // it.
    if (supervisor < 0 && errno == EINVAL)
      supervisor = __clone(run_supervisor, stack, SIGCHLD, &shared);
    if (supervisor < 0)
      shared.error = errno;
    // It stays a zombie until the destructor has signalled it, so that its id cannot pass to another process.
    siginfo_t ending{};
    while (supervisor > 0 && waitid(P_PID, supervisor, &ending, WEXITED | WNOWAIT | __WALL) != 0 && errno == EINTR)
      continue;
    announce_start(shared);
    options_.on_exit();
  });
  while (!__atomic_load_n(&shared.started, __ATOMIC_SEQ_CST))
    syscall(SYS_futex, &shared.started, FUTEX_WAIT, 0, nullptr);
  if (shared.error != 0) {
    end();
    errno = shared.error;
    throw_errno("cannot run " + options_.arguments[0], RVX_ERROR_NO_DEVICE);
  }
}

HiddenProcess::~HiddenProcess() { end(); }

void HiddenProcess::end() {
  const int supervisor = shared_->supervisor;
  if (supervisor > 0) {
    kill(supervisor, SIGTERM);
    kill(supervisor, SIGCONT);
  }
  parent_.join();
  if (supervisor > 0)
    waitpid(supervisor, nullptr, __WALL);
}

int HiddenProcess::id() const { return shared_->program; }

} // namespace rvx::kmd
