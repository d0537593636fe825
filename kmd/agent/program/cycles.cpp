#include "cycles.h"

#include <cerrno>
#include <csignal>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace rvx::agent {
namespace {

volatile sig_atomic_t has_trapped = 0;

uint64_t read_cycle_csr() {
  uint64_t cycles = 0;
  __asm__ volatile("rdcycle %0" : "=r"(cycles));
  return cycles;
}

int open_perf_event(bool user_mode_only) {
  perf_event_attr attributes{.type = PERF_TYPE_HARDWARE, .size = sizeof attributes, .config = PERF_COUNT_HW_CPU_CYCLES};
  attributes.exclude_kernel = attributes.exclude_hv = user_mode_only;
  constexpr int this_thread = 0, any_cpu = -1, no_group = -1;
  return static_cast<int>(syscall(SYS_perf_event_open, &attributes, this_thread, any_cpu, no_group, 0));
}

} // namespace

bool may_read_cycle_csr() {
  static const bool answer = [] {
    struct sigaction skip{}, before{};
    skip.sa_flags = SA_SIGINFO;
    skip.sa_sigaction = [](int, siginfo_t *, void *context) {
      has_trapped = 1;
      static_cast<ucontext_t *>(context)->uc_mcontext.__gregs[REG_PC] += sizeof(uint32_t);
    };
    sigaction(SIGILL, &skip, &before);
    read_cycle_csr();
    sigaction(SIGILL, &before, nullptr);
    return !has_trapped;
  }();
  return answer;
}

CycleCounter::CycleCounter(wire::CycleSource source) {
  if (source == wire::CycleSource::Csr) {
    reads_csr_ = may_read_cycle_csr();
    if (!reads_csr_)
      problem_ = "Linux lets no program read the `cycle` CSR; set kernel.perf_user_access to 2";
  } else if (source == wire::CycleSource::Perf) {
    perf_event_ = open_perf_event(true);
    // A core without Sscofpmf cannot leave Linux's own cycles out.
    if (perf_event_ < 0 && (errno == EINVAL || errno == EOPNOTSUPP))
      perf_event_ = open_perf_event(false);
    if (perf_event_ < 0)
      problem_ = errno == EACCES || errno == EPERM
                     ? "Linux refuses the cycle counter; set kernel.perf_event_paranoid to 1"
                     : std::string("perf has no cycle counter there (") + std::strerror(errno) + ")";
  }
}

CycleCounter::~CycleCounter() {
  if (perf_event_ >= 0)
    close(perf_event_);
}

uint64_t CycleCounter::read() const {
  if (reads_csr_)
    return read_cycle_csr();
  uint64_t cycles = 0;
  return perf_event_ >= 0 && ::read(perf_event_, &cycles, sizeof cycles) == sizeof cycles ? cycles : 0;
}

} // namespace rvx::agent
