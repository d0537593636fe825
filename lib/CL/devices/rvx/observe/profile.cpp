// What `rvx prof` reads: each process appends lines of JSON to a file of its own in the folder RVX_PROFILE. A line is
// written at once, so a process that crashes loses none.
#include "observe/observers.h"

#include "rvx/support/files.h"
#include "rvx/support/log.h"
#include "rvx/support/unique_fd.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>

namespace rvx::umd {
namespace {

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

nlohmann::json busy_harts(const StagedLaunch &launch) {
  const unsigned cores = launch.device().cores_per_cluster;
  nlohmann::json harts = nlohmann::json::array();
  for (unsigned hart = 0; hart < launch.hart_times.size(); ++hart)
    if (const auto [start_ns, end_ns] = launch.hart_times[hart]; end_ns != 0)
      harts.push_back({{"cluster", hart / cores}, {"core", hart % cores}, {"start_ns", start_ns}, {"end_ns", end_ns}});
  return harts;
}

class Profiler final : public Observer {
public:
  explicit Profiler(const std::string &folder) : path_(folder + "/" + std::to_string(getpid()) + ".jsonl") {}

  void launch_starting(StagedLaunch &launch, const Context &) override {
    launch.hart_times.resize(launch.device().harts);
  }

  void launch_ended(uint64_t queue_id, const StagedLaunch &launch, const rvxLaunchResult *result) override {
    if (!result)
      return;
    record({{"kind", "launch"},
            {"name", launch.name()},
            {"queue", queue_id},
            {"start_ns", result->start_ns},
            {"end_ns", result->end_ns},
            {"instructions", result->counters.instructions},
            {"slots", result->counters.slots},
            {"bytes_loaded", result->counters.bytes_loaded},
            {"bytes_stored", result->counters.bytes_stored},
            {"uncounted", launch.device().why_no_counters},
            {"device", launch.device().name},
            {"harts", busy_harts(launch)},
            {"code", launch.code->serial()},
            {"lines_so_far", slots_by_line(*launch.code)},
            {"lanes", launch.code->code().lanes},
            {"remark", launch.code->code().remark}});
  }

  void transfer_ended(uint64_t queue_id, const Transfer &transfer, uint64_t start_ns, uint64_t end_ns) override {
    record({{"kind", "transfer"},
            {"name", transfer_name(transfer)},
            {"queue", queue_id},
            {"start_ns", start_ns},
            {"end_ns", end_ns},
            {"bytes", transfer.region.bytes()}});
  }

  void not_fused(const std::string &first, const std::string &second, std::string_view reason) override {
    record({{"kind", "not_fused"}, {"first", first}, {"second", second}, {"reason", reason}});
  }

private:
  void record(const nlohmann::json &object) {
    // A process that records nothing leaves no file.
    std::call_once(opened_, [&] {
      constexpr mode_t mode = 0666;
      file_ = UniqueFd(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode));
      if (!file_)
        RVX_LOG(Error, "no profile will be written: cannot create ", path_, ": ", last_error());
    });
    if (!file_)
      return;
    const std::string line = object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    if (const Result<> written = write_all(file_.get(), line); !written && !has_complained_.test_and_set())
      RVX_LOG(Error, "the profile is incomplete: ", written.error());
  }

  const std::string path_;
  std::once_flag opened_;
  UniqueFd file_;
  std::atomic_flag has_complained_;
};

} // namespace

std::unique_ptr<Observer> make_profiler() {
  const std::string folder = options::profile();
  return folder.empty() ? nullptr : std::make_unique<Profiler>(folder);
}

} // namespace rvx::umd
