#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace rvx::kmd {

/// A program that the application cannot notice and cannot outlive.
///
/// Any child that calls exec sends SIGCHLD and shows in wait(). So the program is the child of a supervisor: a process
/// that shares our memory, never calls exec and has no exit signal. The supervisor in turn belongs to a thread of our
/// own, which ends only when the application does, or calls exec; the kernel then tells the supervisor, which ends the
/// program.
class HiddenProcess {
public:
  struct Options {
    std::vector<std::string> arguments; ///< the first is the program's path
    std::vector<int> descriptors;       ///< become 0, 1, 2 and so on; the program gets no others
    std::string file_to_remove;         ///< once the program has ended
    std::function<void()> on_exit;      ///< called on another thread
  };

  /// Returns once the program runs. It is in a process group of its own, which a terminal's Ctrl-C does not reach.
  explicit HiddenProcess(Options options);

  /// Kills the program, and waits until it has gone.
  ~HiddenProcess();

  int id() const;

  struct Shared;

private:
  void end();

  const Options options_;
  std::vector<std::string> variables_;
  std::vector<const char *> argument_pointers_, variable_pointers_;
  std::unique_ptr<Shared> shared_;
  std::thread parent_;
};

} // namespace rvx::kmd
