#include "rvx/support/programs.h"

#include <sstream>
#include <unistd.h>

namespace rvx {
namespace fs = std::filesystem;
namespace {

std::optional<fs::path> if_runnable(const fs::path &file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || ::access(file.c_str(), X_OK) != 0)
    return std::nullopt;
  return fs::absolute(file, ignored);
}

} // namespace

std::optional<fs::path> find_program(const std::string &name, const std::string &folders) {
  if (name.find('/') != std::string::npos)
    return if_runnable(name);
  std::istringstream list(folders);
  for (std::string folder; std::getline(list, folder, ':');)
    if (auto found = if_runnable(fs::path(folder) / name))
      return found;
  return std::nullopt;
}

std::vector<std::string> child_environment() {
  const std::string preload = std::string(options::ld_preload.name) + "=";
  std::vector<std::string> variables;
  for (char **variable = environ; variable && *variable; ++variable)
    if (!std::string_view(*variable).starts_with(preload))
      variables.emplace_back(*variable);
  return variables;
}

} // namespace rvx
