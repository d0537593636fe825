// An application that does one awkward thing, named by its argument. process_test.py watches it from outside.
// It prints the emulator's process id, and ends with status 0 if the device behaved.
#include "harness.h"

#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <map>
#include <sys/wait.h>
#include <thread>

using namespace harness;

namespace {

volatile sig_atomic_t signals_seen;

void expect(bool condition, const char *what) {
  if (!condition)
    throw std::runtime_error(what);
}

void use_device() {
  const Session session;
  const rvxAddress counter = session.allocate();
  session.run({"increment", {counter}, {10, 1, 1}});
  expect(session.read(counter) == 10, "the kernel ran");
}

void announce() {
  std::printf("%lu\n", attribute(RVX_ATTRIBUTE_PROCESS_ID));
  std::fflush(stdout);
}

rvxTicket start_endless_launch() {
  static const Session *session = new Session;
  const rvxTicket ticket = session->start_holding({"hold", {session->allocate()}, {harts(), 1, 1}});
  announce();
  return ticket;
}

void restart_device() {
  check(rvxDeviceInjectFault(RVX_INJECT_DEVICE_DEATH, device()));
  use_device();
}

/// Whether each open descriptor survives exec.
std::map<int, bool> descriptors() {
  std::map<int, bool> found;
  for (int fd = 0; fd < 256; ++fd)
    if (const int flags = fcntl(fd, F_GETFD); flags >= 0)
      found[fd] = !(flags & FD_CLOEXEC);
  return found;
}

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int signal = 1; signal < SIGSYS; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

void expect_child_succeeds(void (*body)()) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    _exit(0);
  }
  int status = -1;
  expect(wait(&status) == child && status == 0, "the child succeeded");
}

void plain() {
  use_device();
  announce();
}

void endless() {
  const rvxTicket ticket = start_endless_launch();
  expect(rvxLaunchWait(nullptr, ticket, RVX_WAIT_FOREVER, device()) == RVX_ERROR_DEVICE_LOST, "the device was lost");
}

void exec_in_flight() {
  start_endless_launch();
  execlp("cat", "cat", nullptr);
}

void hold_device() {
  plain();
  std::getchar();
}

void queue_and_pause() {
  start_endless_launch();
  std::getchar();
}

void opener_ends() {
  std::thread(use_device).join();
  std::thread(restart_device).join();
  const uint64_t emulator = attribute(RVX_ATTRIBUTE_PROCESS_ID);
  usleep(100000);
  plain();
  expect(attribute(RVX_ATTRIBUTE_PROCESS_ID) == emulator, "the device stayed up");
}

void bound_opener() {
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    expect(sched_setaffinity(0, sizeof one, &one) == 0, "the thread is bound");
    use_device();
  }).join();
  hold_device();
}

void forks() {
  use_device();
  expect_child_succeeds([] {
    rvxDevice found = nullptr;
    _exit(rvxGetDevice(&found, 0) == RVX_ERROR_NO_DEVICE &&
                  std::string(rvxGetLastError()).find("fork") != std::string::npos
              ? 0
              : 1);
  });
  expect_child_succeeds([] { execlp("true", "true", nullptr), _exit(1); });
  plain();
}

void forks_first() {
  int count = 0;
  check(rvxGetDeviceCount(&count));
  expect_child_succeeds(use_device);
  plain();
}

void minds_children() {
  std::signal(SIGCHLD, [](int) { signals_seen = 1; });
  use_device();
  restart_device();
  expect(wait(nullptr) == -1 && errno == ECHILD && !signals_seen, "the application has no child");
  std::signal(SIGCHLD, SIG_IGN);
  restart_device();
  restart_device();
  announce();
}

void handles_interrupt() {
  std::signal(SIGINT, [](int) { signals_seen = 1; });
  plain();
  const uint64_t emulator = attribute(RVX_ATTRIBUTE_PROCESS_ID);
  while (!signals_seen)
    usleep(1000);
  usleep(100000);
  use_device();
  expect(attribute(RVX_ATTRIBUTE_PROCESS_ID) == emulator, "the device stayed up");
}

void leaves_no_trace() {
  const auto handlers = signal_handlers();
  const auto before = descriptors();
  use_device();
  const auto after = descriptors();
  for (const auto [fd, inherited] : after)
    expect(before.contains(fd) || !inherited, "new descriptors close on exec");
  for (int i = 0; i < 3; ++i)
    restart_device();
  expect(descriptors().size() == after.size(), "restarts leak no descriptor");
  expect(signal_handlers() == handlers, "no handler was installed");
  announce();
}

void says_why_no_counters() {
  announce();
  std::puts(text(RVX_STRING_NO_COUNTERS).c_str());
}

void without_standard_streams() {
  const int output = fcntl(1, F_DUPFD_CLOEXEC, 100);
  close(0), close(1), close(2);
  use_device();
  dprintf(output, "%lu\n", attribute(RVX_ATTRIBUTE_PROCESS_ID));
}

void uses_cache_blocks_and_counters() {
  const Session session;
  const rvxAddress buffer = session.allocate();
  session.write(buffer + 8, 1);
  session.run({"use_cache_blocks", {buffer}});
  expect(session.read(buffer + 8) == 0, "the block is zero");
  expect(session.attempt({"use_cache_blocks", {buffer + page}}).fault.cause == RVX_FAULT_STORE, "paging protects");
  session.run({"show_counters", {buffer}});
  expect(session.read(buffer) != 0, "instructions are counted");
}

void panics() {
  const Session session;
  expect(session.attempt({"trap_as_the_firmware"}).status == RVX_ERROR_DEVICE_LOST, "the device was lost");
  std::printf("%s\n%#lx\n", rvxGetLastError(), session.symbol("trap_as_the_firmware") + 4);
  use_device();
}

void shows_addresses() {
  const Session session;
  rvxHartMemory memory{};
  check(rvxDeviceGetHartMemory(&memory, 0, 0, device()));
  std::printf("%lu %lu %lu %lu\n", session.allocate(), session.allocate(mib), memory.local_memory, memory.stack);
}

} // namespace

int main(int, char **arguments) {
  const std::map<std::string, void (*)()> scenarios{{"plain", plain},
                                                    {"endless", endless},
                                                    {"cache-blocks-and-counters", uses_cache_blocks_and_counters},
                                                    {"panics", panics},
                                                    {"shows-addresses", shows_addresses},
                                                    {"exit-in-flight", [] { start_endless_launch(); }},
                                                    {"exec-in-flight", exec_in_flight},
                                                    {"hold-device", hold_device},
                                                    {"opener-ends", opener_ends},
                                                    {"bound-opener", bound_opener},
                                                    {"queue-and-pause", queue_and_pause},
                                                    {"forks", forks},
                                                    {"forks-first", forks_first},
                                                    {"minds-children", minds_children},
                                                    {"handles-interrupt", handles_interrupt},
                                                    {"leaves-no-trace", leaves_no_trace},
                                                    {"says-why-no-counters", says_why_no_counters},
                                                    {"without-standard-streams", without_standard_streams}};
  try {
    scenarios.at(arguments[1])();
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
