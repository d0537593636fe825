#include "rvx/compiler/compiler.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"

#include <algorithm>
#include <sstream>

namespace rvx::compiler {
namespace {

bool has_doubles(const Target &target) {
  std::string isa = target.isa;
  std::ranges::transform(isa, isa.begin(), [](unsigned char c) { return std::tolower(c); });
  std::istringstream parts(isa.substr(std::min(isa.size(), std::string_view("rv64").size())));
  for (std::string part; std::getline(parts, part, '_');) {
    const std::string letters = part.substr(0, part.find_first_of("zsx"));
    if (letters.find_first_of("dgv") != std::string::npos || part.find("zve64d") != std::string::npos)
      return true;
  }
  return false;
}

/// The kernel library says what it implements, in lists with a name on each line.
std::vector<std::string> library_list(const Target &target, const char *file) {
  std::istringstream lines(read_file(layout::share() / "kernel" / file).value_or(""));
  const bool doubles = has_doubles(target);
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line);)
    if (!line.empty() && line[0] != '#' && (doubles || line.find("fp64") == std::string::npos))
      names.push_back(line);
  return names;
}

} // namespace

std::vector<std::string> language_extensions(const Target &target) { return library_list(target, "extensions.txt"); }
std::vector<std::string> language_features(const Target &target) { return library_list(target, "features.txt"); }

} // namespace rvx::compiler
