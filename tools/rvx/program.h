// Running the user's program with this platform as its only one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rvx::tool {

/// Points the ICD loader of later programs at this build or installation alone.
void select_platform();

/// A status from waitpid as a shell reports it: the exit status, or 128 plus the signal that ended the process.
int shell_status(int wait_status);

/// Replaces this process by the program. If that fails, returns what a shell would: 127 if there is no such program,
/// else 126.
int become_program(const std::vector<std::string> &program);

/// Which of our standard streams a program gets. The others lead nowhere. With ForProgramAlone it gets all, and this
/// process lets go of input and output, so that a pipe ends when the program closes it.
enum class Streams { All, ForProgramAlone, OnlyErrors };

/// Runs the program to its end and returns its exit status, or 128 plus the signal that ended it. Ctrl-C and SIGTERM
/// end the program and not this process, which can then still report and clean up.
int run_program(const std::vector<std::string> &program, Streams streams = Streams::All);

/// The same, but returns the status from waitpid.
int wait_for_program(const std::vector<std::string> &program, Streams streams = Streams::All);

/// If a signal ended the program, ends this process by the same one: a shell stops its script after Ctrl-C only then.
/// Otherwise returns the program's exit status.
int end_like(int wait_status);

/// A private folder. The destructor removes it, with everything in it.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  const std::filesystem::path &path() const { return path_; }

private:
  std::filesystem::path path_;
};

} // namespace rvx::tool
