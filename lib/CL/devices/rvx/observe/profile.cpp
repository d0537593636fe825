// What `rvx prof` reads. Each process writes these files into the folder RVX_PROFILE, and writes each thing at once, so
// a process that crashes loses nothing:
//
//   PID.jsonl   a line of JSON for each launch, transfer and pair that was not fused; and before a code's first launch,
//               one for the code and one for each of its source files
//   HASH.so     the code
//   NAME.tally  what each instruction has cost in the launches of one code under one name: for each, its address, its
//               slots, cycles and compute cycles, as 64-bit numbers. Every launch rewrites it, so records stay short.
#include "observe/observers.h"

#include "base/clock.h"
#include "rvx/compiler/limits.h"
#include "rvx/support/files.h"
#include "rvx/support/log.h"
#include "rvx/support/unique_fd.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

namespace rvx::umd {
namespace fs = std::filesystem;
using nlohmann::json;
namespace {

constexpr mode_t file_mode = 0666;

enum Count { Slots, Cycles, ComputeCycles, Counts };
using Cost = std::array<uint64_t, Counts>;
using CostsByAddress = std::map<uint64_t, Cost>;

const char *transfer_name(const Transfer &transfer) {
  if (transfer.pattern)
    return "fill";
  if (!transfer.from.memory)
    return "write";
  return transfer.to.memory ? "copy" : "read";
}

std::string short_hash(std::string_view bytes) {
  std::ostringstream text;
  text << std::hex << std::hash<std::string_view>()(bytes);
  return text.str();
}

/// The same for one function of one program, in any process.
std::string kernel_id(const Launch &launch) {
  std::string identity;
  for (const Launch *part : launch.merged_from.empty() ? std::vector{&launch} : launch.merged_from)
    identity += part->kernel->program.compiled().key + part->kernel->info.name;
  return short_hash(identity);
}

template <typename T>
std::vector<T> ask_module(rvxStatus (*get)(T *, size_t, size_t *, rvxModule), rvxModule module) {
  size_t count = 0;
  std::vector<T> items;
  while (get(items.data(), items.size(), &count, module) == RVX_SUCCESS && count > items.size())
    items.resize(count);
  items.resize(std::min(count, items.size()));
  return items;
}

/// Over all launches of this code so far.
CostsByAddress running_totals(const LoadedKernel &code) {
  CostsByAddress totals;
  for (const rvxInstructionCost &cost : ask_module(rvxModuleGetCosts, code.module()))
    totals[cost.offset][Slots] = cost.slots;
  for (const rvxInstructionCycles &cost : ask_module(rvxModuleGetCycles, code.module())) {
    totals[cost.offset][Cycles] = cost.cycles;
    totals[cost.offset][ComputeCycles] = cost.compute_cycles;
  }
  return totals;
}

json busy_harts(const StagedLaunch &launch) {
  const unsigned cores = launch.device().cores_per_cluster;
  json harts = json::array();
  for (unsigned hart = 0; hart < launch.hart_times.size(); ++hart)
    if (const auto [start_ns, end_ns] = launch.hart_times[hart]; end_ns != 0)
      harts.push_back({{"cluster", hart / cores}, {"core", hart % cores}, {"start_ns", start_ns}, {"end_ns", end_ns}});
  return harts;
}

json describe(const Device &device) {
  return {{"name", device.name},
          {"cpu", device.model.cpu},
          {"settings", options::settings()},
          {"harts", device.harts},
          {"vlen", device.target.vlen},
          {"clock_hz", device.model.clock_hz},
          {"cache_levels", device.model.cache_levels},
          {"memory_bytes_per_second", device.model.memory_bytes_per_second},
          {"operations_per_second", device.model.hart_operations_per_second * device.harts}};
}

/// For code that another compiler has made, such as C++. The file may have changed since.
compiler::SourceText source_on_disk(const fs::path &file) {
  compiler::SourceText source;
  if (std::error_code ignored; !fs::is_regular_file(file, ignored))
    return source;
  std::istringstream text(read_file(file, compiler::limits::source_bytes).value_or(""));
  for (std::string line; source.lines.size() < compiler::limits::lines_with_text && std::getline(text, line);) {
    if (line.ends_with('\r'))
      line.pop_back();
    source.lines.push_back({static_cast<uint32_t>(source.lines.size() + 1), line});
  }
  return source;
}

class Profiler final : public Observer {
public:
  explicit Profiler(fs::path folder) : folder_(std::move(folder)) {}

