#include "search.h"

#include <sstream>
#include <unistd.h>

namespace rvx::tool {
namespace fs = std::filesystem;

std::optional<fs::path> find_program(const std::string &name) {
  const char *path = std::getenv("PATH");
  std::istringstream folders(name.find('/') != std::string::npos ? "." : path ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code ignored;
    if (const fs::path file = fs::path(folder) / name;
        fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0)
      return fs::absolute(file);
  }
  return std::nullopt;
}

} // namespace rvx::tool
