#include "observe/verify_report.h"

#include "base/settings.h"
#include "observe/observers.h"
#include "rvx/support/log.h"

#include <unistd.h>

namespace rvx::umd {
namespace {

/// A kernel that differs mostly does so in every launch.
constexpr uint64_t max_reports_of_a_kernel = 3;

struct Tally {
  Mutex mutex;
  const pid_t process = getpid();
  uint64_t verified GUARDED_BY(mutex) = 0, fused GUARDED_BY(mutex) = 0;
  uint64_t different GUARDED_BY(mutex) = 0, unexplained GUARDED_BY(mutex) = 0;
  std::map<std::string_view, uint64_t> unverified GUARDED_BY(mutex); ///< by reason
  std::map<std::pair<std::string, bool>, uint64_t>
      reports GUARDED_BY(mutex); ///< by kernel, and by whether it was explained
};

/// Made when the driver is loaded, so that a forked child can tell that the counts are its parent's.
Tally &tally = *new Tally;

__attribute__((destructor)) void print_summary() {
  if (tally.process != getpid() || !options::validate() || !settings().verify)
    return;
  const Lock lock(tally.mutex);
  std::string text = "verify: " + std::to_string(tally.verified) + (tally.verified == 1 ? " launch" : " launches") +
                     " verified (" + std::to_string(tally.fused) + " fused), " + std::to_string(tally.different) +
                     " with a difference (" + std::to_string(tally.unexplained) + " unexplained), ";
  uint64_t unverified = 0;
  std::string reasons;
  for (const auto &[reason, count] : tally.unverified) {
    unverified += count;
    reasons.append(reasons.empty() ? " (" : "; ").append(reason).append(": " + std::to_string(count));
  }
  RVX_LOG(Error, text + std::to_string(unverified) + " not verified" + reasons + (reasons.empty() ? "" : ")"));
}

} // namespace

Explanation unexplained(const std::string &caveat) {
  return {"unexplained" + (caveat.empty() ? "" : " (" + caveat + ")") +
          ": unless `rvx run --check` finds a fault or the kernel relies on undefined behaviour, pocl-rvx is at fault"};
}

void count_verified(const Launch &launch) {
  const Lock lock(tally.mutex);
  tally.verified += launch.parts;
  tally.fused += launch.parts > 1 ? launch.parts : 0;
}

void count_unverified(const Launch &launch, std::string_view reason) {
  const Lock lock(tally.mutex);
  tally.unverified[reason] += launch.parts;
}

void report_difference(const Launch &launch, const std::vector<std::string> &places, const Explanation &explanation) {
  count_verified(launch);
  record_error("kernel `" + launch.name() + "` differs from scalar code");
  const Lock lock(tally.mutex);
  tally.different += launch.parts;
  tally.unexplained += explanation.is_in_kernel ? 0 : launch.parts;
  const uint64_t number = ++tally.reports[{launch.name(), explanation.is_in_kernel}];
  if (number > max_reports_of_a_kernel)
    return;
  const std::string kernel = "verify: kernel `" + launch.name() + "`";
  for (const std::string &place : places)
    RVX_LOG(Error, kernel + " differs from scalar code " + place);
  RVX_LOG(Error, kernel + ": " + explanation.text);
  if (number == max_reports_of_a_kernel)
    RVX_LOG(Error, kernel + ": further differences like this are only counted");
}

} // namespace rvx::umd
