// SPIR-V to LLVM IR, by the Khronos tools.
#include "frontend/spirv_rewrite.h"
#include "frontend/stages.h"
#include "rvx/compiler/limits.h"
#include "rvx/support/files.h"
#include "rvx/support/unique_fd.h"

#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

namespace rvx::compiler {
namespace {

constexpr size_t longest_message = 16 << 10;
constexpr int exec_failed_status = 127; // as a shell's
constexpr rlim_t tool_address_space = rlim_t{4} << 30;

UniqueFd memory_file() { return UniqueFd(::memfd_create("spirv", MFD_CLOEXEC)); }

Result<std::string> read_back(const UniqueFd &file, size_t limit) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), limit);
}

[[noreturn]] void exec_tool(std::vector<std::string> &command, std::initializer_list<int> streams) {
  // The tool is killed when this process ends, so that this process's time limit covers it.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit memory{tool_address_space, tool_address_space}, no_core{0, 0};
  ::setrlimit(RLIMIT_AS, &memory);
  ::setrlimit(RLIMIT_CORE, &no_core);
  int number = 0;
  for (const int stream : streams)
    ::dup2(stream, number++);
  std::vector<char *> arguments;
  for (std::string &argument : command)
    arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  ::execv(arguments[0], arguments.data());
  std::ignore = write_all(STDERR_FILENO, last_error());
  ::_exit(exec_failed_status);
}

/// What `command` writes when it reads `input`, or what it said when it failed.
Result<std::string> run_tool(std::vector<std::string> command, std::string_view input) {
  const UniqueFd in = memory_file(), out = memory_file(), messages = memory_file();
  if (!in || !out || !messages || !write_all(in.get(), input) || ::lseek(in.get(), 0, SEEK_SET) != 0)
    return failure(last_error());
  const pid_t child = ::fork();
  if (child < 0)
    return failure(last_error());
  if (child == 0)
    exec_tool(command, {in.get(), out.get(), messages.get()});
  int status = 0;
  while (::waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return failure(last_error());
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
    return read_back(out, limits::binary_bytes);
  const std::string output = read_back(messages, longest_message).value_or("");
  // A crash's backtrace tells the user nothing.
  return failure(output.substr(0, std::min(output.find("PLEASE submit"), output.find("Stack dump"))) +
                 (WIFSIGNALED(status) ? std::string("(") + ::strsignal(WTERMSIG(status)) + ")" : ""));
}

} // namespace

Outcome<ModulePointer> translate_spirv(Session &session, const SpirvJob &job) {
  const auto validate = [&] {
    return job.validator.empty() ? Result<std::string>() : run_tool({job.validator, "-"}, job.spirv);
  };
  if (const Result<std::string> valid = validate(); !valid)
    return session.fail("the SPIR-V module is not valid:\n" + valid.error(), Error::Kind::InvalidBinary);
  const Result<std::string> bitcode = run_tool(
      {job.translator, "-r", "--spirv-target-env=CL2.0", "/dev/stdin", "-o", "-"}, rewrite_for_translator(job.spirv));
  if (!bitcode)
    return session.fail(job.translator + " cannot translate the SPIR-V module:\n" + bitcode.error(),
                        Error::Kind::InvalidBinary);
  return read_module(session, *bitcode);
}

} // namespace rvx::compiler
