#include "error_summary.h"

#include "profile/words.h"
#include "rvx/support/files.h"
#include "rvx/support/options.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <random>
#include <vector>

namespace rvx::tool {
namespace fs = std::filesystem;
namespace {

constexpr size_t most_kinds_shown = 20;

/// Other users can create files in the same folder, so they must not be able to guess it.
std::string random_name() {
  std::random_device source;
  return "rvx-errors-" + std::to_string(source()) + "-" + std::to_string(source()) + "-" + std::to_string(source());
}

std::string launches(uint64_t count) { return std::to_string(count) + (count == 1 ? " launch" : " launches"); }

} // namespace

ErrorSummary::ErrorSummary() : outer_file_(options::error_file()) {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  file_ = fs::absolute(error ? "/tmp" : folder) / random_name();
  options::error_file.set(file_);
}

ErrorSummary::~ErrorSummary() {
  std::error_code ignored;
  fs::remove(file_, ignored);
}

void ErrorSummary::require_file() const {
  if (!std::ofstream(file_))
    throw std::runtime_error("cannot create " + file_.string() + ": " + last_error());
}

std::string ErrorSummary::collect() const {
  std::map<std::string, uint64_t> counts;
  uint64_t total = 0;
  std::ifstream errors(file_);
  std::ofstream outer;
  for (std::string line; std::getline(errors, line); ++counts[line]) {
    if (total++ == 0 && !outer_file_.empty())
      outer.open(outer_file_, std::ios::app);
    outer << line + '\n' << std::flush;
  }
  if (total == 0)
    return "";

  std::vector<std::pair<std::string, uint64_t>> kinds(counts.begin(), counts.end());
  std::ranges::sort(kinds,
                    [](const auto &a, const auto &b) { return a.second != b.second ? a.second > b.second : a < b; });
  kinds.resize(std::min(kinds.size(), most_kinds_shown));
  std::string text;
  for (const auto &[kind, count] : kinds)
    text += "rvx: " + launches(count) + ": " + printable(kind) + "\n";
  if (kinds.size() < counts.size())
    text += "rvx: and " + std::to_string(counts.size() - kinds.size()) + " other kinds\n";
  return text + "rvx: summary: " + launches(total) + " failed or differed, so the program's results may be wrong\n";
}

} // namespace rvx::tool
