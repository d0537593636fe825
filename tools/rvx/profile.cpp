#include "profile.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>

namespace rvx::tool {
namespace {

using nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr size_t lines_in_table = 3;
constexpr int launches_column_width = 10, cost_column_width = 14, percent_width = 7;
constexpr double ns_per_us = 1e3, ns_per_ms = 1e6;

/// Adds the records of one process to a profile.
class Reader {
public:
  Reader(Profile &profile, std::map<std::string, KernelCost> &kernels, std::string process, bool with_spans)
      : profile_(profile), kernels_(kernels), process_(std::move(process)), with_spans_(with_spans) {}

  void add(const ordered_json &record) {
    const std::string kind = record.at("kind");
    if (kind == "not_fused") {
      ++profile_.not_fused[{record.at("first"), record.at("second"), record.at("reason")}];
      return;
    }
    if (kind == "launch")
      add_launch(record);
    if (with_spans_)
      add_spans(record, kind == "transfer");
  }

private:
  void add_launch(const ordered_json &record) {
    KernelCost &kernel = kernels_[record.at("name")];
    kernel.name = record.at("name");
    ++kernel.launches;
    kernel.instructions += record.at("instructions").get<uint64_t>();
    kernel.slots += record.at("slots").get<uint64_t>();
    kernel.bytes_loaded += record.at("bytes_loaded").get<uint64_t>();
    kernel.bytes_stored += record.at("bytes_stored").get<uint64_t>();
    kernel.nanoseconds += record.at("end_ns").get<uint64_t>() - record.at("start_ns").get<uint64_t>();
    kernel.lanes = std::max(kernel.lanes, record.at("lanes").get<unsigned>());
    kernel.remarks.insert(record.at("remark").get<std::string>());
    if (const std::string why = record.at("uncounted"); !why.empty())
      profile_.why_uncounted = why;

    // Slots by line come as running totals for each compiled variant, so add what is new since its last record.
    auto &seen = lines_so_far_[record.at("code")];
    for (const auto &line : record.at("lines_so_far").items())
      if (const uint64_t total = line.value(); !line.key().empty() && total > seen[line.key()])
        kernel.slots_by_line[line.key()] += total - std::exchange(seen[line.key()], total);
  }

  void add_spans(const ordered_json &record, bool is_transfer) {
    const std::string queue = "queue " + record.at("queue").dump();
    std::string name = record.at("name");
    if (is_transfer)
      name += " " + record.at("bytes").dump() + " bytes";
    profile_.spans.push_back(
        {process_, is_transfer ? queue + " transfers" : queue, name, record.at("start_ns"), record.at("end_ns")});
    for (const ordered_json &hart : record.value("harts", ordered_json::array()))
      profile_.spans.push_back({process_ + ": " + record.at("device").get<std::string>(),
                                "hart: cluster " + hart.at("cluster").dump() + ", core " + hart.at("core").dump(), name,
                                hart.at("start_ns"), hart.at("end_ns")});
  }

  Profile &profile_;
  std::map<std::string, KernelCost> &kernels_;
  const std::string process_;
  const bool with_spans_;
  std::map<uint64_t, std::map<std::string, uint64_t>> lines_so_far_;
};

void print_notes(std::ostream &out, const KernelCost &kernel) {
  out << "\n" << kernel.name << "\n";
  for (const std::string &remark : kernel.remarks)
    out << "  " << remark << "\n";
  const auto lines = kernel.hottest_lines();
  for (size_t i = 0; i < std::min(lines.size(), lines_in_table); ++i)
    out << std::setw(percent_width) << std::setprecision(1)
        << 100.0 * lines[i].second / std::max(kernel.slots, lines[i].second) << "% of slots at " << lines[i].first
        << "\n";
}

} // namespace

std::vector<std::pair<std::string, uint64_t>> KernelCost::hottest_lines() const {
  std::vector<std::pair<std::string, uint64_t>> lines(slots_by_line.begin(), slots_by_line.end());
  // The complement sorts an unsigned count in descending order.
  std::ranges::sort(lines, {}, [](const auto &line) { return std::pair(~line.second, line.first); });
  return lines;
}

Profile Profile::read(const std::filesystem::path &folder, bool with_spans) {
  Profile profile;
  std::map<std::string, KernelCost> kernels;
  for (const auto &entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".jsonl")
      continue;
    Reader reader(profile, kernels, "process " + entry.path().stem().string(), with_spans);
    std::ifstream file(entry.path());
    // The last line is incomplete if the process was killed while it wrote.
    for (std::string line; std::getline(file, line);)
      if (const auto record = ordered_json::parse(line, nullptr, false); record.is_object())
        reader.add(record);
  }
  for (auto &[name, kernel] : kernels)
    profile.kernels.push_back(std::move(kernel));
  std::ranges::sort(profile.kernels, {}, [](const KernelCost &each) { return std::pair(~each.slots, each.name); });
  return profile;
}

