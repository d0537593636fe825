#pragma once

#include <filesystem>
#include <optional>

namespace rvx::tool {

/// The program of this name in PATH. A name with a slash in it is a path.
std::optional<std::filesystem::path> find_program(const std::string &name);

} // namespace rvx::tool
