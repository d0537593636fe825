// Reads what the driver's observe/profile.cpp writes, which also describes the files.
#include "fields.h"
#include "rvx/support/files.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace rvx::tool {
namespace fs = std::filesystem;
namespace {

constexpr double ns_per_second = 1e9;

struct TallyEntry {
  uint64_t address, slots, cycles, compute_cycles;
};

std::vector<TallyEntry> read_tally(const fs::path &file) {
  const std::string bytes = read_file(file).value_or("");
  std::vector<TallyEntry> entries(bytes.size() / sizeof(TallyEntry));
  if (!entries.empty())
    std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(TallyEntry));
  return entries;
}

/// The launches of one loaded code under one name.
struct Tally {
  std::shared_ptr<const Code> code;
  uint64_t cycles = 0, hart_cycles = 0;
};

/// A kernel while its records are read.
struct Row {
  KernelCost kernel;
  uint64_t first_start_ns = UINT64_MAX;
  std::map<fs::path, Tally> tallies; ///< by their files
};

using Rows = std::map<std::tuple<std::string, std::string, size_t>, Row>; ///< by name, id and device

/// Adds the records of one process to a profile.
class Reader {
public:
  Reader(Profile &profile, Rows &rows, const fs::path &file, bool with_spans)
      : profile_(profile), rows_(rows), folder_(file.parent_path()), process_("process " + file.stem().string()),
        with_spans_(with_spans) {}

  void add(const Json &record) {
    const std::string kind = record.at("kind");
    if (kind == "not_fused")
      ++profile_.not_fused[{record.at("first"), record.at("second"), record.at("reason")}];
    else if (kind == "source")
      sources_[record.at("key")] = std::make_shared<SourceLines>(record.at("lines").get<SourceLines>());
    else if (kind == "code")
      add_code(record);
    else if (kind == "launch")
      add_launch(record);
    if (with_spans_ && (kind == "launch" || kind == "transfer"))
      add_spans(record, kind == "transfer");
  }

private:
  struct Loaded {
    std::shared_ptr<const Code> code;
    std::string kernel_id, why_uncounted;
    size_t device = 0;
    unsigned lanes = 1;
    double compile_seconds = 0; ///< until its first launch takes them
  };

  void add_code(const Json &record) {
    auto code = std::make_shared<Code>(Code{folder_ / record.at("elf").get<std::string>(), record.at("remark")});
    for (const Json &file : record.at("files")) {
      std::shared_ptr<const SourceLines> &text = sources_[file.at("key")];
      if (!text)
        text = std::make_shared<SourceLines>();
      code->files.push_back({file.at("name"), file.at("key"), text});
    }
    for (const Json &row : record.at("rows"))
      code->rows.push_back({row.at(0), row.at(1), row.at(2)});

    const ModelledDevice device = device_from(record.at("device"));
    const size_t index = std::ranges::find(profile_.devices, device) - profile_.devices.begin();
    if (index == profile_.devices.size())
      profile_.devices.push_back(device);
    codes_[record.at("code")] = {code,  record.at("kernel"), record.at("uncounted"),
                                 index, record.at("lanes"),  record.at("compile_seconds")};
  }

  void add_launch(const Json &record) {
    Loaded &loaded = codes_.at(record.at("code"));
    Row &row = rows_[{record.at("name"), loaded.kernel_id, loaded.device}];
    KernelCost &kernel = row.kernel;
    ++kernel.launches;
    kernel.nanoseconds += count_at(record, "end_ns") - count_at(record, "start_ns");
    kernel.measured_cycles += count_at(record, "measured_cycles");
    kernel.lanes = std::max(kernel.lanes, loaded.lanes);
    kernel.remarks.insert(loaded.code->remark);
    kernel.compile_seconds += std::exchange(loaded.compile_seconds, 0);
    row.first_start_ns = std::min(row.first_start_ns, count_at(record, "start_ns"));
    if (!loaded.why_uncounted.empty())
      profile_.why_uncounted = loaded.why_uncounted;

    add_fields(kernel.counters, counter_fields, record);
    add_fields(kernel.timing, timing_fields, record);
    kernel.timing.harts = std::max(kernel.timing.harts, count_at(record, "harts_used"));
    for (size_t level = 0; level < RVX_MAX_CACHE_LEVELS; ++level)
      kernel.timing.cache_misses[level] += record.at("cache_misses").at(level).get<uint64_t>();
    for (size_t bound = 0; bound < RVX_BOUND_COUNT; ++bound)
      kernel.timing.cycles_by_bound[bound] += record.at("cycles_by_bound").at(bound).get<uint64_t>();

    Tally &tally = row.tallies[folder_ / record.at("tally").get<std::string>()];
    tally.code = loaded.code;
    tally.cycles += count_at(record, "cycles");
    tally.hart_cycles += count_at(record, "hart_cycles");
  }