void Profile::print_table(std::ostream &out) const {
  if (kernels.empty()) {
    out << "rvx: no kernel was launched\n";
    return;
  }
  size_t width = std::string_view("kernel").size();
  for (const KernelCost &kernel : kernels)
    width = std::max(width, kernel.name.size());
  const auto row = [&](const auto &name, const auto &launches, const auto &...costs) {
    out << std::left << std::setw(width) << name << std::right << std::setw(launches_column_width) << launches;
    ((out << std::setw(cost_column_width) << costs), ...);
    out << "\n";
  };
  const auto counted = [&](uint64_t count) { return why_uncounted.empty() ? std::to_string(count) : "-"; };
  out << "\n" << std::fixed << std::setprecision(2);
  row("kernel", "launches", "instructions", "slots", "bytes loaded", "bytes stored", "device ms");
  for (const KernelCost &kernel : kernels)
    row(kernel.name, kernel.launches, counted(kernel.instructions), counted(kernel.slots), counted(kernel.bytes_loaded),
        counted(kernel.bytes_stored), kernel.nanoseconds / ns_per_ms);
  for (const KernelCost &kernel : kernels)
    print_notes(out, kernel);
  if (!not_fused.empty())
    out << "\nnot fused\n";
  for (const auto &[pair, count] : not_fused)
    out << "  " << get<0>(pair) << ", " << get<1>(pair) << " (" << count << "x): " << get<2>(pair) << "\n";
  if (!why_uncounted.empty())
    out << "\nrvx: costs were not counted: " << why_uncounted << "\n";
}

std::string Profile::to_json() const {
  ordered_json all{
      {"version", format_version}, {"kernels", ordered_json::array()}, {"not_fused", ordered_json::array()}};
  for (const KernelCost &kernel : kernels) {
    ordered_json lines = ordered_json::array();
    for (const auto &[place, slots] : kernel.hottest_lines()) {
      const size_t colon = place.rfind(':');
      lines.push_back(
          {{"file", place.substr(0, colon)}, {"line", std::stoul(place.substr(colon + 1))}, {"slots", slots}});
    }
    all["kernels"].push_back({{"name", kernel.name},
                              {"launches", kernel.launches},
                              {"instructions", kernel.instructions},
                              {"slots", kernel.slots},
                              {"bytes_loaded", kernel.bytes_loaded},
                              {"bytes_stored", kernel.bytes_stored},
                              {"nanoseconds", kernel.nanoseconds},
                              {"lanes", kernel.lanes},
                              {"remarks", kernel.remarks},
                              {"lines", lines}});
  }
  for (const auto &[pair, count] : not_fused)
    all["not_fused"].push_back(
        {{"first", get<0>(pair)}, {"second", get<1>(pair)}, {"reason", get<2>(pair)}, {"count", count}});
  if (!why_uncounted.empty())
    all["uncounted"] = why_uncounted;
  return all.dump(1) + "\n";
}

std::string Profile::to_trace() const {
  ordered_json events = ordered_json::array();
  std::map<std::string, size_t> processes;
  std::map<std::pair<size_t, std::string>, size_t> tracks;
  // In this format, "ph" is the kind of event: M names a process or a track, and X is a span, in microseconds.
  const auto name_event = [&](const char *what, size_t process, size_t track, const std::string &name) {
    events.push_back({{"ph", "M"}, {"name", what}, {"pid", process}, {"tid", track}, {"args", {{"name", name}}}});
  };
  const uint64_t origin = spans.empty() ? 0 : std::ranges::min(spans, {}, &Span::start_ns).start_ns;
  for (const Span &span : spans) {
    const size_t next_id = processes.size() + tracks.size() + 1;
    const auto [process, new_process] = processes.try_emplace(span.process, next_id);
    if (new_process)
      name_event("process_name", process->second, 0, span.process);
    const auto [track, new_track] = tracks.try_emplace({process->second, span.track}, next_id + new_process);
    if (new_track)
      name_event("thread_name", process->second, track->second, span.track);
    events.push_back({{"ph", "X"},
                      {"name", span.name},
                      {"pid", process->second},
                      {"tid", track->second},
                      {"ts", (span.start_ns - origin) / ns_per_us},
                      {"dur", (span.end_ns - span.start_ns) / ns_per_us}});
  }
  return ordered_json{{"traceEvents", events}, {"displayTimeUnit", "ns"}, {"metadata", {{"version", format_version}}}}
             .dump() +
         "\n";
}

} // namespace rvx::tool