  /// One code may run under several labels, and the KMD has only its running totals. If the next launch could run
  /// before those were read, its costs would go to the wrong label.
  bool needs_lease(const Launch &launch) const override { return launch.label != nullptr; }

  void compiled(const compiler::Program &program) override {
    const Lock lock(mutex_);
    for (const compiler::SourceText &source : program.sources)
      if (!recorded_sources_.contains(source.checksum))
        compiled_sources_.try_emplace(source.checksum, source);
  }

  void launch_starting(StagedLaunch &launch, const Context &) override {
    launch.hart_times.resize(launch.device().harts);
  }

  void launch_ended(uint64_t queue_id, const StagedLaunch &launch, const LaunchEnd *end) override {
    if (!end)
      return;
    const Lock lock(mutex_);
    const auto [code, is_new] = codes_.try_emplace(launch.code->serial());
    if (is_new)
      record_code(launch);
    const rvxCounters &counters = end->result.counters;
    const bool is_measured = launch.device().measures_cycles;
    const rvxLaunchTiming timing = is_measured ? rvxLaunchTiming{} : end->timing;
    record({{"kind", "launch"},
            {"name", launch.name()},
            {"queue", queue_id},
            {"code", launch.code->serial()},
            {"tally", update_tally(code->second, launch)},
            {"start_ns", end->result.start_ns},
            {"end_ns", end->result.end_ns},
            {"harts", busy_harts(launch)},
            {"instructions", counters.instructions},
            {"slots", counters.slots},
            {"bytes_loaded", counters.bytes_loaded},
            {"bytes_stored", counters.bytes_stored},
            {"measured_cycles", is_measured ? end->timing.cycles : 0},
            {"cycles", timing.cycles},
            {"compute_cycles", timing.compute_cycles},
            {"hart_cycles", timing.hart_cycles},
            {"harts_used", timing.harts},
            {"cache_misses", timing.cache_misses},
            {"memory_bytes_read", timing.memory_bytes_read},
            {"memory_bytes_written", timing.memory_bytes_written},
            {"operations", timing.operations},
            {"float_operations", timing.float_operations},
            {"mispredicted_branches", timing.mispredicted_branches},
            {"cycles_by_bound", timing.cycles_by_bound}});
  }

  void transfer_ended(uint64_t queue_id, const Transfer &transfer, uint64_t start_ns, uint64_t end_ns) override {
    const Lock lock(mutex_);
    record({{"kind", "transfer"},
            {"name", transfer_name(transfer)},
            {"queue", queue_id},
            {"start_ns", start_ns},
            {"end_ns", end_ns},
            {"bytes", transfer.region.bytes()}});
  }

  bool wants_fusion_reasons() const override { return true; }

  void not_fused(const std::string &first, const std::string &second, std::string_view reason) override {
    const Lock lock(mutex_);
    record({{"kind", "not_fused"}, {"first", first}, {"second", second}, {"reason", reason}});
  }

private:
  struct Tally {
    std::string file;
    CostsByAddress costs;
  };

  struct CodeCosts {
    CostsByAddress totals; ///< as they were after its last launch
    std::map<std::string, Tally> by_name;
  };

  void record_code(const Launch &launch) REQUIRES(mutex_) {
    const compiler::KernelCode &code = launch.code->code();
    json files = json::array(), rows = json::array();
    for (size_t index = 0; index < code.files.size(); ++index)
      files.push_back({{"name", code.files[index]}, {"key", record_source(code.files[index], code.checksums[index])}});
    for (const compiler::LineRow &row : code.lines)
      rows.push_back({row.address, row.file, row.line});
    const std::string elf = short_hash(code.elf) + ".so";
    check(replace_file(folder_ / elf, code.elf));
    record({{"kind", "code"},
            {"code", launch.code->serial()},
            {"kernel", kernel_id(launch)},
            {"device", describe(launch.device())},
            {"uncounted", launch.device().why_no_counters},
            {"lanes", code.lanes},
            {"remark", code.remark},
            {"compile_seconds", code.compile_seconds},
            {"elf", elf},
            {"files", files},
            {"rows", rows}});
  }

