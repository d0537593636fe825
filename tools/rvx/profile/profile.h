// What a profiled run cost. The other files of this folder read that, or write it out in one form each.
#pragma once

#include "rvx/compiler/types.h"
#include "rvx/kmd.h"
#include "rvx/support/result.h"

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

namespace rvx::tool {

/// A device, with the timing model's figures for it.
struct ModelledDevice {
  std::string name, cpu;
  std::string settings; ///< the KEY=VALUE of each `--set`, one on each line
  uint64_t harts = 0, vlen = 0, clock_hz = 0, cache_levels = 0;
  uint64_t memory_bytes_per_second = 0, operations_per_second = 0; ///< the most, for all harts together

  bool operator==(const ModelledDevice &) const = default;
};

using SourceLines = std::map<uint32_t, std::string>; ///< by number

struct SourceFile {
  std::string name;
  std::string key;                         ///< it differs between two files of one name
  std::shared_ptr<const SourceLines> text; ///< empty if the text is not known

  /// Null if the text is not known.
  const std::string *line(uint32_t number) const;
};

/// A kernel as it was compiled for one shape of launch.
struct Code {
  std::filesystem::path elf;
  std::string remark; ///< the vectoriser's
  std::vector<SourceFile> files;
  std::vector<compiler::LineRow> rows;

  /// Null for code that comes from no line, such as memcpy.
  const compiler::LineRow *row_at(uint64_t address) const;
  /// Asks the compiler's process. The folder of the records must still exist.
  Result<compiler::Disassembly> disassemble() const;
};

/// The part of a kernel's costs that falls on an instruction or a line.
struct Share {
  uint64_t slots = 0;
  double cycles = 0;
  uint64_t hart_compute_cycles = 0; ///< added up over the harts, as slots are

  Share &operator+=(const Share &other);
};

/// One compiled copy of a kernel, and what each of its instructions cost.
struct Listing {
  std::shared_ptr<const Code> code;
  std::map<uint64_t, Share> by_address;
};

struct LineCost {
  SourceFile file;
  uint32_t line = 0;
  Share share;
};

/// The launches of one kernel, under one name, on one device.
struct KernelCost {
  std::string name;
  std::string id;     ///< the same for the same program and function
  std::string title;  ///< the name, with `number` behind it if other kernels have that name too
  size_t number = 1;  ///< among the kernels of this name, in the order of their first launches
  size_t device = 0;  ///< an index into Profile::devices
  unsigned lanes = 1; ///< the most of any launch
  uint64_t launches = 0, nanoseconds = 0;
  uint64_t measured_cycles = 0; ///< by the harts' own counters, of each launch's busiest hart; 0 without those
  rvxCounters counters{};
  rvxLaunchTiming timing{};      ///< added up over the launches, but for `harts`, which is the most of any
  double modelled_ns = 0;        ///< the cycles at the device's clock
  std::set<std::string> remarks; ///< the vectoriser's, one for each way in which it was compiled
  double compile_seconds = 0;    ///< of processor time, for all those; 0 if they came from the cache
  std::vector<Listing> listings;

  bool has_cycles() const { return timing.cycles != 0; }
  /// What has the most cycles, as one of `bound_names`; empty if it has none.
  std::string_view bound() const;
  /// How much of the kernel's cycles that is, or of its slots if it has no cycles.
  double fraction(const Share &share) const;
};

/// A stretch of time on a queue or a hart.
struct Span {
  std::string process, track, name;
  uint64_t start_ns = 0, end_ns = 0;
};

struct Profile {
  std::vector<ModelledDevice> devices;
  std::vector<KernelCost> kernels; ///< the costliest first
  /// How often a pair of launches was left apart: by first kernel, second kernel and reason.
  std::map<std::tuple<std::string, std::string, std::string>, uint64_t> not_fused;
  std::string why_uncounted; ///< empty if every launch was counted
  std::vector<Span> spans;
};

/// For each rvxBound.
inline constexpr std::string_view bound_names[RVX_BOUND_COUNT] = {
    "issue",    "vector pipe", "vector load/store pipe", "latency", "branches", "L1 cache", "L2 cache", "L3 cache",
    "L4 cache", "memory"};

/// Every output that has cycles says this.
inline constexpr std::string_view model_notice = "Cycles and times come from a timing model, not from a chip.";
inline constexpr std::string_view measured_notice = "Only the measured cycles come from the device's own counters.";

/// The costliest first.
std::vector<LineCost> costs_by_line(const std::vector<Listing> &listings);

/// Sets each kernel's `title` from the names and numbers.
void give_titles(std::vector<KernelCost> &kernels);

bool has_measured_cycles(const Profile &profile);

/// Gives each kernel the costs that it had in another run of the program, under the timing model. A kernel that was
/// launched more or less often in that run stays without them.
void add_modelled_costs(Profile &measured, const Profile &modelled);

/// From the records that the driver has left in a folder. `with_spans` keeps an entry for every command.
Profile read_records(const std::filesystem::path &folder, bool with_spans);

/// From a file that `to_json` wrote, in this release or an earlier one. It reads the kernels' totals, and no lines.
Result<Profile> read_json(const std::filesystem::path &file);

/// `with_assembly` adds every instruction that ran.
std::string to_json(const Profile &profile, bool with_assembly);
/// For a terminal.
std::string to_report(const Profile &profile);
/// In the Trace Event format, which Perfetto opens.
std::string to_trace(const Profile &profile);
/// One self-contained HTML page.
std::string to_page(const Profile &profile, const std::string &command);

} // namespace rvx::tool
