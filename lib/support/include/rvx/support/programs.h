// Finding other programs, and what they are started with.
#pragma once

#include "rvx/support/options.h"
#include "rvx/support/result.h"

#include <filesystem>
#include <sys/types.h>
#include <vector>

namespace rvx {

/// The absolute path of the program `name` in `folders`, which have colons between them. A name with a slash in it is a
/// path, and is not searched for.
std::optional<std::filesystem::path> find_program(const std::string &name,
                                                  const std::string &folders = options::path());

/// This process's environment, as NAME=VALUE, for a helper process such as QEMU or the compiler. It lacks LD_PRELOAD:
/// what is preloaded, such as a sanitizer or a profiler, is meant for the application.
std::vector<std::string> child_environment();

/// The descriptors that become a helper's standard streams. One that is left out is /dev/null.
struct StandardStreams {
  std::optional<int> input, output, errors;
};

/// Starts the program at the path `words[0]`, with nothing else of the application's: no other descriptor, no blocked
/// or ignored signal, and no terminal. So it cannot wait for a password, and it outlives a Ctrl-C that the application
/// handles. The error is the system's reason alone.
Result<pid_t> start_helper(std::vector<std::string> words, const StandardStreams &streams);

} // namespace rvx