  void add_spans(const Json &record, bool is_transfer) {
    const std::string queue = "queue " + record.at("queue").dump();
    std::string name = record.at("name");
    if (is_transfer)
      name += " " + record.at("bytes").dump() + " bytes";
    profile_.spans.push_back(
        {process_, is_transfer ? queue + " transfers" : queue, name, record.at("start_ns"), record.at("end_ns")});
    for (const Json &hart : record.value("harts", Json::array()))
      profile_.spans.push_back({process_ + ": " + profile_.devices[codes_.at(record.at("code")).device].name,
                                "hart: cluster " + hart.at("cluster").dump() + ", core " + hart.at("core").dump(), name,
                                hart.at("start_ns"), hart.at("end_ns")});
  }

  Profile &profile_;
  Rows &rows_;
  const fs::path folder_;
  const std::string process_;
  const bool with_spans_;
  std::map<std::string, std::shared_ptr<const SourceLines>> sources_;
  std::map<uint64_t, Loaded> codes_;
};

/// The harts work side by side, so their cycles add up to more than the launch takes. Each instruction gets the same
/// fraction of the launch's cycles as it has of the harts'.
void add_tally(Listing &listing, const fs::path &file, const Tally &tally) {
  const std::vector<TallyEntry> entries = read_tally(file);
  uint64_t in_code = 0;
  for (const TallyEntry &entry : entries)
    in_code += entry.cycles;
  // The code has more cycles than its launches if `--verify` has run it too.
  const double scale = static_cast<double>(tally.cycles) / std::max({tally.hart_cycles, in_code, uint64_t{1}});
  for (const TallyEntry &entry : entries)
    listing.by_address[entry.address] += {entry.slots, entry.cycles * scale, entry.compute_cycles};
}

std::vector<Listing> listings_of(const Row &row) {
  std::map<fs::path, Listing> by_elf; // several processes or contexts may have loaded the same code
  for (const auto &[file, tally] : row.tallies)
    add_tally(by_elf.try_emplace(tally.code->elf, Listing{tally.code}).first->second, file, tally);
  std::vector<Listing> listings;
  for (auto &[elf, listing] : by_elf)
    listings.push_back(std::move(listing));
  return listings;
}

} // namespace

Profile read_records(const fs::path &folder, bool with_spans) {
  Profile profile;
  Rows rows;
  for (const auto &entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".jsonl")
      continue;
    Reader reader(profile, rows, entry.path(), with_spans);
    std::ifstream file(entry.path());
    // The last line is incomplete if the process was killed while it wrote.
    for (std::string line; std::getline(file, line);)
      if (const Json record = Json::parse(line, nullptr, false); record.is_object())
        reader.add(record);
  }

  std::multimap<uint64_t, KernelCost> by_first_launch;
  for (auto &[key, row] : rows) {
    KernelCost &kernel = row.kernel;
    std::tie(kernel.name, kernel.id, kernel.device) = key;
    kernel.listings = listings_of(row);
    if (kernel.has_cycles())
      kernel.modelled_ns = kernel.timing.cycles * ns_per_second / profile.devices[kernel.device].clock_hz;
    by_first_launch.emplace(row.first_start_ns, std::move(kernel));
  }
  std::map<std::string, size_t> uses;
  for (auto &[start_ns, kernel] : by_first_launch) {
    kernel.number = ++uses[kernel.name];
    profile.kernels.push_back(std::move(kernel));
  }
  give_titles(profile.kernels);
  // The complement sorts an unsigned count in descending order.
  std::ranges::sort(profile.kernels, {}, [](const KernelCost &each) {
    return std::tuple(~each.measured_cycles, ~each.timing.cycles, ~each.counters.slots, each.name, each.number);
  });
  return profile;
}

} // namespace rvx::tool
