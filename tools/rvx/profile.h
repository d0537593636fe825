// What a profiled run cost, gathered from the records that the driver leaves in a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <ostream>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace rvx::tool {

struct KernelCost {
  std::string name;
  uint64_t launches = 0, instructions = 0, slots = 0, bytes_loaded = 0, bytes_stored = 0, nanoseconds = 0;
  unsigned lanes = 1;            ///< the most of any launch
  std::set<std::string> remarks; ///< the vectoriser's, one for each way in which it was compiled
  std::map<std::string, uint64_t> slots_by_line;

  /// "file:line" and slots, the costliest first.
  std::vector<std::pair<std::string, uint64_t>> hottest_lines() const;
};

/// A stretch of time on a queue or a hart.
struct Span {
  std::string process, track, name;
  uint64_t start_ns = 0, end_ns = 0;
};

struct Profile {
  /// `with_spans` keeps an entry for every command.
  static Profile read(const std::filesystem::path &folder, bool with_spans);

  std::vector<KernelCost> kernels; ///< the costliest first
  /// How often a pair of launches was left apart: by first kernel, second kernel and reason.
  std::map<std::tuple<std::string, std::string, std::string>, uint64_t> not_fused;
  std::string why_uncounted; ///< empty if every launch was counted
  std::vector<Span> spans;

  void print_table(std::ostream &out) const;
  std::string to_json() const;
  /// In the Trace Event format, which Perfetto opens.
  std::string to_trace() const;
};

} // namespace rvx::tool
