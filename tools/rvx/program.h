// Running the user's program with this platform as its only one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rvx::tool {

/// Points the ICD loader of later programs at this build or installation alone.
void select_platform();

/// Replaces this process by the program. Returns 126 or 127, as a shell would, if that fails.
int become_program(const std::vector<std::string> &program);

/// Runs the program to its end and returns its exit status, or 128 plus the signal that ended it. Ctrl-C and SIGTERM
/// end the program and not this process, which can then still report and clean up.
int run_program(const std::vector<std::string> &program);

/// A private folder that goes with all that it holds.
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
