#include "profile.h"

#include "options.h"
#include "rvx/support/files.h"
#include "rvx/support/unique_fd.h"
#include "transfer.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>

namespace rvx::umd {
namespace {

bool profiling() { return !options().profile_folder.empty(); }

void record(const nlohmann::json &line) {
  record_line(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

const char *transfer_name(const Transfer &transfer) {
  if (transfer.pattern)
    return "fill";
  if (!transfer.from.memory)
    return "write";
  return transfer.to.memory ? "copy" : "read";
}

/// Each source line's slots over all launches of this code so far.
nlohmann::json slots_by_line(const LoadedKernel &code) {
  size_t count = 0;
  std::vector<rvxInstructionCost> costs;
  while (rvxModuleGetCosts(costs.data(), costs.size(), &count, code.module()) == RVX_SUCCESS && count > costs.size())
    costs.resize(count);
  std::map<std::string, uint64_t> lines;
  for (const rvxInstructionCost &cost : costs)
    lines[code.source_line(code.base() + cost.offset)] += cost.slots;
  return lines;
}

nlohmann::json busy_harts(const Launch &launch) {
  const unsigned cores = launch.space->device().cores_per_cluster;
  nlohmann::json harts = nlohmann::json::array();
  for (unsigned hart = 0; hart < launch.hart_times.size(); ++hart)
    if (const auto [start_ns, end_ns] = launch.hart_times[hart]; end_ns != 0)
      harts.push_back({{"cluster", hart / cores}, {"core", hart % cores}, {"start_ns", start_ns}, {"end_ns", end_ns}});
  return harts;
}

UniqueFd open_records() {
  const std::string path = options().profile_folder + "/" + std::to_string(getpid()) + ".jsonl";
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file)
    print_error("no profile will be written: cannot create " + path + ": " + last_error());
  return file;
}

} // namespace

void record_line(std::string json) {
  if (!profiling())
    return;
  static const UniqueFd &file = *new UniqueFd(open_records());
  static std::atomic_flag complained;
  if (!file)
    return;
  if (const Result<> written = write_all(file.get(), json += '\n'); !written && !complained.test_and_set())
    print_error("the profile is incomplete: " + written.error());
}

void record_launch(uint64_t queue, const Launch &launch, const rvxLaunchResult &result) {
  if (!profiling())
    return;
  const Device &device = launch.space->device();
  record({{"kind", "launch"},
          {"name", launch.name()},
          {"queue", queue},
          {"start_ns", result.start_ns},
          {"end_ns", result.end_ns},
          {"instructions", result.counters.instructions},
          {"slots", result.counters.slots},
          {"bytes_loaded", result.counters.bytes_loaded},
          {"bytes_stored", result.counters.bytes_stored},
          {"uncounted", device.why_no_counters},
          {"device", device.name},
          {"harts", busy_harts(launch)},
          {"code", launch.code->serial()},
          {"lines_so_far", slots_by_line(*launch.code)},
          {"lanes", launch.code->code().lanes},
          {"remark", launch.code->code().remark}});
}

void record_not_fused(const std::string &first, const std::string &second, std::string_view reason) {
  record({{"kind", "not_fused"}, {"first", first}, {"second", second}, {"reason", reason}});
}

TransferRecord::TransferRecord(uint64_t queue, const _cl_command_node &node) : queue_(queue) {
  if (!profiling())
    return;
  if (const std::optional<Transfer> transfer = as_transfer(node)) {
    name_ = transfer_name(*transfer);
    bytes_ = transfer->region.bytes();
    start_ns_ = pocl_gettimemono_ns();
  }
}

TransferRecord::~TransferRecord() {
  if (name_)
    record({{"kind", "transfer"},
            {"name", name_},
            {"queue", queue_},
            {"start_ns", start_ns_},
            {"end_ns", pocl_gettimemono_ns()},
            {"bytes", bytes_}});
}

} // namespace rvx::umd
