// Finding other programs, and what they are started with.
#pragma once

#include "rvx/support/options.h"

#include <filesystem>
#include <vector>

namespace rvx {

/// The absolute path of the program `name` in `folders`, which have colons between them. A name with a slash in it is a
/// path, and is not searched for.
std::optional<std::filesystem::path> find_program(const std::string &name,
                                                  const std::string &folders = options::path());

/// This process's environment, as NAME=VALUE, for a helper process such as QEMU or the compiler. It lacks LD_PRELOAD:
/// what is preloaded, such as a sanitizer or a profiler, is meant for the application.
std::vector<std::string> child_environment();

} // namespace rvx
