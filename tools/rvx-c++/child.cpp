#include "child.h"

#include <csignal>
#include <utility>

namespace rvx::driver {

using llvm::sys::ProcessInfo;

Child::Child(std::string program, const Arguments &arguments, Errors errors) : program_(std::move(program)) {
  std::vector<llvm::StringRef> words{program_};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const std::optional<llvm::StringRef> streams[] = {
      std::nullopt, std::nullopt, errors == Errors::Hidden ? std::optional<llvm::StringRef>("") : std::nullopt};
  process_ = llvm::sys::ExecuteNoWait(program_, words, std::nullopt, streams, 0, &problem_);
}

Child::~Child() {
  if (process_.Pid == ProcessInfo::InvalidPid)
    return;
  kill(process_.Pid, SIGTERM);
  llvm::sys::Wait(process_, std::nullopt);
}

Result<> Child::wait() {
  const ProcessInfo process = std::exchange(process_, {});
  const int status =
      process.Pid == ProcessInfo::InvalidPid ? -1 : llvm::sys::Wait(process, std::nullopt, &problem_).ReturnCode;
  if (status == 0)
    return {};
  return failure(status > 0 ? "" : "error: " + program_ + " failed: " + problem_ + "\n");
}

} // namespace rvx::driver
