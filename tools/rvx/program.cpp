#include "program.h"

#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "subcommand.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace rvx::tool {
namespace fs = std::filesystem;
namespace {

// The exit statuses of a POSIX shell.
constexpr int exit_cannot_run = 126, exit_not_found = 127, exit_signal_base = 128;

volatile sig_atomic_t running_program = 0;

void pass_signal_on(int signal) {
  if (running_program > 0)
    kill(running_program, signal);
}

void give_up_input_and_output() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    dup2(open("/dev/null", O_RDWR | O_CLOEXEC), stream);
}

} // namespace

void select_platform() {
  const fs::path library = layout::root() / "lib/libpocl-rvx.so", vendors = layout::root() / "etc/OpenCL/vendors";
  std::error_code error;
  const bool only_ours = std::distance(fs::directory_iterator(vendors, error), fs::directory_iterator()) == 1;
  // Every ICD loader accepts a folder of ICD files, so that is the first choice. It will not do if the folder lists
  // other platforms too, or if the tree was moved and our file names the old path. Then we name the library itself,
  // which ocl-icd accepts in OCL_ICD_VENDORS and the Khronos loader in OCL_ICD_FILENAMES.
  if (only_ours && read_file(vendors / "pocl-rvx.icd") == library.string() + "\n") {
    setenv("OCL_ICD_VENDORS", vendors.c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
  } else {
    setenv("OCL_ICD_VENDORS", library.c_str(), 1);
    setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
  }
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? exit_signal_base + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int become_program(const std::vector<std::string> &program) {
  std::vector<char *> arguments;
  for (const std::string &argument : program)
    arguments.push_back(const_cast<char *>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int status = errno == ENOENT ? exit_not_found : exit_cannot_run;
  fail("cannot run " + program[0] + ": " + last_error());
  return status;
}

int wait_for_program(const std::vector<std::string> &program, Streams streams) {
  signal(SIGCHLD, SIG_DFL); // if our parent left it ignored, waitpid would get no status
  const pid_t child = fork();
  if (child < 0)
    return W_EXITCODE(fail("cannot run " + program[0] + ": " + last_error()), 0);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (streams == Streams::OnlyErrors)
      give_up_input_and_output();
    _exit(become_program(program));
  }
  if (streams == Streams::ForProgramAlone)
    give_up_input_and_output();

  running_program = child;
  struct sigaction pass_on{};
  pass_on.sa_flags = SA_SIGINFO | SA_RESTART;
  pass_on.sa_sigaction = [](int signal, siginfo_t *sender, void *) {
    // The terminal sends these to the program too, but for a hang-up, which a session's leader gets alone.
    const bool is_for_group = signal == SIGINT || signal == SIGQUIT || (signal == SIGHUP && getsid(0) != getpid());
    if (sender->si_code != SI_KERNEL || !is_for_group)
      pass_signal_on(signal);
  };
  constexpr int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM};
  for (const int each : signals)
    sigaction(each, &pass_on, nullptr);
  int status = 0;
  waitpid(child, &status, 0);
  running_program = 0;
  for (const int each : signals)
    signal(each, SIG_DFL);
  return status;
}

int run_program(const std::vector<std::string> &program, Streams streams) {
  return shell_status(wait_for_program(program, streams));
}

int end_like(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    prctl(PR_SET_DUMPABLE, 0); // a core file of ours would replace the program's
    signal(WTERMSIG(wait_status), SIG_DFL);
    raise(WTERMSIG(wait_status));
  }
  return shell_status(wait_status);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "rvx-XXXXXX");
  if (!mkdtemp(name.data()))
    throw std::runtime_error("cannot create " + name + ": " + last_error());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace rvx::tool
