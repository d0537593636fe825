#include "observe/verify_causes.h"

#include "launch/fault_report.h"
#include "observe/verify_differences.h"
#include "observe/verify_races.h"

#include <algorithm>

namespace rvx::umd {
namespace {

using compiler::ProbeEvent;
using compiler::ProbeLog;

constexpr std::array<char, 2> fill_bytes{'\xa5', '\x5a'};
constexpr uint64_t max_events = 2 << 20;

uint64_t local_bytes_of(const Launch &launch) {
  uint64_t bytes = launch.kernel->info.static_local_bytes;
  for (const MemoryArgument &argument : launch.memory)
    if (!argument.buffer)
      bytes = std::max(bytes, argument.address + argument.size);
  return bytes;
}

/// By its place in the application's groups, which need not be those that the device runs.
std::string describe_work_item(const Launch &launch, const ProbeEvent &event) {
  const Grid &ran = launch.device_grid();
  const compiler::Size3 &given = launch.grid.local_size;
  compiler::Size3 item{}, group = launch.whole_grid().first_group;
  uint64_t items = event.work_item, groups = event.group;
  for (size_t i = 0; i < item.size(); items /= ran.local_size[i], groups /= ran.groups[i], ++i) {
    const uint64_t id = groups % ran.groups[i] * ran.local_size[i] + items % ran.local_size[i];
    item[i] = id % given[i];
    group[i] += id / given[i];
  }
  return "work-item " + describe_place(item) + " of group " + describe_place(group) +
         (writes(event) ? " writes" : " reads");
}

class Examiner {
public:
  Examiner(const AddressSpace &space, const Context &context, std::span<const SavedRegion> regions, Launches parts)
      : regions_(regions), parts_(parts), mirror_(space, context, regions),
        log_(or_unverifiable(
            mirror_.space().allocate(sizeof(ProbeLog) + max_events * sizeof(ProbeEvent), RVX_MEM_UNCOUNTED))),
        harts_(memory_of_each_hart(space.device())) {}

  Examination run(uint64_t limit_ns) {
    for (const char fill : fill_bytes) {
      mirror_.reset();
      for (const Launch &part : parts_) {
        const bool wants_events = found_.runs.empty() && found_.conflict.empty();
        ProbeLog log{static_cast<uint8_t>(fill), local_bytes_of(part), wants_events ? max_events : 0};
        or_unverifiable(copy_bytes(log_.place(), Place::on_host(&log), sizeof log));
        if (mirror_.run_one(part, limit_ns, log_.place().address).fault != RVX_FAULT_NONE)
          return {};
        or_unverifiable(copy_bytes(Place::on_host(&log), log_.place(), sizeof log));
        found_.has_relaxed_math |= log.has_relaxed_math != 0;
        if (wants_events)
          search_log(part, log);
      }
      found_.runs.push_back(mirror_.read());
    }
    return std::move(found_);
  }

private:
  std::optional<uint64_t> local_offset(uint64_t address, uint64_t local_bytes) const {
    for (const rvxHartMemory &hart : harts_)
      if (address - hart.local_memory < local_bytes)
        return address - hart.local_memory;
    return std::nullopt;
  }

  void search_log(const Launch &launch, const ProbeLog &log) {
    std::vector<ProbeEvent> events(std::min(log.count, max_events));
    or_unverifiable(
        copy_bytes(Place::on_host(events.data()), log_.place() + sizeof log, events.size() * sizeof(ProbeEvent)));
    found_.saw_all_accesses &= events.size() == log.count;
    found_.has_atomics |= log.has_atomics != 0;
    const auto conflict = find_conflict(events, [&](uint64_t address) {
      if (mirror_.original_address(address))
        return MemoryKind::Global;
      return local_offset(address, log.local_bytes) ? MemoryKind::Local : MemoryKind::Other;
    });
    if (!conflict)
      return;
    std::string place = "local memory";
    if (const auto address = mirror_.original_address(conflict->address))
      place = describe_address(regions_, parts_, *address);
    else if (const auto offset = local_offset(conflict->address, log.local_bytes))
      place += ", at byte offset " + std::to_string(*offset);
    found_.conflict = describe_work_item(launch, conflict->earlier) + " and " +
                      describe_work_item(launch, conflict->later) + " " + place + ", in no set order";
  }

  std::span<const SavedRegion> regions_;
  Launches parts_;
  Mirror mirror_;
  Allocation log_;
  std::vector<rvxHartMemory> harts_;
  Examination found_;
};

} // namespace

void Examination::ignore_padding(const Contents &optimized, Contents &scalar) const {
  if (runs.empty())
    return;
  for (size_t region = 0; region < scalar.size(); ++region)
    for (size_t at = 0; at < scalar[region].size(); ++at)
      if (runs[0][region][at] == fill_bytes[0] && runs[1][region][at] == fill_bytes[1])
        scalar[region][at] = optimized[region][at];
}

Explanation Examination::explain(const Contents &optimized, const Contents &scalar) const {
  if (runs.empty())
    return unexplained("the search for races could not be run");
  if (!conflict.empty())
    return {(has_atomics ? "atomics may explain it: " : "a race may explain it: ") + conflict, true};
  if (has_atomics && !saw_all_accesses)
    return {"atomics may explain it: the kernel has some, and their order is not set", true};
  bool varies = false;
  for (size_t region = 0; region < scalar.size(); ++region)
    for (size_t at = 0; at < scalar[region].size(); ++at)
      varies |= optimized[region][at] != scalar[region][at] && runs[0][region][at] != runs[1][region][at];
  if (varies)
    return {std::string(saw_all_accesses ? "" : "a race or ") +
                "uninitialised memory may explain it: the values change with what private and local memory held before",
            true};
  if (has_relaxed_math)
    return {"relaxed math may explain it: the build options let results depend on how the code is optimised", true};
  return unexplained(
      saw_all_accesses ? "" : "only its first " + std::to_string(max_events) + " accesses were searched for races");
}

Examination examine(const AddressSpace &space, const Context &context, std::span<const SavedRegion> regions,
                    std::span<Launch> parts, uint64_t limit_ns) {
  try {
    use_scalar_code(parts, true);
    return Examiner(space, context, regions, parts).run(limit_ns);
  } catch (const Unverifiable &) { // the difference stands, with or without a cause
    return {};
  }
}

} // namespace rvx::umd