  /// Returns the key of the file's record.
  std::string record_source(const std::string &name, const std::string &checksum) REQUIRES(mutex_) {
    std::string key = checksum.empty() ? "file " + name : checksum;
    if (!recorded_sources_.insert(key).second)
      return key;
    json lines = json::array();
    for (const compiler::SourceLine &line : take_source(name, checksum).lines)
      lines.push_back({line.number, line.text});
    record({{"kind", "source"}, {"key", key}, {"lines", lines}});
    return key;
  }

  compiler::SourceText take_source(const std::string &name, const std::string &checksum) REQUIRES(mutex_) {
    if (auto compiled = compiled_sources_.extract(checksum))
      return std::move(compiled.mapped());
    if (std::optional<compiler::SourceText> cached = compiler::cached_source(checksum))
      return std::move(*cached);
    // These were given as strings, so a file that has the same name is another one.
    const bool is_embedded = name == compiler::default_source_name || (!checksum.empty() && !name.starts_with('/'));
    return is_embedded ? compiler::SourceText() : source_on_disk(name);
  }

  /// Adds what the code has cost since its last launch to this launch's name. Returns the name of that tally's file.
  std::string update_tally(CodeCosts &code, const Launch &launch) REQUIRES(mutex_) {
    Tally &tally = code.by_name[launch.name()];
    if (tally.file.empty())
      tally.file = unique_prefix_ + std::to_string(++tallies_) + ".tally";
    for (const auto &[address, now] : running_totals(*launch.code)) {
      const Cost before = std::exchange(code.totals[address], now);
      for (size_t count = 0; count < Counts; ++count) // a total falls only if the device was restarted
        tally.costs[address][count] += now[count] - (now[count] < before[count] ? 0 : before[count]);
    }
    std::vector<uint64_t> words;
    for (const auto &[address, cost] : tally.costs)
      if (cost != Cost{})
        words.insert(words.end(), {address, cost[Slots], cost[Cycles], cost[ComputeCycles]});
    // A tally only grows, so the file needs no truncating.
    if (const UniqueFd file = open(tally.file, 0))
      check(write_all(file.get(), {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint64_t)}));
    return tally.file;
  }

  void record(const json &object) REQUIRES(mutex_) {
    if (!records_) // a process that records nothing leaves no file
      records_ = open(std::to_string(getpid()) + ".jsonl", O_APPEND);
    // A record that follows a lost one might refer to it.
    if (records_ && !has_failed_)
      check(write_all(records_.get(), object.dump(-1, ' ', false, json::error_handler_t::replace) + '\n'));
  }

  UniqueFd open(const std::string &name, int flags) REQUIRES(mutex_) {
    const fs::path path = folder_ / name;
    UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, file_mode));
    if (!file)
      check(failure("cannot create " + path.string() + ": " + last_error()));
    return file;
  }

  void check(const Result<> &written) REQUIRES(mutex_) {
    if (!written && !std::exchange(has_failed_, true))
      RVX_LOG(Error, "the profile is incomplete: ", written.error());
  }

  const fs::path folder_;
  /// A process's id is not enough: it stays the same through `exec`.
  const std::string unique_prefix_ = std::to_string(getpid()) + "-" + std::to_string(now_ns()) + "-";

  Mutex mutex_;
  UniqueFd records_ GUARDED_BY(mutex_);
  bool has_failed_ GUARDED_BY(mutex_) = false;
  uint64_t tallies_ GUARDED_BY(mutex_) = 0;
  std::map<uint64_t, CodeCosts> codes_ GUARDED_BY(mutex_);                          ///< by serial number
  std::map<std::string, compiler::SourceText> compiled_sources_ GUARDED_BY(mutex_); ///< and not yet recorded
  std::set<std::string> recorded_sources_ GUARDED_BY(mutex_);
};

} // namespace

std::unique_ptr<Observer> make_profiler() {
  const std::string folder = options::profile();
  return folder.empty() ? nullptr : std::make_unique<Profiler>(folder);
}

} // namespace rvx::umd
