#include "program.h"
#include "rvx/description/description.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "rvx/support/options.h"
#include "rvx/support/programs.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace rvx::tool {
namespace fs = std::filesystem;
namespace {

struct Request {
  std::string gdb = "gdb-multiarch";
  bool batch = false;
  std::vector<std::string> gdb_arguments, program;
};

constexpr std::chrono::milliseconds poll_interval(20);

constexpr const char *not_on_qemu =
    "`rvx debug` cannot debug this device, since its backend does not run it under QEMU's system emulator; "
    "choose a description with the same ISA and backend = \"qemu\"";

volatile sig_atomic_t program_group = 0;

/// The user's program. It has a process group of its own, so that Ctrl-C reaches only the debugger.
class Debuggee {
public:
  Debuggee(const std::vector<std::string> &program, bool keeps_input) : process_(fork()) {
    if (process_ < 0)
      throw std::runtime_error("cannot run " + program[0] + ": " + last_error());
    if (process_ == 0) {
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      signal(SIGTTOU, SIG_IGN); // it runs in the background, and must still be able to print
      if (!keeps_input)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      _exit(become_program(program));
    }
    setpgid(process_, process_);
    program_group = process_;
  }

  /// Passes Ctrl-C and the like on to the program. Used before gdb starts and after it ends.
  static void forward_signals() {
    for (const int each : {SIGINT, SIGQUIT, SIGTERM, SIGHUP})
      signal(each, [](int received) { kill(-program_group, received); });
  }

  /// Its exit status, once it has ended.
  std::optional<int> status(bool wait) {
    if (int raw = 0; !status_ && waitpid(process_, &raw, wait ? 0 : WNOHANG) == process_)
      status_ = shell_status(raw);
    return status_;
  }

private:
  pid_t process_;
  std::optional<int> status_;
};

Result<> check_device() {
  const auto devices = description::load_from_environment();
  if (!devices)
    return failure(devices.error());
  if (devices->size() != 1)
    return failure("`rvx debug` takes one device; choose it with --device");
  if (devices->front().attach)
    return failure("`rvx debug` needs a device that it starts itself, and " + devices->front().path.string() +
                   " attaches to one; use that machine's own debugger with RVX_DEBUG=1");
  // A library may build on the ring backend, so whether it starts QEMU shows only when it has run.
  if (!devices->front().runs_on_qemu() && devices->front().backend != description::Backend::Library)
    return failure(not_on_qemu);
  return {};
}

int debug(const Request &request) {
  const auto gdb = find_program(request.gdb);
  if (!gdb)
    return fail(request.gdb + " is not in PATH; install the package gdb-multiarch, or name another with --gdb");
  if (const Result<> usable = check_device(); !usable)
    return fail(usable.error());

  const TemporaryFolder folder;
  const fs::path socket = folder.path() / "gdb", starting = folder.path() / "starting";
  if (socket.string().size() >= sizeof sockaddr_un::sun_path)
    return fail(socket.string() + " is too long for a socket; set TMPDIR to a shorter path");
  // The driver holds the first launch back while this file exists. Our gdb script removes it once it has attached.
  std::ofstream{starting}.flush();
  options::debug.set("1");
  options::debug_folder.set(folder.path());
  options::gdb_socket.set(socket);
  options::firmware_elf.set(layout::share() / "firmware/rvx-firmware.elf");
  setenv("PYOPENCL_NO_CACHE", "1", 1); // PyOpenCL's cached binaries have no debug information
  options::timeout.unset();            // a launch may wait at a breakpoint for any length of time
  select_platform();

  signal(SIGCHLD, SIG_DFL);
  Debuggee program(request.program, request.batch && !isatty(STDIN_FILENO));
  Debuggee::forward_signals();
  std::cerr << "rvx: the debugger starts when the program is about to run its first kernel\n";
  // The driver lists each kernel that it loads in the file `modules`.
  while (!fs::exists(folder.path() / "modules")) {
    if (const std::optional<int> status = program.status(false)) {
      fail("the program ended without running a kernel");
      return *status;
    }
    std::this_thread::sleep_for(poll_interval);
  }

  if (!fs::exists(socket)) // the program ends with this process
    return fail(not_on_qemu);

  std::vector<std::string> command{*gdb, "--quiet", "-x", layout::share() / "debug/rvx_gdb.py"};
  if (request.batch)
    command.emplace_back("--batch");
  command.insert(command.end(), request.gdb_arguments.begin(), request.gdb_arguments.end());
  run_program(command);
  Debuggee::forward_signals();
  if (fs::remove(starting))
    return fail(request.gdb + " did not attach to the device; it needs Python and the RISC-V architecture");
  return program.status(true).value_or(exit_failure);
}

Action declare(CLI::App &command) {
  static Request request;
  const auto pass_to_gdb = [&](const char *names, const char *type, const char *gdb_option, const char *help) {
    command
        .add_option_function<std::string>(
            names,
            [gdb_option](const std::string &value) {
              request.gdb_arguments.insert(request.gdb_arguments.end(), {gdb_option, value});
            },
            help)
        ->type_name(type)
        ->trigger_on_parse();
  };
  add_device_option(command);
  pass_to_gdb("--ex", "COMMAND", "-ex", "Run this gdb command once attached; may be repeated");
  pass_to_gdb("-x,--script", "FILE", "-x", "Run the gdb commands in this file");
  command.add_flag("--batch", request.batch, "Leave gdb after those commands, and let the program finish");
  command.add_option("--gdb", request.gdb, "The debugger")->type_name("PROGRAM")->capture_default_str();
  add_program_arguments(command, request.program);
  return [] { return debug(request); };
}

const Subcommand debug_("debug", "Run an OpenCL program with gdb attached to the device; ends with its exit status",
                        "rvx debug --ex 'break vecadd' --ex continue -- ./vecadd", declare);

} // namespace
} // namespace rvx::tool
